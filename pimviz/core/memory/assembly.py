"""From the walk's records, which are by op, to arrays in the order that things happen."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import is_not

import numpy as np

from pimviz.core.memory.layouts import Layout
from pimviz.core.memory.model import HOST, NONE, Accesses, Buffers, Steps
from pimviz.core.memory.numbers import (
    MISSING,
    Number,
    chunks,
    column,
    constant,
    count_up,
    distinct_codes,
    plain_integers,
    spread,
    spread_rare,
)
from pimviz.core.memory.records import Declaration, Operand, Repeat, Site, View
from pimviz.core.memory.scopes import Scope


def or_missing(numbers: Sequence[int | None]) -> np.ndarray:
    """The numbers as an array, with `MISSING` for `None` and for what 64 bits cannot hold."""
    if (plain := plain_integers(numbers, -MISSING)) is not None:
        return plain
    return np.array([n if n is not None and MISSING < n < -MISSING else MISSING for n in numbers], np.int64)


def _integers(numbers: Iterable[int], dtype: type = np.int64) -> np.ndarray:
    return np.fromiter(numbers, dtype)


def order_steps(sites: Sequence[Site]) -> Steps:
    scopes = column(sites, "scope")
    owner, within = count_up(_integers(column(scopes, "count")))
    time = spread(list(map(Scope.starts, scopes)), owner, within)
    time += spread(column(sites, "at"), owner, within)
    site, iteration = np.empty(len(time), np.int32), np.empty(len(time), np.int32)
    site[time], iteration[time] = owner, within
    del owner, within, time
    core = spread(column(sites, "core"), site, iteration).astype(np.int32)
    if (core[1:] < core[:-1]).any():
        order = np.argsort(core, kind="stable")
        core, site, iteration = core[order], site[order], iteration[order]
    firsts = np.flatnonzero(np.diff(core, prepend=HOST - 1))
    step = (np.arange(len(core)) - np.repeat(firsts, np.diff(firsts, append=len(core)))).astype(np.int32)
    first_access = np.zeros(len(site) + 1, np.int64)
    np.cumsum(_integers(map(len, column(sites, "operands")))[site], out=first_access[1:])
    line = _integers(column(sites, "op.line"), np.int32)[site]
    return Steps(
        core, step, site, iteration, line, spread_rare(column(sites, "peer"), site, iteration, None), first_access
    )


class LayoutTable:
    """Numbers the distinct layouts."""

    def __init__(self) -> None:
        self.ids: dict[Layout, int] = {}
        self._seen: dict[object, int] = {}

    def number(self, layout: Layout) -> int:
        return self.ids.setdefault(layout, len(self.ids))

    def of_views(self, views: Sequence[View]) -> list[int | np.ndarray]:
        """Views that are made alike share the very tuples of their shape and strides, and are worked out once."""
        if not views:
            return []
        codes = distinct_codes([_integers(map(id, column(views, name))) for name in ("shape", "strides", "element")])
        numbers = [self.of_view(views[at]) for at in np.unique(codes, return_index=True)[1].tolist()]
        return list(map(numbers.__getitem__, codes.tolist()))

    def of_view(self, view: View) -> int | np.ndarray:
        """The number of the view's layout, or of its layout in each iteration."""
        numbers = (*(view.shape or ()), *view.strides)
        if np.ndarray not in map(type, numbers):
            key = (numbers, view.shape is None, view.element.text)
            if key not in self._seen:
                self._seen[key] = self.number(view.layout())
            return self._seen[key]
        codes = distinct_codes(numbers)
        firsts = np.unique(codes, return_index=True)[1]
        return np.array([self.number(view.layout(at)) for at in firsts], np.int64)[codes]


def list_accesses(sites: Sequence[Site], operands: Sequence[Operand], steps: Steps, table: LayoutTable) -> Accesses:
    per_site = _integers(map(len, column(sites, "operands")))
    step = np.repeat(np.arange(len(steps), dtype=np.int32), np.diff(steps.first_access))
    operand = np.arange(len(step))
    operand += ((np.cumsum(per_site) - per_site)[steps.site] - steps.first_access[:-1])[step]
    operand = operand.astype(np.int32)
    iteration = steps.iteration[step]
    views, sizes = column(operands, "view"), column(operands, "size")
    layout = spread(table.of_views(views), operand, iteration).astype(np.int32)
    size = or_missing([each.bytes for each in table.ids])[layout]
    sized = _integers(map(is_not, sizes, repeat(None)), bool)
    if sized.any():
        np.copyto(size, spread(sizes, operand, iteration), where=sized[operand])
    return Accesses(
        step=step,
        writes=_integers(column(operands, "writes"), bool)[operand],
        buffer=spread(column(views, "buffer"), operand, iteration, NONE).astype(np.int32),
        view_offset=spread(column(views, "byte_offset"), operand, iteration),
        layout=layout,
        skip=spread_rare(column(operands, "skip"), operand, iteration, 0),
        bytes=size,
        operand=operand,
    )


