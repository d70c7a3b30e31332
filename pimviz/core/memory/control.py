"""The ops that hold regions: functions, cores, loops and branches."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import accumulate
from typing import Any

import numpy as np

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.ir.model import Block, Op, Value
from pimviz.core.ir.types import MemRefType, ScalarType
from pimviz.core.memory.carried import not_static, settle
from pimviz.core.memory.integers import apply_map, extreme
from pimviz.core.memory.numbers import Number, Unknown, count_up, first_unknown, simplest
from pimviz.core.memory.records import NotUnderstood, View, either, integers_of
from pimviz.core.memory.scopes import Counter, Scope
from pimviz.core.memory.step_ops import operand_names, parameter
from pimviz.core.memory.view_ops import mixed_lists
from pimviz.core.memory.walk import TooLarge, Walk

_MAX_CALL_DEPTH = 24  # regions around a call that is followed
_MAX_SUMMARY = 32  # iterations of a summarised nest; further in, a loop keeps only its first
_MAX_COUNTERS = 100
_ARRAYS_PER_SCOPE = 5
_MAX_CORE_ID = (1 << 31) - 1

Range = tuple[Number, Number, Number]


def _body(op: Op) -> Block:
    if op.body is None:
        raise NotUnderstood("it has no body")
    return op.body


def _run_region(walk: Walk, op: Op) -> list[Any]:
    """Walk an op's one region, and give what it yields."""
    blocks = op.regions[0].blocks
    if len(blocks) > 1:
        walk.gap(
            op, "dynamic", f"the {len(blocks)} blocks of {op.name} are walked once each; branches are not followed"
        )
    ends = [walk.run(blocks[0])]
    if len(blocks) > 1:
        with walk.at(doubt=walk.doubt or Unknown(next(iter(blocks[1].arguments), None))):
            ends += [walk.run(block) for block in blocks[1:]]
    yields = [end for end in ends if end is not None]
    return [walk.get(value) for value in yields[0].operands] if len(yields) == 1 else []


def _bind(walk: Walk, values: Sequence[Value], held: Sequence[Any]) -> None:
    for value, each in zip(values, held, strict=False):
        walk.set(value, each)


def holder(walk: Walk, op: Op, row: OpRow) -> None:
    walk.run_regions(op)


def scope_op(walk: Walk, op: Op, row: OpRow) -> None:
    _body(op)
    _bind(walk, op.results, _run_region(walk, op))


def function(walk: Walk, op: Op, row: OpRow) -> None:
    """A function that is called takes its steps at each call; here it only shows its views."""
    if op.body is None:
        return
    is_entry = op is walk.symbols.entry
    called = not is_entry and op in walk.symbols.called
    take_back = walk.checkpoint()
    with walk.at(keeps_steps=walk.keeps_steps and not called):
        arguments = [value for value in op.body.arguments if type(value.type) is MemRefType]
        for value in op.body.arguments:
            walk.known.pop(value, None)
        _bind(walk, arguments, inputs := [walk.declare(value, "argument") for value in arguments])
        returned = _run_region(walk, op)
    if called:
        take_back()
    elif is_entry:
        walk.inputs, walk.outputs = inputs, [held for held in returned if type(held) is View]


def call(walk: Walk, op: Op, row: OpRow) -> None:
    callee = walk.symbols.look_up(op.attributes.get("callee"), op)
    if callee is None or callee.body is None:
        walk.gap(op, "unknown", f"the body of @{op.attributes.get('callee')} is not in the dump")
        return walk.assume_anything(op)
    if callee in walk.calls or callee in op.ancestors() or walk.depth > _MAX_CALL_DEPTH or walk.visits_left < 0:
        raise NotUnderstood("calls are recursive, too deep or too many to follow")
    given = [walk.get(value) for value in op.operands]
    with walk.at(keeps_views=False, calls=(*walk.calls, callee)):
        _bind(walk, callee.body.arguments, given)
        returned = _run_region(walk, callee)
    _bind(walk, op.results, returned)


