"""The instructions and array groups of all cores, as arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pimviz.core.isa.opcodes import FIELD_RANGES, FIELDS_OF, INSTRUCTION, OP_NAMES, Op
from pimviz.support.errors import PimvizError


@dataclass(frozen=True, eq=False, repr=False)
class Code:
    """What a `Program` holds. A present core has a *slot*, its position in `core_ids`, and an instruction has a *row*.

    Slot `s` runs `records[starts[s]:starts[s + 1]]`, and its groups are `group_starts[s]:group_starts[s + 1]` of
    `group_crossbars`. `lines` has each row's line in the dump that it was lowered from, if there is one.
    """

    records: np.ndarray
    core_ids: np.ndarray
    starts: np.ndarray
    group_crossbars: np.ndarray
    group_starts: np.ndarray
    core_count: int
    lines: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.records)

    def for_kernels(self) -> np.recarray:
        """The records as a kernel takes them: with fields as attributes, and not to be written."""
        records = self.records.view(np.recarray)
        records.flags.writeable = False
        return records

    def row_cores(self) -> np.ndarray:
        """Each row's core."""
        return np.repeat(self.core_ids, np.diff(self.starts))

    def row_pcs(self) -> np.ndarray:
        """Each row's position in its core."""
        return np.arange(len(self), dtype=np.int32) - np.repeat(self.starts[:-1].astype(np.int32), np.diff(self.starts))

    def slot(self, core: int) -> int:
        """The core's position in `core_ids`."""
        slot = int(np.searchsorted(self.core_ids, core))
        if slot == len(self.core_ids) or self.core_ids[slot] != core:
            raise PimvizError(f"the program has no core {core}")
        return slot

    def rows(self, core: int) -> slice:
        """The core's rows."""
        slot = self.slot(core)
        return slice(int(self.starts[slot]), int(self.starts[slot + 1]))

    def rows_at(self, cores: Any, pcs: Any) -> np.ndarray:
        """The row of each core and pc, which must exist."""
        return self.starts[np.searchsorted(self.core_ids, cores)] + np.asarray(pcs)

    def groups(self, core: int) -> np.ndarray:
        """The crossbar count of each of the core's array groups."""
        slot = self.slot(core)
        return self.group_crossbars[self.group_starts[slot] : self.group_starts[slot + 1]]

    def crossbars(self) -> dict[int, int]:
        """How many crossbars each core's groups take in all."""
        return {core: int(self.groups(core).sum(dtype=np.int64)) for core in self.core_ids.tolist()}

    def locate(self, row: int) -> tuple[int, int]:
        """The row's core and pc."""
        slot = int(np.searchsorted(self.starts, row, side="right")) - 1
        return int(self.core_ids[slot]), int(row - self.starts[slot])

    def line(self, row: int) -> int | None:
        """The row's line in the dump, if the program was lowered from one."""
        return None if self.lines is None else int(self.lines[row])

    def text(self, row: int) -> str:
        """One instruction as people read it, such as "vvadd r0, r1, r2, len=64"."""
        record = self.records[row]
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


def code_from_cores(
    cores: Mapping[int, np.ndarray],
    groups: Mapping[int, Sequence[int]] | None = None,
    lines: Mapping[int, np.ndarray] | None = None,
    core_count: int | None = None,
) -> Code:
    """From each core's `INSTRUCTION` records, the crossbar counts of its groups, and its lines. Nothing is checked."""
    ids = sorted(cores)
    crossbars = [np.array((groups or {}).get(core, ()), np.int32) for core in ids]
    return Code(
        records=join_records([cores[core] for core in ids]),
        core_ids=np.array(ids, np.int32),
        starts=np.cumsum([0, *(len(cores[core]) for core in ids)], dtype=np.int64),
        group_crossbars=np.concatenate([np.empty(0, np.int32), *crossbars]),
        group_starts=np.cumsum([0, *map(len, crossbars)], dtype=np.int64),
        core_count=core_count or max(ids, default=0) + 1,
        lines=None if lines is None or not ids else np.concatenate([lines[core] for core in ids]).astype(np.int32),
    )


def join_records(parts: list[np.ndarray]) -> np.ndarray:
    """The records, end to end."""
    # As plain bytes, since numpy copies records field by field, which is ten times slower.
    pieces = [np.ascontiguousarray(part, INSTRUCTION).view(np.uint8) for part in parts]
    return np.concatenate([np.empty(0, np.uint8), *pieces]).view(INSTRUCTION)


def assemble(instructions: Iterable[Mapping[str, Any]]) -> np.ndarray:
    """`INSTRUCTION` records from instructions as JSON spells them, for short programs made in Python."""
    listed = list(instructions)
    records = np.zeros(len(listed), INSTRUCTION)
    for record, instruction in zip(records, listed, strict=True):
        record["op"] = OP_NAMES.index(instruction["op"])
        for name, value in {**instruction, **instruction.get("offset", {})}.items():
            if name in FIELD_RANGES:
                record[name] = int(value)
    return records
