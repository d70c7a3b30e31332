"""The ops that hold regions: modules, functions and calls here, and the table of all of them."""

from __future__ import annotations

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.ir import MemRefType, Op
from pimviz.core.memory import branches, core_ops, loops
from pimviz.core.memory.records import NotUnderstood, View
from pimviz.core.memory.regions import bind, body_of, run_region
from pimviz.core.memory.walk import Handler, Walk

_MAX_CALL_DEPTH = 24  # regions around a call that is followed


def holder(walk: Walk, op: Op, row: OpRow) -> None:
    walk.run_regions(op)


def scope_op(walk: Walk, op: Op, row: OpRow) -> None:
    body_of(op)
    yielded = run_region(walk, op)
    bind(walk, op.results[max(len(op.results) - len(yielded), 0) :], yielded)  # A token may come before them.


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
        bind(walk, arguments, inputs := [walk.declare(value, "argument") for value in arguments])
        returned = [held for held in run_region(walk, op) if type(held) is View]
    if called:
        return take_back()
    walk.returned += [(view.buffer, len(walk.sites)) for view in returned]
    if is_entry:
        walk.inputs, walk.outputs = inputs, returned


def call(walk: Walk, op: Op, row: OpRow) -> None:
    callee = walk.symbols.look_up(op.attributes.get("callee"), op)
    if callee is None or callee.body is None:
        walk.gap(op, "unknown", f"the body of @{op.attributes.get('callee')} is not in the dump")
        return walk.assume_anything(op)
    if callee in walk.calls or callee in op.ancestors() or walk.depth > _MAX_CALL_DEPTH or walk.visits_left < 0:
        raise NotUnderstood("calls are recursive, too deep or too many to follow")
    given = [walk.get(value) for value in op.operands]
    with walk.at(keeps_views=False, calls=(*walk.calls, callee)):
        bind(walk, callee.body.arguments, given)
        returned = run_region(walk, callee)
    bind(walk, op.results, returned)


HANDLERS: dict[Kind, Handler] = {
    Kind.MODULE: holder,
    Kind.TASK: holder,
    Kind.SCOPE: scope_op,
    Kind.FUNCTION: function,
    Kind.CALL: call,
    **core_ops.HANDLERS,
    Kind.LOOP: loops.loop,
    Kind.BRANCH: branches.branch,
}
