"""A view in all of its iterations at once: how far it reaches, and which iterations look alike."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pimviz.core.memory import Operand, View
from pimviz.core.memory.bounds import may_not_overlap
from pimviz.core.memory.numbers import Number, Unknown, distinct_codes, first_unknown
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.view_uses import ViewUse


def start_of(view: View) -> Number:
    """In bytes from the buffer's start; in elements where their size is not known."""
    return view.byte_offset if view.element.bytes else view.offset


def buffer_bytes(use: ViewUse) -> Number:
    """An `Unknown` too for a buffer that comes out of a loop which is over."""
    root = use.view.root
    scope: Scope | None = use.scope
    while root is not None and scope is not None and scope is not root.scope:
        scope = scope.parent
    if root is None or (scope is None and isinstance(root.bytes, np.ndarray)):
        return Unknown(use.view.value)
    return use.scope.lift(root.bytes, root.scope)


def reach(use: ViewUse) -> tuple[Any, Any] | None:
    """The lowest address of the view or of the chip's flat run, and one past the highest, in elements."""
    view, unit = use.view.lifted(use.scope), use.view.element.bytes or 1
    start: Any = start_of(view)
    dims: Any = zip(view.shape or (), view.strides, strict=False)
    moving = [(size, stride) for size, stride in dims if type(size) is not int or size != 1]
    if view.shape is None or first_unknown([start, *(number for pair in moving for number in pair)]):
        return None
    spans, offset = [(size - 1) * stride for size, stride in moving], start // unit
    low, high = offset + sum(span * (span < 0) for span in spans), offset + sum(span * (span > 0) for span in spans) + 1
    if use.operand is None or not use.on_chip:
        return low, high
    part: Any = use.operand.skip, use.operand.size
    skip, size = (0, None) if first_unknown(part) else part
    first = offset + skip // unit
    end = first + (math.prod(size for size, _ in moving) if size is None else -(-size // unit))
    return low + (first - low) * (first < low), high + (end - high) * (end > high)


def _may_clash(use: ViewUse, other: Operand) -> Any:
    """Whether the bounds of the two meet, without the two being the same."""
    own = use.operand
    if own is None or other.writes == own.writes or (other.view.root and own.view.root not in (None, other.view.root)):
        return False
    a, b = reach(use), reach(use._replace(view=other.view, operand=other))
    if a is None or b is None:
        return False
    units = own.view.element.bytes or 1, other.view.element.bytes or 1
    numbers: Any = [
        [*each.view.numbers(), each.skip, each.size, unit] for each, unit in zip((own, other), units, strict=True)
    ]
    differs = len(numbers[0]) != len(numbers[1]) or sum(x != y for x, y in zip(*numbers, strict=True)) > 0
    return differs & (a[0] * units[0] < b[1] * units[1]) & (b[0] * units[1] < a[1] * units[0])


def kinds_of_iteration(use: ViewUse) -> tuple[list[tuple[int, bool]], np.ndarray]:
    """The first iteration of each kind, and whether it is odd; and the kind of each iteration.

    Iterations of a kind differ only in their offset. Those of an odd kind may have a fault, and do not differ at all.
    """
    view, unit, size = use.view.lifted(use.scope), use.view.element.bytes or 1, buffer_bytes(use)
    others = use.at.operands if use.at and may_not_overlap(use.at) else ()
    is_odd: Any = type(view.outside) is not Unknown and view.outside != 0
    if (ends := reach(use)) is not None:
        is_odd = is_odd | (ends[0] < 0) | (type(size) is not Unknown and ends[1] * unit > size)
    for other in others:
        is_odd = is_odd | _may_clash(use, other)
    if use.scope.count < 2:
        return [(0, bool(np.any(is_odd)))], np.zeros(1, np.int64)
    start: Any = start_of(view)
    numbers = [*(view.shape or ()), *view.strides, size, *((use.operand.skip, use.operand.size) if use.operand else ())]
    numbers += [start % unit, start // unit == 0] if isinstance(start, np.ndarray) else []
    if np.any(is_odd):
        links = [link.lifted(use.scope) for link in use.view.chain()]
        places = [number for link in links for part in (link.numbers()[1:], *(link.window or ())) for number in part]
        places += [number for other in others for number in (*other.view.numbers(), other.skip, other.size)]
        numbers.append(is_odd * (1 + np.broadcast_to(distinct_codes(places), use.scope.count)))
    codes = distinct_codes(numbers)
    firsts = np.unique(codes, return_index=True)[1]
    return list(zip(firsts.tolist(), np.broadcast_to(is_odd, use.scope.count)[firsts].tolist(), strict=True)), codes