def core(walk: Walk, op: Op, row: OpRow) -> None:
    names = operand_names(op, row)
    position = walk.symbols.core_positions[op]
    number: Number = simplest(parameter(walk, op, row, names, "core", position))
    doubt = walk.doubt
    if type(number) is Unknown:
        walk.gap(op, "dynamic", f"the id of this core is not static, so it is numbered {position}, by position")
        doubt, number = number, position
    if np.any((number < 0) | (number > _MAX_CORE_ID)):
        raise NotUnderstood("its id is negative or too large")
    given = [(name, walk.get(value)) for name, value in zip(names, op.operands, strict=True) if name != "core"]
    weights = [held for name, held in given if name in ("weight", "weights")]
    walk.add_core(op, number, weights)
    if op.body is not None:
        _bind(walk, op.body.arguments, [held for _, held in given])
        with walk.at(core=(number, walk.scope), weights=weights, doubt=doubt):
            _run_region(walk, op)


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
        return [(walk.number(operands[0]), walk.number(operands[1]), walk.number(operands[2]))]
    if meaning == "affine.for":
        low, high = attributes["lowerBoundMap"], attributes["upperBoundMap"]
        split = low.dims + low.symbols
        lower = extreme(np.maximum, apply_map(walk, low, operands[:split]))
        upper = extreme(np.minimum, apply_map(walk, high, operands[split : split + high.dims + high.symbols]))
        return [(lower, upper, int(attributes.get("step", 1)))]
    if meaning == "affine.parallel":
        split = attributes["lowerBoundsMap"].dims + attributes["lowerBoundsMap"].symbols
        lists = [
            _affine_bounds(walk, op, "lower", operands[:split]),
            _affine_bounds(walk, op, "upper", operands[split:]),
            integers_of(attributes["steps"]),
        ]
    elif meaning == "scf.forall":
        lists = mixed_lists(walk, op, ("staticLowerBound", "staticUpperBound", "staticStep"), operands)
    else:
        lists = [[walk.number(value) for value in segment] for segment in op.segments()[:3]]
    return list(zip(lists[0], lists[1], lists[2], strict=True))


def _enter(walk: Walk, op: Op, counter: Value, bounds: Range) -> tuple[Scope, np.ndarray | None, Unknown | None]:
    """The scope of one counter; each iteration's trip, if none is left out; and why the loop is not static."""
    parent, (lower, upper, step) = walk.scope, bounds
    doubt = first_unknown(bounds)
    if doubt is None and (step <= 0 if type(step) is int else (step <= 0).any()):
        doubt = Unknown(counter)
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
    if walk.summarising:
        most = 2 if parent.count < _MAX_SUMMARY else 1
        kept = min(trips, most) if type(trips) is int else np.minimum(trips, most)
    iterations = kept * parent.count if type(kept) is int else kept.sum(dtype=float)
    walk.spend(values=iterations * _ARRAYS_PER_SCOPE)
    if type(kept) is int and parent.count == 1:
        outer, trip = np.zeros(kept, np.int64), np.arange(kept)
    else:
        outer, trip = count_up(np.broadcast_to(kept, parent.count))
    partial = walk.summarising and bool(np.any(kept != trips))
    scope = Scope(parent, op, outer, partial)
    if partial:
        trip = trip * (scope.lift(trips, parent) - 1)
    plain = type(lower) is type(step) is int and (lower, step) == (0, 1)
    scope.counter = Counter(counter, trip if plain else scope.lift(lower, parent) + trip * scope.lift(step, parent))
    return scope, None if partial else trip, None


def _gather(held: Any, value: Value, scope: Scope, index: np.ndarray) -> Any:
    """A number or a view in the iterations `index` of an inner scope, as `value` of `scope`."""

    def pick(number: Number) -> Number:
        if type(number) is not np.ndarray:
            return number
        return int(number[index[0]]) if len(index) == 1 else number[index]

    if type(held) is not View:
        return pick(held)
    numbers = [pick(number) for number in held.numbers()]
    return held.with_numbers(numbers, value=value, scope=scope, source=None, window=None, outside=pick(held.outside))


def _matters(value: Value) -> bool:
    return type(value.type) is MemRefType or (type(value.type) is ScalarType and value.type.kind != "float")


def _run_for(walk: Walk, op: Op, bounds: Range) -> None:
    body, parent, count = _body(op), walk.scope, len(op.results)
    counter, *arguments = body.arguments
    if len(arguments) != count or (count and len(body.ops[-1].operands) != count):
        raise NotUnderstood("its results, carried values and yielded values differ in number")
    inits, yields = op.operands[len(op.operands) - count :], body.ops[-1].operands if count else ()
    for init in inits:
        walk.symbols.origin(init)
    moving = [at for at in range(count) if _matters(arguments[at]) and not walk.symbols.hands_on(op, at)]
    steady = [at for at in range(count) if _matters(arguments[at]) and at not in moving]
    scope, trip, doubt = _enter(walk, op, counter, bounds)
    with walk.at(scope=scope, doubt=walk.doubt or doubt):
        assert scope.counter is not None
        walk.set(*scope.counter)
        for at in steady:
            walk.set(arguments[at], walk.get(inits[at]))
        carried, initial = [arguments[at] for at in moving], [walk.get(inits[at]) for at in moving]
        if moving and trip is not None and not settle(walk, body, carried, initial, [yields[n] for n in moving], trip):
            walk.gap(op, "dynamic", f"the values that this {op.name} carries follow no rule that could be found")
            trip = None
        if trip is None:
            _bind(walk, carried, [not_static(*pair, walk) for pair in zip(carried, initial, strict=True)])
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
            final = _gather(held, result, parent, np.cumsum(trips) - 1)
            walk.set(result, either(simplest(np.sign(trips)), final, first, result, parent))


