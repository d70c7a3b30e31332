"""Loops. All iterations of one are walked together, as a scope."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.ir import Op, Value
from pimviz.core.memory.carried import not_static, settle
from pimviz.core.memory.integers import apply_map, bits_of, extreme, unsigned, wrap
from pimviz.core.memory.numbers import Number, Unknown, count_up, first_unknown, simplest
from pimviz.core.memory.records import NotUnderstood, either, integers_of
from pimviz.core.memory.regions import bind, body_of, gather, matters
from pimviz.core.memory.scopes import Counter, Scope
from pimviz.core.memory.view_ops import mixed_lists
from pimviz.core.memory.walk import MAX_CORES, TooLarge, Walk
from pimviz.support.errors import PimvizError

_MAX_SUMMARY = 32  # iterations of a summarised nest, for each core of a grid; further in, a loop keeps only its first
_MAX_COUNTERS = 100
_ARRAYS_PER_SCOPE = 5

Range = tuple[Number, Number, Number]


def _affine_bounds(walk: Walk, op: Op, side: str, operands: Sequence[Value]) -> list[Number]:
    """The bound of each counter of an `affine.parallel`: the tightest of its group."""
    results, groups = apply_map(walk, op.attributes[f"{side}BoundsMap"], operands), op.attributes[f"{side}BoundsGroups"]
    ends = list(accumulate(integers_of(groups)))
    pick = np.maximum if side == "lower" else np.minimum
    return [extreme(pick, results[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _ranges(walk: Walk, op: Op, meaning: str) -> list[Range]:
    """The lower bound, upper bound and step of each counter."""
    attributes, operands = op.attributes, op.operands
    if meaning == "scf.for":
        read = unsigned if attributes.get("unsignedCmp") else Walk.number
        return [(read(walk, operands[0]), read(walk, operands[1]), read(walk, operands[2]))]
    if meaning == "affine.for":
        low, high = attributes["lowerBoundMap"], attributes["upperBoundMap"]
        split = low.dims + low.symbols
        lower = extreme(np.maximum, apply_map(walk, low, operands[:split]))
        upper = extreme(np.minimum, apply_map(walk, high, operands[split : split + high.dims + high.symbols]))
        return [(lower, upper, int(attributes.get("step", 1)))]
    if meaning == "affine.parallel":
        split = attributes["lowerBoundsMap"].dims + attributes["lowerBoundsMap"].symbols
        lists: Sequence[Sequence[Number]] = [
            _affine_bounds(walk, op, "lower", operands[:split]),
            _affine_bounds(walk, op, "upper", operands[split:]),
            integers_of(attributes["steps"]),
        ]
    elif meaning == "scf.forall":
        lists = mixed_lists(walk, op, ("staticLowerBound", "staticUpperBound", "staticStep"), operands)
    else:
        lists = [[walk.number(value) for value in segment] for segment in op.segments()[:3]]
    return list(zip(lists[0], lists[1], lists[2], strict=True))


def _only_repeats(op: Op, counter: Value) -> bool:
    """Whether each iteration touches the same addresses, as in the endless loop around a tile's program."""
    return not counter.uses and not op.results


