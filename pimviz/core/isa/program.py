"""A program: the instructions and array groups of each core."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from pimviz.core.isa import validation, writing
from pimviz.core.isa.opcodes import FIELD_RANGES, FIELDS_OF, INSTRUCTION, OP_NAMES, Op
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import plural


@dataclass(eq=False, repr=False)
class Program:
    """The instructions of every core: see `instructions`. `assumptions` says what reading had to assume.

    Inside, a present core has a *slot*, its position in `core_ids`, and an instruction has a *row* in `_code`.
    Slot `s` runs rows `_starts[s]:_starts[s + 1]`, and its groups are `_group_starts[s]:_group_starts[s + 1]`.
    """

    _code: np.ndarray
    core_ids: np.ndarray
    _starts: np.ndarray
    _group_crossbars: np.ndarray
    _group_starts: np.ndarray
    core_count: int
    config: dict[str, Any] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    _lines: np.ndarray | None = None
    path: Path | None = None

    @classmethod
    def _from_cores(
        cls, cores: Mapping[int, np.ndarray], groups: Mapping[int, Sequence[int]] | None = None, **more: Any
    ) -> Self:
        """A checked program, from each core's `INSTRUCTION` records and the crossbar counts of its groups."""
        program = cls._unchecked(cores, groups, **more)
        validation.validate(program)
        return program

    @classmethod
    def _unchecked(
        cls,
        cores: Mapping[int, np.ndarray],
        groups: Mapping[int, Sequence[int]] | None = None,
        *,
        lines: Mapping[int, np.ndarray] | None = None,
        core_count: int | None = None,
        assumptions: Iterable[str] = (),
        **more: Any,
    ) -> Self:
        """As `_from_cores`, for a reader that calls `validate` itself."""
        ids = sorted(cores)
        crossbars = [np.array((groups or {}).get(core, ()), np.int32) for core in ids]
        return cls(
            _code=join_code([cores[core] for core in ids]),
            core_ids=np.array(ids, np.int32),
            _starts=np.cumsum([0, *(len(cores[core]) for core in ids)], dtype=np.int64),
            _group_crossbars=np.concatenate([np.empty(0, np.int32), *crossbars]),
            _group_starts=np.cumsum([0, *map(len, crossbars)], dtype=np.int64),
            core_count=core_count or max(ids, default=0) + 1,
            assumptions=tuple(assumptions),
            _lines=None if lines is None or not ids else np.concatenate([lines[core] for core in ids]).astype(np.int32),
            **more,
        )

    @cached_property
    def instructions(self) -> pd.DataFrame:
        """A row for each instruction: `core`, `pc`, `op` and its fields, with the field `core` as `other_core`."""
        columns = {
            "core": self._row_cores(),
            "pc": self._row_pcs(),
            "op": named(self._code["op"], OP_NAMES),
            **{"other_core" if name == "core" else name: self._code[name].astype(np.int32) for name in FIELD_RANGES},
        }
        if self._lines is not None:
            columns["line"] = self._lines.copy()
        return pd.DataFrame(columns, copy=False)

    def save(self, path: StrPath, format: str | None = None) -> None:
        """Write the program as "json", "gzip", "json_folder" or "binary_folder".

        With no `format`, `.json` and `.gz` give one file, and a path with no suffix gives a binary folder.
        """
        writing.save(self, path, format)

    @cached_property
    def digest(self) -> str:
        """A hash of all that decides a run: equal programs have equal digests, whatever file they came from."""
        digest = hashlib.sha256(str(self.core_count).encode())
        for array in (self.core_ids, self._starts, self._group_crossbars, self._group_starts):
            digest.update(array.astype("<i8").tobytes())
        for name in ("op", *FIELD_RANGES):  # Field by field, because a record's padding may hold anything.
            digest.update(self._code[name].tobytes())
        return digest.hexdigest()

    def _row_cores(self) -> np.ndarray:
        """Each row's core."""
        return np.repeat(self.core_ids, np.diff(self._starts))

    def _row_pcs(self) -> np.ndarray:
        """Each row's position in its core."""
        return np.arange(len(self), dtype=np.int32) - np.repeat(
            self._starts[:-1].astype(np.int32), np.diff(self._starts)
        )

    def _slot(self, core: int) -> int:
        """The core's position in `core_ids`."""
        slot = int(np.searchsorted(self.core_ids, core))
        if slot == len(self.core_ids) or self.core_ids[slot] != core:
            raise PimvizError(f"has no core {core}", self.path)
        return slot

    def _rows(self, core: int) -> slice:
        """The core's rows of `_code`."""
        slot = self._slot(core)
        return slice(int(self._starts[slot]), int(self._starts[slot + 1]))

    def groups(self, core: int) -> np.ndarray:
        """The crossbar count of each of the core's array groups."""
        slot = self._slot(core)
        return self._group_crossbars[self._group_starts[slot] : self._group_starts[slot + 1]]

    def _crossbars(self) -> dict[int, int]:
        """How many crossbars each core's groups take in all."""
        return {core: int(self.groups(core).sum(dtype=np.int64)) for core in self.core_ids.tolist()}

    def _locate(self, row: int) -> tuple[int, int]:
        """The row's core and pc."""
        slot = int(np.searchsorted(self._starts, row, side="right")) - 1
        return int(self.core_ids[slot]), int(row - self._starts[slot])

    def _text(self, row: int) -> str:
        """One instruction as people read it, such as "vvadd r0, r1, r2, len=64"."""
        record = self._code[row]
        op = Op(int(record["op"]))
        values = {name: int(record[name]) for name in FIELDS_OF[op]}
        if "rs2" in values:
            values["rs2"] |= int(record["unread_rs2"])
        if op == Op.SEND:
            del values["rs1" if values["rd"] else "rd"]
        parts = [
            f"r{value}" if name in ("rd", "rs1", "rs2") else f"{name}={value}"
            for name, value in values.items()
            if value or name not in ("offset_select", "offset_value", "relu")
        ]
        return f"{OP_NAMES[op]} {', '.join(parts)}".rstrip()

    def __len__(self) -> int:
        return len(self._code)

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "instructions"}

    def __repr__(self) -> str:
        name = "" if self.path is None else f" {self.path.name}"
        sizes = f"{plural(len(self), 'instruction')} on {plural(len(self.core_ids), 'core')}"
        head = f"<Program{name}: {sizes}, {plural(len(self._group_crossbars), 'array group')}>"
        return "\n".join([head, *(f"  assumed: {assumption}" for assumption in self.assumptions)])


def named(codes: np.ndarray, names: Sequence[str]) -> pd.Categorical[str]:
    """A column of the names that these codes stand for."""
    return pd.Categorical.from_codes(codes.astype(np.int8, copy=False), pd.Index(names), validate=False)


def join_code(parts: list[np.ndarray]) -> np.ndarray:
    """The records, end to end."""
    # As plain bytes, since numpy copies records field by field, which is ten times slower.
    pieces = [np.ascontiguousarray(part, INSTRUCTION).view(np.uint8) for part in parts]
    return np.concatenate([np.empty(0, np.uint8), *pieces]).view(INSTRUCTION)


def assemble(instructions: Iterable[Mapping[str, Any]]) -> np.ndarray:
    """`INSTRUCTION` records from instructions as JSON spells them, for short programs made in Python."""
    listed = list(instructions)
    code = np.zeros(len(listed), INSTRUCTION)
    for record, instruction in zip(code, listed, strict=True):
        record["op"] = OP_NAMES.index(instruction["op"])
        for name, value in {**instruction, **instruction.get("offset", {})}.items():
            if name in FIELD_RANGES:
                record[name] = int(value)
    return code
