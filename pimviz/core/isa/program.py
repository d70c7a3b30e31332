"""A program: the instructions and array groups of each core, and the layer that each instruction works for."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pimviz.core.isa import validation, writing
from pimviz.core.isa.code import Code, code_from_cores
from pimviz.core.isa.layers import Layers
from pimviz.core.isa.opcodes import FIELD_RANGES, OP_NAMES
from pimviz.support.files import StrPath
from pimviz.support.units import plural

if TYPE_CHECKING:
    import pandas as pd

LayerSource = Layers | Callable[[], Layers | None] | None


@dataclass(eq=False, repr=False)
class Program:
    """The instructions of every core: see `instructions`. `assumptions` says what reading had to assume."""

    _parts: Code
    config: dict[str, Any] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    path: Path | None = None
    _layers: LayerSource = None

    @property
    def core_ids(self) -> np.ndarray:
        """The cores that are present, in order."""
        return self._parts.core_ids

    @property
    def core_count(self) -> int:
        """The cores that a chip needs, absent ones included."""
        return self._parts.core_count

    @cached_property
    def instructions(self) -> pd.DataFrame:
        """A row for each instruction: `core`, `pc`, `op` and its fields, with the field `core` as `other_core`.

        Where layers are known, there is also `layer`.
        """
        import pandas as pd  # On first use: `pimviz simulate` does without it.

        code, records = self._parts, self._parts.records
        columns = {
            "core": code.row_cores(),
            "pc": code.row_pcs(),
            "op": named(records["op"], OP_NAMES),
            **{"other_core" if name == "core" else name: records[name].astype(np.int32) for name in FIELD_RANGES},
        }
        if code.lines is not None:
            columns["line"] = code.lines.copy()
        if (layers := layers_of(self)) is not None:
            columns["layer"] = layers.column()
        return pd.DataFrame(columns, copy=False)

    def save(self, path: StrPath, format: str | None = None) -> None:
        """Write the program as "json", "gzip", "json_folder" or "binary_folder".

        With no `format`, `.json` and `.gz` give one file, and a path with no suffix gives a binary folder.
        """
        writing.save(self._parts, self.config, path, format)

    @cached_property
    def digest(self) -> str:
        """A hash of all that decides a run: equal programs have equal digests, whatever file they came from."""
        code = self._parts
        digest = hashlib.sha256(str(code.core_count).encode())
        for array in (code.core_ids, code.starts, code.group_crossbars, code.group_starts):
            digest.update(array.astype("<i8").tobytes())
        for name in ("op", *FIELD_RANGES):  # Field by field, because a record's padding may hold anything.
            digest.update(code.records[name].tobytes())
        return digest.hexdigest()

    def groups(self, core: int) -> np.ndarray:
        """The crossbar count of each of the core's array groups."""
        return self._parts.groups(core)

    def __len__(self) -> int:
        return len(self._parts)

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        """What goes to another process. A function that finds the layers stays here, with the files that it reads."""
        state = {name: value for name, value in self.__dict__.items() if name != "instructions"}
        return state | {"_layers": None if callable(self._layers) else self._layers}

    def __repr__(self) -> str:
        name = "" if self.path is None else f" {self.path.name}"
        sizes = f"{plural(len(self), 'instruction')} on {plural(len(self.core_ids), 'core')}"
        head = f"<Program{name}: {sizes}, {plural(len(self._parts.group_crossbars), 'array group')}>"
        return "\n".join([head, *(f"  assumed: {assumption}" for assumption in self.assumptions)])


def program_from_cores(
    cores: Mapping[int, np.ndarray],
    groups: Mapping[int, Sequence[int]] | None = None,
    *,
    lines: Mapping[int, np.ndarray] | None = None,
    core_count: int | None = None,
    config: dict[str, Any] | None = None,
    assumptions: Iterable[str] = (),
    path: Path | None = None,
) -> Program:
    """A checked program, from each core's `INSTRUCTION` records and the crossbar counts of its groups."""
    code = code_from_cores(cores, groups, lines, core_count)
    validation.validate(code, config or {}, path)
    return Program(code, config or {}, tuple(assumptions), path)


def code_of(program: Program) -> Code:
    """The program's arrays."""
    return program._parts


def attach_layers(program: Program, layers: LayerSource) -> None:
    """Give the program its layers, or a function that finds them when they are first asked for."""
    program._layers = layers
    vars(program).pop("instructions", None)


def has_layers(program: Program) -> bool:
    """Whether layers were attached. They are not computed."""
    return program._layers is not None


def layers_of(program: Program) -> Layers | None:
    """The layer of each row, if layers are known. The first call may have to read the compiler's notes."""
    if callable(program._layers):
        program._layers = program._layers()
    return program._layers


def named(codes: np.ndarray, names: Sequence[str]) -> pd.Categorical[str]:
    """A column of the names that these codes stand for."""
    import pandas as pd  # On first use: `pimviz simulate` does without it.

    return pd.Categorical.from_codes(codes.astype(np.int8, copy=False), pd.Index(names), validate=False)
