"""Runs threads from one blocking send or receive to the next."""

from __future__ import annotations

import heapq

import numpy as np

from pimviz.support import compiling as jit

# The columns of a channel: a send or a receive. `PEER` is a thread, or -1.
ROW, SENDS, PEER, SIZE = range(4)
# The columns of a thread: its next row and the end of its rows, its next channel, and whether it waits at that.
POSITION, END, CHANNEL, BLOCKED = range(4)
NONE = -1

# Five times what it takes in Python. A run with so many messages is made again after each compile, and so gains from
# machine code that a single run would not pay for.
_WORTH_A_CHANNEL = 2e-5


@jit.kernel(plain_seconds=lambda threads, channels, _: _WORTH_A_CHANNEL * (len(threads) + len(channels)))
def interleave(threads: np.ndarray, channels: np.ndarray, pieces: np.ndarray) -> tuple[int, int, int]:
    """Fills `pieces` with ranges of rows, and gives how many; then a send and receive of unequal size, or `NONE`."""
    ready, count = list(range(len(threads))), 0
    while ready:
        thread = heapq.heappop(ready)
        mine, end = threads[thread, CHANNEL], threads[thread, END]
        stop = min(channels[mine, ROW], end) if mine < len(channels) else end
        pieces[count, 0], pieces[count, 1] = threads[thread, POSITION], stop
        count += 1
        if stop == end:
            continue
        other = int(channels[mine, PEER])
        theirs = threads[other, CHANNEL] if other != NONE and threads[other, BLOCKED] else mine
        if channels[theirs, PEER] != thread or channels[theirs, SENDS] == channels[mine, SENDS]:
            threads[thread, BLOCKED] = True
            continue
        send, receive = (mine, theirs) if channels[mine, SENDS] else (theirs, mine)
        if channels[send, SIZE] != channels[receive, SIZE]:
            return count, send, receive
        for channel in (send, receive):
            pieces[count, 0], pieces[count, 1] = channels[channel, ROW], channels[channel, ROW] + 1
            count += 1
        for each in (thread, other):
            threads[each, POSITION], threads[each, BLOCKED] = channels[threads[each, CHANNEL], ROW] + 1, False
            threads[each, CHANNEL] += 1
            heapq.heappush(ready, each)
    return count, NONE, NONE