def _enter(
    walk: Walk, op: Op, counter: Value, bounds: Range, whole: bool = False
) -> tuple[Scope, np.ndarray | None, Unknown | None]:
    """The scope of one counter; each iteration's trip, if none is left out; and why the loop is not static."""
    parent, (lower, upper, step) = walk.scope, bounds
    doubt = first_unknown(bounds)
    if doubt is None and (step <= 0 if type(step) is int else (step <= 0).any()):
        doubt = Unknown(counter, "whose loop has a step that is not positive")
    if doubt is not None:
        cause = doubt.cause or counter
        why = "its step is not positive" if cause is counter else f"{cause.name} is not static"
        walk.gap(op, "dynamic", f"this {op.name} is walked once, because {why}")
        scope = Scope(parent, op, np.arange(parent.count))
        scope.counter = Counter(counter, doubt)
        return scope, None, doubt
    trips: Number = -((lower - upper) // step)
    trips = max(trips, 0) if type(trips) is int else np.maximum(trips, 0)
    kept: Number = trips
    if walk.summarising or (walk.skips_repeats and not whole and _only_repeats(op, counter)):
        most = 2 if parent.count < _MAX_SUMMARY * walk.breadth else 1
        if whole:
            if np.max(trips, initial=0).astype(float) * parent.count > _MAX_SUMMARY * 2 * MAX_CORES or np.any(
                trips > MAX_CORES
            ):
                raise PimvizError(f"has more than the limit of {MAX_CORES:,} cores", line=op.line)
            most = MAX_CORES
        kept = min(trips, most) if type(trips) is int else np.minimum(trips, most)
    iterations = kept * parent.count if type(kept) is int else kept.sum(dtype=float)
    walk.spend(values=iterations * _ARRAYS_PER_SCOPE)
    if type(kept) is int and parent.count == 1:
        outer, trip = np.zeros(kept, np.int64), np.arange(kept)
    else:
        outer, trip = count_up(np.broadcast_to(kept, parent.count))
    partial = kept is not trips and bool(np.any(kept != trips))
    scope = Scope(parent, op, outer, partial)
    if partial:
        scope.sampled |= not _only_repeats(op, counter)
        trip = trip * (scope.lift(trips, parent) - 1)
    plain = type(lower) is type(step) is int and (lower, step) == (0, 1)
    scope.counter = Counter(counter, trip if plain else scope.lift(lower, parent) + trip * scope.lift(step, parent))
    if type(lower) is type(upper) is type(step) is int:
        scope.reach = lower, lower + (trips - 1) * step
    return scope, None if partial else trip, None


def _run_for(walk: Walk, op: Op, bounds: Range) -> None:
    body, parent, count = body_of(op), walk.scope, len(op.results)
    counter, *arguments = body.arguments
    if len(arguments) != count or (count and len(body.ops[-1].operands) != count):
        raise NotUnderstood("its results, carried values and yielded values differ in number")
    inits, yields = op.operands[len(op.operands) - count :], body.ops[-1].operands if count else ()
    for init in inits:
        walk.symbols.origin(init)
    moving: list[int] = []
    steady: list[int] = []
    for at, argument in enumerate(arguments):
        if matters(argument):
            (steady if walk.symbols.hands_on(op, at) else moving).append(at)
    scope, trip, doubt = _enter(walk, op, counter, bounds)
    with walk.at(scope=scope, doubt=walk.doubt or doubt):
        assert scope.counter is not None
        walk.set(counter, wrap(scope.counter.values, bits_of(counter)))
        for at in steady:
            walk.set(arguments[at], walk.get(inits[at]))
        carried, initial = [arguments[at] for at in moving], [walk.get(inits[at]) for at in moving]
        if moving and trip is not None and not settle(walk, body, carried, initial, [yields[n] for n in moving], trip):
            walk.gap(op, "dynamic", f"the values that this {op.name} carries follow no rule that could be found")
            trip = None
        if trip is None:
            bind(walk, carried, [not_static(*pair, walk) for pair in zip(carried, initial, strict=True)])
        walk.run(body)
        last = [walk.get(yields[at]) for at in moving]
    scope.close()
    for at in steady:
        walk.set(op.results[at], walk.get(inits[at]))
    for at, held in zip(moving, last, strict=True):
        result, first = op.results[at], walk.get(inits[at])
        if trip is None:
            walk.set(result, not_static(result, held, walk))
        elif not scope.count:
            walk.set(result, first)
        else:
            trips = np.bincount(scope.outer, minlength=parent.count)
            final = gather(held, result, parent, np.cumsum(trips) - 1)
            walk.set(result, either(simplest(np.sign(trips)), final, first, result, parent))


@contextmanager
def nest_of(
    walk: Walk, op: Op, counters: Sequence[Value], ranges: Sequence[Range], whole: bool = False
) -> Iterator[None]:
    """Within the block, the walk stands in a nest of loops, the last fastest. A summary keeps all of a `whole` one."""
    home = walk.scope
    if home.depth + len(ranges) > _MAX_COUNTERS:
        raise NotUnderstood(f"with the loops around it, it has more than {_MAX_COUNTERS} counters")
    with ExitStack() as nest:
        for at, (lower, upper, step) in enumerate(ranges):
            bounds = walk.scope.lift(lower, home), walk.scope.lift(upper, home), walk.scope.lift(step, home)
            scope, _, doubt = _enter(walk, op, counters[at], bounds, whole)
            nest.callback(scope.close)
            nest.enter_context(walk.at(scope=scope, doubt=walk.doubt or doubt))
            assert scope.counter is not None
            walk.set(*scope.counter)
        if whole:
            nest.enter_context(walk.at(breadth=max(walk.scope.count // max(home.count, 1), 1)))
        yield


def _run_while(walk: Walk, op: Op) -> None:
    condition = body_of(op).ops[-1].operands[0]
    walk.gap(op, "dynamic", f"this {op.name} is walked once, because it has no bounds")
    with walk.at(doubt=walk.doubt or Unknown(condition)):
        walk.run_regions(op)


def _run_loop(walk: Walk, op: Op, row: OpRow) -> None:
    mark, is_while = walk.mark(), row.meaning == "scf.while"
    ranges = [] if is_while else _ranges(walk, op, row.meaning)
    if is_while:
        _run_while(walk, op)
    elif row.meaning.endswith(".for"):
        _run_for(walk, op, ranges[0])
    else:
        with nest_of(walk, op, body_of(op).arguments, ranges):
            walk.run(body_of(op))
    if is_while or any(map(first_unknown, ranges)):
        walk.may_repeat(mark)


def unrolling(walk: Walk, op: Op, run: Callable[[], None]) -> None:
    """Unroll a loop. A nest that passes the limit is walked again, for only the first and last iteration of the
    loops that repeat themselves; and if that is not enough, of all.
    """
    if walk.in_loop:
        return run()
    take_back = walk.checkpoint()
    with suppress(TooLarge), walk.at(in_loop=True):
        return run()
    take_back()
    message = f"this loop nest passes the limit of {walk.limit:,} steps, so only first and last iterations are kept"
    if any(_only_repeats(each, each.body.arguments[0]) for each in op.walk() if each.body and each.body.arguments):
        walk.gap(op, "summarised", message)
        with suppress(TooLarge), walk.at(in_loop=True, skips_repeats=True):
            return run()
        take_back()
    walk.gap(op, "summarised", message)
    with walk.at(in_loop=True, summarising=True):
        run()


def loop(walk: Walk, op: Op, row: OpRow) -> None:
    unrolling(walk, op, lambda: _run_loop(walk, op, row))
