"""The walk over a section: each op is visited once, for all of its iterations together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.ir.model import Block, Op, Section, Value
from pimviz.core.ir.types import MemRefType
from pimviz.core.memory.model import HOST
from pimviz.core.memory.numbers import Number, Unknown, distinct_codes, first_unknown
from pimviz.core.memory.records import Declaration, Gap, NotUnderstood, Operand, Pick, Repeat, Requirement, Site, View
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.stated import stated_view, whole_buffer
from pimviz.core.memory.symbols import Symbols
from pimviz.support.errors import PimvizError

MAX_STEPS = 6_000_000
"""The most steps that a dump is unrolled to. A loop nest that would pass it is summarised."""

MAX_CORES = 65_536

# What a step's worth of the limit pays for.
_ACCESSES_PER_STEP = 2
_VALUES_PER_STEP = 10
# Each distinct layout is worked out on its own, not in arrays, and costs as much as this many steps.
_STEPS_PER_LAYOUT = 100
# Calls and loop-carried values make the walk visit ops again. These are the visits that are allowed.
_REVISITS = 500_000
_VISITS_PER_OP = 50
_FEWEST_REVISITS = 50_000  # for a section that shares the limit with others
_VALUES_PER_VISIT = 5000
_MANY_ITERATIONS = 10_000
_NUMBERS_PER_OP = 16
# These dialects' other ops compute values that no address depends on.
_PURE_DIALECTS = ("arith.", "math.", "complex.", "index.", "tensor.", "vector.", "std.", "ub.")
# Generic form is not verified, so operands and attributes may be of any number and type.
MALFORMED = (LookupError, ValueError, TypeError, AttributeError, OverflowError)

Handler = Callable[["Walk", Op, OpRow], None]


class TooLarge(Exception):
    """Unrolling has passed the limit of steps."""


class _Elsewhere:
    __slots__ = ("_place", "_walk")

    def __init__(self, walk: Walk, place: dict[str, Any]) -> None:
        self._walk, self._place = walk, place

    def __enter__(self, *_: object) -> None:
        """Swap the walk's values with those that are held, so that doing it again on leaving puts them back."""
        walk, place = self._walk, self._place
        for name, value in place.items():
            place[name] = getattr(walk, name)
            setattr(walk, name, value)

    __exit__ = __enter__


