"""An order in which one processor can run the work of all cores, where a send blocks until it is received."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pimviz.core.execution.kernels.threads import BLOCKED, CHANNEL, NONE, POSITION, interleave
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
    rows, sends, peers, sizes = channels
    thread_of = {core: thread for thread, (core, _) in enumerate(threads)}
    named, positions = np.unique(peers, return_inverse=True)
    others = np.array([thread_of.get(core, NONE) for core in named.tolist()], np.int64)[positions]
    state = np.array([(work.start, work.stop, 0, 0) for _, work in threads], np.int64).reshape(-1, 4)
    state[:, CHANNEL] = np.searchsorted(rows, state[:, POSITION])
    pieces = np.empty((len(threads) + 2 * len(rows), 2), np.int64)
    count, send, receive = interleave(state, np.column_stack([rows, sends, others, sizes]).astype(np.int64), pieces)
    starts, stops = pieces[:count].T
    lengths = stops - starts
    order = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    if send != NONE:
        cause = f"sends {sizes[send]:,} bytes, but core {peers[send]} receives {sizes[receive]:,}"
        return Order(order, fault_at(int(rows[send]), cause))
    if not (blocked := {thread: int(state[thread, CHANNEL]) for thread in np.flatnonzero(state[:, BLOCKED]).tolist()}):
        return Order(order, None)

    # Follow the waits to their cause: a core that has ended, or a cycle.
    path = [min(blocked)]
    while (other := int(others[blocked[path[-1]]])) in blocked and other not in path:
        path.append(other)
    if other in blocked:
        cycle = path[path.index(other) :]
        cores = " → ".join(f"core {threads[thread][0]}" for thread in [*cycle, other])
        return Order(order, fault_at(int(rows[blocked[min(cycle)]]), f"waits for ever, in a deadlock: {cores}"))
    last = blocked[path[-1]]
    cause = f"waits for ever, since core {peers[last]} has no {'receive' if sends[last] else 'send'} to match it"
    return Order(order, fault_at(int(rows[last]), cause))
