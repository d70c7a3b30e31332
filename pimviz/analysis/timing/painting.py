"""Flattening intervals that overlap into spans that do not."""

from __future__ import annotations

import heapq

import numpy as np

from pimviz.support.compiling import kernel


@kernel(plain_seconds=lambda order, *_: 4e-6 * len(order))
def paint(
    order: np.ndarray, starts: np.ndarray, ends: np.ndarray, ranks: np.ndarray, spans: np.ndarray, span_ends: np.ndarray
) -> int:
    """At each time, find the interval of lowest rank among `order`, which is sorted by start and leaves no gap.

    Writes each span's interval and its end, of which there are at most twice as many, and returns their number.
    """
    open_now = [(ranks[order[0]], order[0])]
    now, following, count = starts[order[0]], 1, 0
    while open_now:
        shown = open_now[0][1]
        if following < len(order) and starts[order[following]] <= now:
            heapq.heappush(open_now, (ranks[order[following]], order[following]))
            following += 1
        elif ends[shown] <= now:
            heapq.heappop(open_now)
        else:
            now = min(ends[shown], starts[order[following]]) if following < len(order) else ends[shown]
            if not count or spans[count - 1] != shown:
                count += 1
            spans[count - 1], span_ends[count - 1] = shown, now
    return count
