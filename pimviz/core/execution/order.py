"""An order in which one processor can run the work of all cores, where a send blocks until it is received."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pimviz.support.errors import PimvizError


class Channels(NamedTuple):
    """The sends and receives among all the rows of work, in rising order of `rows`."""

    rows: np.ndarray
    sends: np.ndarray
    peers: np.ndarray
    sizes: np.ndarray


class Order(NamedTuple):
    """The rows that can run, in which each receive comes straight after its send. Then `fault` stops the rest."""

    rows: np.ndarray
    fault: PimvizError | None


def running_order(
    threads: Sequence[tuple[int, range]], channels: Channels, fault_at: Callable[[int, str], PimvizError]
) -> Order:
    """`threads` are cores with their rows. The earliest in that list runs, of those that are not blocked."""
    rows, sends, peers, sizes = (column.tolist() for column in channels)
    thread_of = {core: thread for thread, (core, _) in enumerate(threads)}
    position = [work.start for _, work in threads]
    channel = np.searchsorted(channels.rows, position).tolist()
    blocked: set[int] = set()
    pieces: list[tuple[int, int]] = []
    ready = list(range(len(threads)))

    def order(fault: PimvizError | None = None) -> Order:
        starts, stops = np.array(pieces, np.int64).reshape(-1, 2).T
        lengths = stops - starts
        return Order(np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum()), fault)

    while ready:
        thread = heapq.heappop(ready)
        (core, work), mine = threads[thread], channel[thread]
        stop = min(rows[mine], work.stop) if mine < len(rows) else work.stop
        pieces.append((position[thread], stop))
        if stop == work.stop:
            continue
        other = thread_of.get(peers[mine], -1)
        if other not in blocked or peers[channel[other]] != core or sends[channel[other]] == sends[mine]:
            blocked.add(thread)
            continue
        send, receive = (mine, channel[other]) if sends[mine] else (channel[other], mine)
        if sizes[send] != sizes[receive]:
            cause = f"sends {sizes[send]:,} bytes, but core {peers[send]} receives {sizes[receive]:,}"
            return order(fault_at(rows[send], cause))
        pieces += [(rows[send], rows[send] + 1), (rows[receive], rows[receive] + 1)]
        blocked.remove(other)
        for each in (thread, other):
            position[each] = rows[channel[each]] + 1
            channel[each] += 1
            heapq.heappush(ready, each)
    if not blocked:
        return order()

    # Follow the waits to their cause: a core that has ended, or a cycle.
    path = [min(blocked)]
    while (other := thread_of.get(peers[channel[path[-1]]], -1)) in blocked and other not in path:
        path.append(other)
    if other in blocked:
        cycle = path[path.index(other) :]
        cores = " → ".join(f"core {threads[thread][0]}" for thread in [*cycle, other])
        return order(fault_at(rows[channel[min(cycle)]], f"waits for ever, in a deadlock: {cores}"))
    last = channel[path[-1]]
    partner = "receive" if sends[last] else "send"
    return order(fault_at(rows[last], f"waits for ever, since core {peers[last]} has no {partner} to match it"))