class Walk:
    """The values known so far, where the walk stands, and what it has written down."""

    # With this many attributes, slots are what keeps looking one up fast.
    __slots__ = (
        "_core_ids", "_static_types", "blocks", "breadth", "buffer_count", "calls", "core", "cores", "cuts",
        "declarations", "depth", "doubt", "fitting", "gaps", "globals", "handlers", "in_loop", "inputs",
        "keeps_steps", "keeps_views", "known", "limit", "outputs", "point", "repeats", "requirements", "returned",
        "rows", "scope", "sites", "skips_repeats", "spent", "summarising", "symbols", "top", "views", "visits_left",
        "weights",
    )  # fmt: skip

    def __init__(
        self, section: Section, rows: Mapping[str, OpRow], handlers: Mapping[Kind, Handler], limit: int
    ) -> None:
        self.rows = rows
        self.handlers = handlers
        self.limit = limit
        self.symbols = Symbols(section, rows)
        self.top = Scope()

        self.known: dict[Value, Any] = {}  # An array is kept with its scope, as a pair.
        self.scope = self.top
        self.core: tuple[Number, Scope] = (HOST, self.top)
        self.point: tuple[Number, Scope] | None = None  # The last coordinate of a core in a grid.
        self.weights: list[Any] = []
        self.doubt: Unknown | None = None
        self.depth = 0
        self.calls: tuple[Op, ...] = ()
        self.in_loop = False
        self.summarising = self.skips_repeats = False
        self.breadth = 1  # The cores of the grid around.
        self.spent = (0.0, 0.0)
        self.visits_left = _VISITS_PER_OP * len(section.ops) + max(_REVISITS * limit // MAX_STEPS, _FEWEST_REVISITS)

        self.keeps_steps = True
        self.keeps_views = True
        self.views: dict[Value, View] = {}
        self.sites: list[Site] = []
        self.declarations: list[Declaration] = []
        self.buffer_count = 0
        self.gaps: list[Gap] = []
        self.requirements: list[Requirement] = []
        self.repeats: list[Repeat] = []
        self.blocks: dict[Block, bool] = {}  # Those that were walked, and whether only in a sample of iterations.
        self.returned: list[tuple[Number, int]] = []  # Buffers that a function returns, and the sites until then.
        self.cores: list[tuple[Op, Number, list[Any]]] = []
        self._core_ids: set[int] = set()
        self.globals: dict[object, Declaration] = {}
        self.inputs: list[View] = []
        self.outputs: list[View] = []
        self._static_types: dict[str, tuple[View, Number]] = {}
        self.cuts: dict[object, Any] = {}  # What each window gives of a source of each layout.
        self.fitting: set[object] = set()  # The spellings and sizes of linalg ops whose shapes were found to fit.

    def get(self, value: Value) -> Any:
        """A `View` or a `Number`, for each iteration of the present scope."""
        held = self.known.get(value)
        if type(held) is int:
            return held
        if type(held) is View:
            return held if held.scope is self.scope else held.lifted(self.scope)
        if type(held) is tuple:
            return self.scope.lift(*held)
        return held or (stated_view(value, self.top) if type(value.type) is MemRefType else Unknown(value))

    def number(self, value: Value) -> Number:
        held = self.get(value)
        if type(held) is View:
            raise NotUnderstood(f"{value.name} is a memref where an integer is needed")
        return held

    def view(self, value: Value) -> View:
        held = self.known.get(value)
        if type(held) is View and held.scope is self.scope:
            return held
        if type(held := self.get(value)) is View:
            return held
        if value.type is not None:
            raise NotUnderstood(f"{value.name} is not a memref")
        return stated_view(value, self.top)

    def set(self, value: Value, held: Any) -> None:
        self.known[value] = (held, self.scope) if type(held) is np.ndarray else held
        if self.keeps_views and type(held) is View:
            self.views[value] = held

    def run(self, block: Block) -> Op | None:
        """Walk a block's ops. Gives the op that ends it, if that yields."""
        count = self.scope.count
        values = count * (len(block.ops) if count < _MANY_ITERATIONS else sum(map(_arrays_needed, block.ops)))
        self.spend(0, values)
        self.visit(len(block.ops), 0 if self.keeps_steps else values)
        if self.keeps_steps:
            self.blocks[block] = self.scope.sampled or self.blocks.get(block, False)
        self.depth += 1
        rows, handlers = self.rows, self.handlers
        try:
            for op in block.ops:
                row = rows.get(op.name)
                try:
                    if op.form.problem is not None:
                        raise NotUnderstood(op.problem)
                    if row is None:
                        self._pass_unknown(op)
                    elif (handler := handlers.get(row.kind)) is not None:
                        handler(self, op, row)
                except (NotUnderstood, *MALFORMED) as error:
                    why = error if isinstance(error, NotUnderstood) else "its operands or attributes do not fit"
                    self.gap(op, "malformed", f"{op.name} is not understood: {why}")
                    self.assume_anything(op)
        finally:
            self.depth -= 1
        last = self.rows.get(block.ops[-1].name) if block.ops else None
        return block.ops[-1] if last is not None and last.kind is Kind.YIELD else None

    def run_regions(self, op: Op) -> None:
        """Walk each block of an op once, with nothing known of its arguments."""
        for region in op.regions:
            for block in region.blocks:
                self.run(block)

    def _pass_unknown(self, op: Op) -> None:
        if op.name.startswith(_PURE_DIALECTS):
            for value in (*op.operands, *op.results):
                if type(value.type) is MemRefType:
                    break
            else:
                return self.run_regions(op) if op.regions else None
        self.gap(op, "unknown", f"{op.name} is not in the op table")
        self.assume_anything(op)

    def assume_anything(self, op: Op) -> None:
        """The op may read and write each memref operand, and its results are unknown."""
        views = [(at, value, view) for at, value in enumerate(op.operands) if (view := self._view_or_none(value))]
        for result in op.results:
            self.known.pop(result, None)
            if type(result.type) is MemRefType and not views:
                self.set(result, self.declare(result, "unknown"))
        if views or (self.in_core and not op.regions):
            operands = [Operand(value, at, "", writes, view) for writes in (False, True) for at, value, view in views]
            self.step(op, None, operands)
        if self.visits_left > 0:
            self.run_regions(op)

    def _view_or_none(self, value: Value) -> View | None:
        try:
            is_view = type(value.type) is MemRefType or type(self.known.get(value)) is View
            return self.view(value) if is_view else None
        except (NotUnderstood, LookupError):
            return stated_view(value, self.top)

    @property
    def in_core(self) -> bool:
        return type(self.core[0]) is not int or self.core[0] != HOST

    def gap(self, op: Op, kind: str, message: str) -> None:
        if self.keeps_steps and (self.scope.count or kind != "dynamic"):
            self.gaps.append(Gap(op, kind, message))

    def require(self, op: Op, rule: str, broken: Number, explain: Callable[[Pick], str] | None = None) -> None:
        """Write down a requirement of the op, unless it holds in every iteration."""
        if (
            broken is not False
            and self.keeps_steps
            and self.scope.count
            and (type(broken) is Unknown or np.any(broken))
        ):
            core = self.scope.lift(*self.core)
            self.requirements.append(Requirement(op, rule, self.scope, core, self.doubt, broken, explain))

    def spend(self, steps: float = 0, values: float = 0) -> None:
        """Count steps, and the entries of arrays of values, against the limit, before making them."""
        if self.in_loop and not self.summarising:
            self.spent = (self.spent[0] + steps, self.spent[1] + values / _VALUES_PER_STEP)
            if max(self.spent) > self.limit:
                raise TooLarge

    def visit(self, ops: int, values: int) -> None:
        """Count ops that are visited, and entries of arrays that are worked out only to be taken back."""
        self.visits_left -= ops + values // _VALUES_PER_VISIT

    def spend_on_variety(self, numbers: Sequence[Number]) -> None:
        """Count the distinct values that these numbers take together."""
        if self.in_loop and np.ndarray in map(type, numbers):
            self.spend(steps=distinct_codes(numbers).max(initial=0) * _STEPS_PER_LAYOUT)

    def add_core(self, op: Op, ids: Number, weights: list[Any]) -> None:
        if self.keeps_steps:
            self._core_ids.update(np.unique(ids)[: MAX_CORES + 1].tolist())
            if len(self._core_ids) > MAX_CORES:
                raise PimvizError(f"has more than the limit of {MAX_CORES:,} cores", line=op.line)
            for weight in weights:
                self.spend_on_variety(weight.numbers() if type(weight) is View else ())
        self.cores.append((op, ids, weights))

    def step(self, op: Op, row: OpRow | None, operands: list[Operand], *details: Any) -> None:
        """Write down that the op runs here. `details` are the site's last fields."""
        if self.keeps_steps:
            scope = self.scope
            if self.in_loop:
                self.spend(scope.count * max(len(operands) / _ACCESSES_PER_STEP, 1))
                for operand in operands if scope.count >= _MANY_ITERATIONS else ():
                    self.spend_on_variety((*(operand.view.shape or ()), *operand.view.strides))
            core = self.core[0] if type(self.core[0]) is int else scope.lift(*self.core)
            self.sites.append(Site(op, row, scope, scope.cursor, core, self.doubt, operands, *details))
            scope.cursor = scope.cursor + 1

    def declare(self, value: Value, origin: str, sizes: tuple[Number, ...] = (), on_top: bool = False) -> View:
        """A new buffer in each iteration, and the view of all of it. `sizes` stand for the type's question marks."""
        stated = value.type
        if not isinstance(stated, MemRefType):
            raise NotUnderstood(f"{value.name} is not a memref")
        scope = self.top if on_top else self.scope
        if self.in_loop and not self.summarising and self.buffer_count + scope.count > self.limit:
            raise TooLarge
        if (known := self._static_types.get(stated.text)) is None:
            known = like, size = whole_buffer(value, stated, scope, sizes)
            if not sizes and not first_unknown([size, *like.numbers()[1:]]):
                self._static_types[stated.text] = known
        like, size = known
        core = HOST if on_top else self.core[0] if type(self.core[0]) is int else scope.lift(*self.core)
        space = stated.space or ("host" if type(core) is int and core == HOST else "local")
        first, self.buffer_count = self.buffer_count, self.buffer_count + scope.count
        root = Declaration(value, stated, origin, value.line, scope, first, core, size, space)
        buffer = first if scope.count == 1 else np.arange(first, self.buffer_count)
        self.declarations.append(root)
        return View(value, scope, root, buffer, 0, like.offset, like.shape, like.strides, like.element)

    def at(self, **place: Any) -> _Elsewhere:
        """Within a `with` block, the walk stands elsewhere: these attributes have other values."""
        return _Elsewhere(self, place)

    def mark(self) -> tuple[int, int]:
        return len(self.sites), len(self.declarations)

    def may_repeat(self, mark: tuple[int, int]) -> None:
        """What was written down since that `mark` may run again, any number of times."""
        if len(self.sites) > mark[0] + 1:
            self.repeats.append(Repeat(self.scope, *map(range, mark, self.mark())))

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that takes back all that is written down from now on."""
        lists: list[list[Any]] = [self.sites, self.declarations, self.gaps, self.requirements, self.cores, self.repeats]
        lengths, globals_count = [len(each) for each in lists], len(self.globals)
        scope, cursor, counts = self.scope, self.scope.cursor, (self.buffer_count, self.spent)

        def take_back() -> None:
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]
            while len(self.globals) > globals_count:
                self.globals.popitem()
            scope.cursor, (self.buffer_count, self.spent) = cursor, counts

        return take_back


def _arrays_needed(op: Op) -> int:
    """One for an ordinary op. One of a high rank, or with very many operands or map results, counts as several."""
    numbers = sum(1 + len(getattr(value.type, "shape", None) or ()) for value in (*op.operands, *op.results))
    numbers += sum(len(getattr(attribute, "results", ())) for attribute in op.attributes.values())
    return 1 + numbers // _NUMBERS_PER_OP
