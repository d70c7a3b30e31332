"""A program's instructions beside their notes, and where the two disagree."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pimviz.core.isa import code_of
from pimviz.core.isa.addresses import own_addresses, wide_rows
from pimviz.core.isa.opcodes import OP_NAMES, Op
from pimviz.core.isa.resolver.operands import HAS_OPERAND, IS_GLOBAL
from pimviz.core.model import Compiled, Operation
from pimviz.support.errors import PimvizError

_NOTED_OPS = np.array([Op[name] if name != "VER" else Op.NOP for name in Operation.__members__], np.uint8)
_ADDRESSES = {"destination": "writes to", "source": "reads from", "source2": "reads its second operand from"}
_AT_A_TIME = 1 << 13  # Records that stay in the processor's cache while each of their fields is read.


class Finding(NamedTuple):
    """A fault of one instruction, whatever values come of it. `cause` goes on from the instruction as its subject."""

    core: int
    pc: int
    op: str
    rule: str
    cause: str

    @property
    def message(self) -> str:
        return f"`{self.op}` at core {self.core}, pc {self.pc:,} {self.cause}"


class _Field(NamedTuple):
    """One thing that both say of each instruction. `words` has a place for its value."""

    words: str
    own: np.ndarray
    noted: np.ndarray


class Instructions:
    """An entry for each instruction but `sldi` and `setbw`: its `rows` in the program, and its `notes`.

    `addresses` and `is_local` have a row for the operand that is written, and for each of the two that are read.
    """

    def __init__(self, compiled: Compiled) -> None:
        self.rows, self.notes = compiled.pairs
        self._program, self._code, self._records = compiled.program, code_of(compiled.program), compiled.notes.records
        own = self._code.records
        if len(wide := wide_rows(self._program)):
            cause = "sets elements of more than a byte, but the notes' addresses count a byte an element"
            raise self._error_at(wide[0], cause)
        resolved = own_addresses(self._program)
        self.ops = resolved.ops
        self.addresses = np.ascontiguousarray(resolved.address.T)
        self.is_local = (HAS_OPERAND & ~IS_GLOBAL).T.take(self.ops, 1)
        self.reads = np.maximum(resolved.bytes[:, 0], resolved.bytes[:, 1])
        self.writes = self.reads.copy()
        products = self.entries_of(Op.MVMUL)
        self.reads[products] = self._records["length"][self.notes[products]]
        self.writes[products] = self._records["output_length"][self.notes[products]]
        self.with_relu = np.zeros(len(self.ops), bool)
        self.with_relu[products] = own["relu"][self.rows[products]] != 0
        differs = np.zeros(len(self.ops), bool)
        for start in range(0, len(differs), _AT_A_TIME):
            for each in self._fields(part := slice(start, start + _AT_A_TIME)):
                differs[part] |= each.own != each.noted
        self.disagreeing = np.flatnonzero(differs)

    def entries_of(self, *ops: Op) -> np.ndarray:
        return np.flatnonzero(functools.reduce(np.logical_or, (self.ops == op.value for op in ops)))

    def peers(self, entries: np.ndarray) -> np.ndarray:
        return self._code.records["core"][self.rows[entries]]

    def constants(self, entries: np.ndarray) -> np.ndarray:
        """The value of each `lldi`, or the bound of each `vrsu` or `vrsl`. The notes add a fraction, and a bound."""
        own, noted = self._code.records["imm"][self.rows[entries]], self._records["imm"][self.notes[entries]]
        return np.where((self.ops[entries] != Op.LLDI) | (own == np.trunc(noted)), noted, own)

    def _fields(self, entries: slice) -> Iterator[_Field]:
        ops, noted, rows = self.ops[entries], self._records.take(self.notes[entries]), self.rows[entries]
        meant = _NOTED_OPS[noted["operation"]]
        yield _Field("is a {}", ops, meant)
        for operand, (field, verb) in enumerate(_ADDRESSES.items()):
            # In global memory, a negative address names a tensor, and the program has the offset alone.
            has, start = HAS_OPERAND[:, operand], noted[field].astype(np.int64)
            start[IS_GLOBAL[:, operand].take(ops) & (start < 0)] = 0
            start += noted[field + "_offset"]
            own, both = self.addresses[operand, entries], has.take(ops) & has.take(meant)
            yield _Field(verb + " {:,}", own, np.where(both, start, own))
        yield _Field("takes {:,} elements", self.reads[entries], noted["length"])
        yield _Field("has `relu` {:d}", self.with_relu[entries], np.zeros(len(ops), bool))
        for words, own_field, field, has in (
            ("names core {:.0f}", "core", "peer", (ops == Op.SEND.value) | (ops == Op.RECV.value)),
            ("fills with {:g}", "imm", "imm", ops == Op.LLDI),
        ):
            pair = np.zeros((2, len(ops)))
            pair[:, has] = self._code.records[own_field][rows[has]], np.trunc(noted[field][has])
            yield _Field(words, *pair)

    def disagreement(self, entry: int) -> str | None:
        """Such as "reads from 523, but by its note it reads from 522"."""
        for number, (words, own, noted) in enumerate(self._fields(slice(entry, entry + 1))):
            if own[0] != noted[0]:
                said = [OP_NAMES[value[0]] if number == 0 else value[0].item() for value in (own, noted)]
                return f"{words.format(said[0])}, but by its note it {words.format(said[1])}"
        return None

    def locate(self, entry: int) -> tuple[int, int, str]:
        """Its core, pc and op."""
        return *self._code.locate(self.rows[entry]), OP_NAMES[self.ops[entry]]

    def finding(self, entry: int, rule: str, cause: str) -> Finding:
        return Finding(*self.locate(entry), rule, cause)

    def error(self, entry: int, cause: str) -> PimvizError:
        return self._error_at(self.rows[entry], cause)

    def _error_at(self, row: int, cause: str) -> PimvizError:
        core, pc = self._code.locate(row)
        op = OP_NAMES[self._code.records["op"][row]]
        return PimvizError(f"{op} {cause}", self._program.path, place=f"core {core}, instruction {pc}")