def _hold_returned(returned: Sequence[tuple[Number, int]], steps: Steps, core: np.ndarray, last: np.ndarray) -> None:
    """A buffer that a function returns is live until the function's last step."""
    on_host = steps.site[: steps.core.searchsorted(np.int32(HOST), "right")]
    reached = np.maximum.accumulate(on_host)
    for buffer, sites in returned:
        if (buffer := constant(buffer)) is not None and core[buffer] == HOST and last[buffer] != MISSING:
            last[buffer] = max(last[buffer], reached.searchsorted(sites) - 1)


def hold_repeated(
    repeats: Sequence[Repeat],
    sites: Sequence[Site],
    steps: Steps,
    accesses: Accesses,
    buffers: Buffers,
    is_global: np.ndarray,
) -> None:
    """A buffer from outside a loop that was walked once is live throughout that loop, since the next trip uses it."""
    by_site = np.argsort(steps.site, kind="stable")
    starts = steps.site[by_site].searchsorted(np.arange(len(sites) + 1))
    for scope, inside, declared in repeats:
        own = np.sort(by_site[starts[inside.start] : starts[inside.stop]])
        visits = [sites[at].scope.lift(np.arange(scope.count), scope) for at in inside]
        visit = spread(visits, steps.site[own] - inside.start, steps.iteration[own])
        begins = (np.diff(visit, prepend=-1) != 0) | (np.diff(steps.core[own], prepend=HOST - 1) != 0)
        first, last = steps.step[own[begins]], steps.step[own[np.roll(begins, -1)]]
        row, within = count_up(steps.first_access[own + 1] - steps.first_access[own])
        buffer = accesses.buffer[steps.first_access[own[row]] + within]
        row, buffer = row[buffer != NONE], buffer[buffer != NONE]
        made_by = buffers.declaration[buffer]
        is_outer = (made_by < declared.start) | is_global[made_by]
        held = is_outer & (buffers.core[buffer] == steps.core[own[row]])
        stay = (np.cumsum(begins) - 1)[row[held]]
        np.minimum.at(buffers.first_step, buffer[held], first[stay])
        np.maximum.at(buffers.last_step, buffer[held], last[stay])


def list_buffers(
    declarations: Sequence[Declaration], steps: Steps, accesses: Accesses, returned: Sequence[tuple[Number, int]]
) -> Buffers:
    owner, iteration = count_up(np.array([each.scope.count for each in declarations], np.int64))
    core = spread([each.core for each in declarations], owner, iteration).astype(np.int32)
    # The extra entry takes the accesses whose buffer is not known.
    owners = np.append(core, np.int32(HOST - 1))
    first, last = np.full(len(owner), np.iinfo(np.int64).max), np.full(len(owner), MISSING)
    for part in chunks(len(accesses)):
        buffer, step = accesses.buffer[part], accesses.step[part]
        own = owners[buffer] == steps.core[step]
        touched, when = buffer[own], steps.step[step[own]].astype(np.int64)
        np.minimum.at(first, touched, when)
        np.maximum.at(last, touched, when)
    first[last == MISSING] = MISSING
    _hold_returned(returned, steps, core, last)
    lasting = np.flatnonzero(np.array([each.lasting for each in declarations], bool)[owner] & (core != HOST))
    counts = steps.core.searchsorted(core[lasting], "right") - steps.core.searchsorted(core[lasting])
    first[lasting], last[lasting] = 0, np.maximum(counts - 1, 0)
    size = spread([each.bytes for each in declarations], owner, iteration)
    size[size < 0] = MISSING
    given = spread_rare(column(declarations, "address"), owner, iteration, None)
    return Buffers(owner.astype(np.int32), core, size, first, last, given)
