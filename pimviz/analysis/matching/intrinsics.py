"""Can a loop nest become one instruction, and if not, why not?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pimviz.analysis.matching import descriptions, nests
from pimviz.analysis.matching.comparator import Attempt, Difference
from pimviz.analysis.matching.forms import Forms, bottom_up
from pimviz.core.ir import (
    Dump,
    MemRefType,
    Op,
    ScalarType,
    Value,
    all_ops,
    as_dump,
    cache_of,
    parse_ir,
    section_at,
    sections_of,
    without_collection,
)
from pimviz.core.memory import Layout, unroll
from pimviz.support import files
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural

MAX_DESCRIPTION_DEPTH = 64
"""The longest chain of ops, each using or holding the one before, in a description."""

_SHOWN = 5

Strides = tuple[int | None, ...]


class Binding(NamedTuple):
    """The candidate's buffer, and the indices in it at which the description's buffer starts."""

    name: str
    base: list[str]

    def __repr__(self) -> str:
        return f"{self.name} at [{', '.join(self.base)}]"


@dataclass(frozen=True, repr=False)
class Pairing:
    """What was paired, under the description's names. `lines` are the pairs of ops, the description's first."""

    root: int | None
    variables: dict[str, str]
    buffers: dict[str, Binding]
    lines: list[tuple[int, int]]

    def _pairs(self) -> str:
        return ", ".join(f"{ours} → {theirs}" for ours, theirs in (self.variables | self.buffers).items())


@dataclass(frozen=True, repr=False)
class Match(Pairing):
    """A nest that matches. `strides` are those of each buffer, in elements, with `None` for what is not static.

    `contiguous` says whether the part of each buffer that the nest touches is one run of memory.
    """

    root: int
    strides: dict[str, Strides]
    contiguous: dict[str, bool | None]

    def __repr__(self) -> str:
        broken = [self.buffers[name].name for name, whole in self.contiguous.items() if whole is False]
        return f"line {self.root}: {self._pairs()}" + (f" (not contiguous: {', '.join(broken)})" if broken else "")


@dataclass(frozen=True, repr=False)
class Mismatch(Pairing):
    """The first difference of one attempt, after `compared` pairs. `fix` would remove it, where that can be told."""

    kind: str
    description_line: int
    candidate_line: int | None
    message: str
    fix: str | None
    compared: int

    def __repr__(self) -> str:
        where = f"description line {self.description_line}"
        where += f", candidate line {self.candidate_line}" if self.candidate_line else ""
        return f"{self.kind} ({where}): {self.message}" + (f". Fix: {self.fix}" if self.fix else "")


@dataclass(frozen=True, repr=False)
class MatchResult:
    """`matches` and the failed `attempts` are in line order. `mismatch` is `None` if anything matched."""

    matches: list[Match]
    mismatch: Mismatch | None
    attempts: list[Mismatch]
    description: Dump = field(compare=False)
    candidate: Dump = field(compare=False)
    name: str
    """The description's file name, or its name among the bundled ones."""

    def __repr__(self) -> str:
        if self.mismatch:
            return f"No match. {self.mismatch!r}"
        more = [f"and {len(self.matches) - _SHOWN:,} more"] if len(self.matches) > _SHOWN else []
        head = f"{plural(len(self.matches), 'match', 'matches')} in {plural(len(self.matches + self.attempts), 'nest')}"
        return "\n  ".join([head, *map(repr, self.matches[:_SHOWN]), *more])


class Description:
    """The first function of a file: constants and one loop nest, over memref and scalar arguments."""

    def __init__(self, dump: Dump, name: str | None = None) -> None:
        self.dump, self.forms = dump, Forms()
        self.name = name or (dump.path.name if dump.path else "description")
        function = next((op for op in all_ops(dump) if op.name.endswith(".func")), None)
        if function is None or function.body is None:
            raise self._error("needs a function with a body", function.line if function else None)
        for op in function.walk():
            if op.problem or any(operand.owner is None for operand in op.operands):
                raise self._error(f"must be valid MLIR: {op.problem or 'a value here is not defined'}", op.line)
        for argument in function.body.arguments:
            if not isinstance(argument.type, MemRefType | ScalarType):
                raise self._error(f"takes memrefs and scalars, but {argument.name} is {argument.type}", argument.line)
        others = [op for op in function.children() if op.name not in nests.CONSTANTS or len(op.results) != 1]
        others = [op for op in others if not op.name.endswith("return") or op.operands]
        if stray := next((op for op in others if op is not others[0] or not nests.is_loop(op)), None):
            raise self._error(f"holds constants and one loop nest, and nothing else such as {stray.name}", stray.line)
        if not others:
            raise self._error("needs a loop nest", function.line)
        self.nest = others[0]
        self.depth = nests.depths(section_at(dump, self.nest))[self.nest]
        self._check_depth()

    def _error(self, rule: str, line: int | None) -> PimvizError:
        return PimvizError(f"a description {rule}", self.dump.path, line)

    def _check_depth(self) -> None:
        """The comparison recurses as deep as the description goes."""
        lengths: dict[Op, int] = {}

        def below(op: Op) -> list[Op]:
            return [*op.children(), *(operand.op for operand in op.operands if operand.op)]

        def length(op: Op) -> int:
            return 1 + max((lengths.get(each, MAX_DESCRIPTION_DEPTH) for each in below(op)), default=0)

        if bottom_up(self.nest, lengths, below, length) > MAX_DESCRIPTION_DEPTH:
            raise self._error(f"may chain at most {MAX_DESCRIPTION_DEPTH} ops, with no cycle", self.nest.line)