def _run_parallel(walk: Walk, op: Op, ranges: list[Range]) -> None:
    """Parallel iterations are walked as a nest of loops, the last counter fastest."""
    home = walk.scope
    with ExitStack() as nest:
        for at, (lower, upper, step) in enumerate(ranges):
            bounds = walk.scope.lift(lower, home), walk.scope.lift(upper, home), walk.scope.lift(step, home)
            scope, _, doubt = _enter(walk, op, _body(op).arguments[at], bounds)
            nest.callback(scope.close)
            nest.enter_context(walk.at(scope=scope, doubt=walk.doubt or doubt))
            assert scope.counter is not None
            walk.set(*scope.counter)
        walk.run(_body(op))


def _run_while(walk: Walk, op: Op) -> None:
    condition = _body(op).ops[-1].operands[0]
    walk.gap(op, "dynamic", f"this {op.name} is walked once, because it has no bounds")
    with walk.at(doubt=walk.doubt or Unknown(condition)):
        walk.run_regions(op)


def _run_loop(walk: Walk, op: Op, row: OpRow) -> None:
    if row.meaning == "scf.while":
        return _run_while(walk, op)
    ranges = _ranges(walk, op, row.meaning)
    if row.meaning.endswith(".for"):
        _run_for(walk, op, ranges[0])
    elif walk.scope.depth + len(ranges) > _MAX_COUNTERS:
        raise NotUnderstood(f"with the loops around it, it has more than {_MAX_COUNTERS} counters")
    else:
        _run_parallel(walk, op, ranges)


def loop(walk: Walk, op: Op, row: OpRow) -> None:
    """Unroll a loop. A nest that passes the limit is walked again, for each loop's first and last iteration."""
    if walk.in_loop:
        return _run_loop(walk, op, row)
    take_back = walk.checkpoint()
    try:
        with walk.at(in_loop=True):
            return _run_loop(walk, op, row)
    except TooLarge:
        take_back()
    walk.gap(
        op,
        "summarised",
        f"this loop nest passes the limit of {walk.limit:,} steps, so only first and last iterations are kept",
    )
    with walk.at(in_loop=True, summarising=True):
        _run_loop(walk, op, row)


def branch(walk: Walk, op: Op, row: OpRow) -> None:
    """Each side runs in the iterations that take it. If the condition is not static, both run in all."""
    parent = walk.scope
    numbers = [walk.number(value) for value in op.operands]
    doubt = first_unknown(numbers)
    if doubt is not None:
        name = doubt.cause.name if doubt.cause else "its condition"
        walk.gap(op, "dynamic", f"both sides of this {op.name} are walked, because {name} is not static")
        holds = np.ones(parent.count, bool)
    else:
        condition = op.attributes["condition"].contains(numbers) if row.meaning == "affine.if" else numbers[0] != 0
        holds = np.broadcast_to(condition, parent.count)
    sides = []
    for region, taken in zip(op.regions, (holds, holds if doubt else ~holds), strict=False):
        scope = Scope(parent, op, np.flatnonzero(taken))
        with walk.at(scope=scope, doubt=walk.doubt or doubt):
            end = walk.run(region.blocks[0]) if region.blocks else None
            yielded = [walk.get(value) for value in end.operands] if end else []
        scope.close()
        if scope.count:
            index = np.maximum(np.cumsum(taken) - 1, 0)
            sides.append(
                [_gather(held, result, parent, index) for held, result in zip(yielded, op.results, strict=True)]
            )
    for at, result in enumerate(op.results):
        if len(sides) == 2 and _matters(result):
            walk.set(result, either(doubt or holds, sides[0][at], sides[1][at], result, parent))
        elif len(sides) == 1:
            walk.set(result, sides[0][at])
        else:
            walk.known.pop(result, None)


HANDLERS = {
    Kind.MODULE: holder,
    Kind.TASK: holder,
    Kind.SCOPE: scope_op,
    Kind.FUNCTION: function,
    Kind.CALL: call,
    Kind.CORE: core,
    Kind.LOOP: loop,
    Kind.BRANCH: branch,
}
