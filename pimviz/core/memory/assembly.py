"""From the walk's records, which are by op, to arrays in the order that things happen."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pimviz.core.memory.layouts import Layout
from pimviz.core.memory.model import HOST, NONE, Accesses, Buffers, Steps
from pimviz.core.memory.numbers import MISSING, Number, constant, count_up, distinct_codes, spread
from pimviz.core.memory.records import Declaration, Operand, Site, View


def or_missing(numbers: Sequence[int | None]) -> np.ndarray:
    """The numbers as an array, with `MISSING` for `None` and for what 64 bits cannot hold."""
    return np.array([n if n is not None and MISSING < n < -MISSING else MISSING for n in numbers], np.int64)


def order_steps(sites: Sequence[Site]) -> Steps:
    counts = np.array([site.scope.count for site in sites], np.int64)
    owner, within = count_up(counts)
    time = spread([site.scope.starts() + site.at for site in sites], owner, within)
    site, iteration = np.empty(len(time), np.int32), np.empty(len(time), np.int32)
    site[time], iteration[time] = owner, within
    del owner, within, time
    core = spread([each.core for each in sites], site, iteration).astype(np.int32)
    if (core[1:] < core[:-1]).any():
        order = np.argsort(core, kind="stable")
        core, site, iteration = core[order], site[order], iteration[order]
    firsts = np.flatnonzero(np.diff(core, prepend=HOST - 1))
    step = (np.arange(len(core)) - np.repeat(firsts, np.diff(firsts, append=len(core)))).astype(np.int32)
    first_access = np.zeros(len(site) + 1, np.int64)
    np.cumsum(np.array([len(each.operands) for each in sites], np.int64)[site], out=first_access[1:])
    line = np.array([each.op.line for each in sites], np.int32)[site]
    return Steps(
        core, step, site, iteration, line, spread([each.peer for each in sites], site, iteration), first_access
    )


class LayoutTable:
    """Numbers the distinct layouts."""

    def __init__(self) -> None:
        self.ids: dict[Layout, int] = {}
        self._seen: dict[object, int] = {}

    def number(self, layout: Layout) -> int:
        return self.ids.setdefault(layout, len(self.ids))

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
    per_site = np.array([len(site.operands) for site in sites], np.int64)
    step = np.repeat(np.arange(len(steps), dtype=np.int32), np.diff(steps.first_access))
    operand = np.arange(len(step))
    operand += ((np.cumsum(per_site) - per_site)[steps.site] - steps.first_access[:-1])[step]
    iteration = steps.iteration[step]
    views = [each.view for each in operands]
    layout = spread([table.of_view(view) for view in views], operand, iteration).astype(np.int32)
    size = or_missing([each.bytes for each in table.ids])[layout]
    sized = np.array([each.size is not None for each in operands], bool)
    if sized.any():
        np.copyto(size, spread([each.size for each in operands], operand, iteration), where=sized[operand])
    return Accesses(
        step=step,
        writes=np.array([each.writes for each in operands], bool)[operand],
        buffer=spread([view.buffer for view in views], operand, iteration, NONE).astype(np.int32),
        view_offset=spread([view.byte_offset for view in views], operand, iteration),
        layout=layout,
        skip=spread([each.skip for each in operands], operand, iteration),
        bytes=size,
        operand=operand.astype(np.int32),
    )


def _hold_returned(returned: Sequence[tuple[Number, int]], steps: Steps, core: np.ndarray, last: np.ndarray) -> None:
    """A buffer that a function returns is live until the function's last step."""
    on_host = steps.site[: steps.core.searchsorted(np.int32(HOST), "right")]
    reached = np.maximum.accumulate(on_host)
    for buffer, sites in returned:
        if (buffer := constant(buffer)) is not None and core[buffer] == HOST and last[buffer] != MISSING:
            last[buffer] = max(last[buffer], reached.searchsorted(sites) - 1)


def list_buffers(
    declarations: Sequence[Declaration], steps: Steps, accesses: Accesses, returned: Sequence[tuple[Number, int]]
) -> Buffers:
    owner, iteration = count_up(np.array([each.scope.count for each in declarations], np.int64))
    core = spread([each.core for each in declarations], owner, iteration).astype(np.int32)
    # The extra entry takes the accesses whose buffer is not known.
    own = np.append(core, HOST - 1)[accesses.buffer] == steps.core[accesses.step]
    touched, when = accesses.buffer[own], steps.step[accesses.step[own]].astype(np.int64)
    first, last = np.full(len(owner), np.iinfo(np.int64).max), np.full(len(owner), MISSING)
    np.minimum.at(first, touched, when)
    np.maximum.at(last, touched, when)
    first[last == MISSING] = MISSING
    _hold_returned(returned, steps, core, last)
    lasting = np.flatnonzero(np.array([each.lasting for each in declarations], bool)[owner] & (core != HOST))
    counts = steps.core.searchsorted(core[lasting], "right") - steps.core.searchsorted(core[lasting])
    first[lasting], last[lasting] = 0, np.maximum(counts - 1, 0)
    size = spread([each.bytes for each in declarations], owner, iteration)
    size[size < 0] = MISSING
    given = spread([each.address for each in declarations], owner, iteration)
    return Buffers(owner.astype(np.int32), core, size, first, last, given)