class Verdict(NamedTuple):
    """What came of holding one nest against one description."""

    root: Op
    description: Description
    outcome: Match | Mismatch


def as_description(source: Dump | files.StrPath) -> Description:
    """A file, a dump, or the name of a bundled description."""
    if isinstance(source, str) and (text := descriptions.named(source)) and not Path(source).exists():
        return Description(parse_ir(text), source)
    return Description(as_dump(source))


def loops_of(dump: Dump) -> dict[Op, int]:
    """Each loop of a dump with its depth, in text order."""
    if "loop depths" not in cache_of(dump):
        cache_of(dump)["loop depths"] = {
            loop: n for part in sections_of(dump) for loop, n in nests.depths(part).items()
        }
    return cache_of(dump)["loop depths"]


@without_collection()
def match_intrinsic(description: Dump | files.StrPath, candidate: Dump | files.StrPath) -> MatchResult:
    """Try each loop of the candidate that is as deep as the description's nest, by the rules of TVM's tensorize.

    The description is a file, a dump, or the name of a bundled one, such as "mvmul" or "vvadd:i8".
    """
    described, dump = as_description(description), as_dump(candidate)
    outcomes = [verdict.outcome for verdict in verdicts_against(described, dump)]
    matches = [outcome for outcome in outcomes if isinstance(outcome, Match)]
    attempts = [outcome for outcome in outcomes if isinstance(outcome, Mismatch)]
    closest = None if matches else max(attempts, key=lambda attempt: attempt.compared, default=None)
    mismatch = closest if outcomes else _no_nest(described, dump)
    return MatchResult(matches, mismatch, attempts, described.dump, dump, described.name)


def verdicts_against(description: Description, dump: Dump) -> Iterator[Verdict]:
    forms = Forms()
    for root, depth in loops_of(dump).items():
        if depth == description.depth:
            yield Verdict(root, description, try_root(description, dump, forms, root))


def _no_nest(description: Description, dump: Dump) -> Mismatch:
    deepest = max(loops_of(dump).values(), default=0)
    found = f"the candidate's deepest has {deepest}" if deepest else "the candidate has no scf.for or affine.for"
    message = f"the description is a nest of {plural(description.depth, 'loop')}, but {found}"
    fix = "tile a loop to deepen the nest" if deepest else "lower the ops to loops first"
    return Mismatch(None, {}, {}, [], "no-nest", description.nest.line, None, message, fix, 0)


def try_root(description: Description, dump: Dump, forms: Forms, root: Op) -> Match | Mismatch:
    attempt, difference = Attempt(description.forms, forms, description.nest, root), None
    try:
        attempt.run()
    except Difference as found:
        difference = found
    variables = {nests.arguments(a)[0].name: nests.arguments(b)[0].name for a, b in attempt.loops.items()}
    variables.update((scalar.name, name) for scalar, (_, name) in attempt.scalars.items())
    buffers = {
        ours.name: Binding(theirs.value.name, [forms.text(index) for index in theirs.base or ()])
        for ours, theirs in attempt.buffers.items()
    }
    pairing = (root.line, variables, buffers, sorted({(ours.line, theirs.line) for ours, theirs in attempt.ops}))
    if difference:
        ours, theirs = difference.ops
        why = (difference.message, difference.fix, attempt.compared)
        return Mismatch(*pairing, difference.kind, ours.line, theirs.line, *why)
    strides = {ours.name: _strides(dump, theirs.value) for ours, theirs in attempt.buffers.items()}
    contiguous = {ours.name: _contiguous(attempt, ours, strides[ours.name]) for ours in attempt.buffers}
    return Match(*pairing, strides, contiguous)


def _strides(dump: Dump, buffer: Value) -> Strides:
    """From the type; where that says `?`, from the operands of the views that lead to the buffer."""
    assert isinstance(buffer.type, MemRefType)
    strides = buffer.type.strided.strides if buffer.type.strided else (None,) * len(buffer.type.shape or ())
    if None in strides and buffer.op:
        view = unroll(dump, section_at(dump, buffer.op).index).views.get(buffer)
        if view and len(view.strides) == len(strides):
            return tuple(stride if isinstance(stride, int) else None for stride in view.strides)
    return strides


def _contiguous(attempt: Attempt, buffer: Value, strides: Strides) -> bool | None:
    """A size that the description leaves open is the trips of the loop that walks that dimension."""
    assert isinstance(buffer.type, MemRefType)
    shape = list(buffer.type.shape or ())
    for op in buffer.uses:
        for dimension, index in enumerate(attempt.ours.indices(op, access) if (access := nests.access(op)) else ()):
            loop = index.only_term.op if index.only_term else None
            if dimension < len(shape) and shape[dimension] is None and loop in attempt.loops:
                trips = attempt.theirs.bounds(attempt.loops[loop]).trips
                shape[dimension] = None if trips.terms else trips.constant
    if len(strides) < len(shape):
        return None
    runs = Layout(tuple(shape), strides[len(strides) - len(shape) :], buffer.type.element).runs
    return None if runs is None else runs <= 1
