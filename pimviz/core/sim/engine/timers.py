"""Who runs next: the heap of timers, and the list of workers that run at this instant.

The heap is ordered by time alone, so its exact moves decide ties. They are those of SystemC's event queue.
"""

from __future__ import annotations

import math

from pimviz.core.sim.engine.state import CLOCK, LONGEST_PS, NONE, PS_PER_NS, Machine, Record
from pimviz.support.compiling import stage

_TICKS_BEFORE_LOOKING_FOR_A_CYCLE = 4


@stage
def to_ps(ns: float) -> int:
    return math.floor(min(ns * PS_PER_NS + 0.5, float(LONGEST_PS)))


@stage
def _copy(to: Record, timer: Record) -> None:
    to.time, to.worker = timer.time, timer.worker


@stage
def push(run: Record, timers: Record, time: int, worker: int) -> None:
    run.timer_count += 1
    place = run.timer_count
    while place > 1 and time < timers[place >> 1].time:
        _copy(timers[place], timers[place >> 1])
        place >>= 1
    timers[place].time = time
    timers[place].worker = worker


@stage
def pop(run: Record, timers: Record) -> int:
    """Remove the root. Returns the place in which the last entry came to rest."""
    last = timers[run.timer_count]
    run.timer_count -= 1
    place = 1
    while 2 * place <= run.timer_count:
        child = 2 * place
        if child < run.timer_count and timers[child + 1].time < timers[child].time:
            child += 1
        if timers[child].time >= last.time:
            break
        _copy(timers[place], timers[child])
        place = child
    _copy(timers[place], last)
    return place


@stage
def make_ready(run: Record, workers: Record, worker: int) -> None:
    """Put the worker at the end of this instant's list."""
    workers[worker].next = NONE
    if run.first_ready == NONE:
        run.first_ready = worker
    else:
        workers[run.last_ready].next = worker
    run.last_ready = worker


@stage
def wait_until(machine: Machine, worker: Record, time: int, phase: int) -> None:
    """Pause the worker. Those that wait no time at all run later in this instant, the last to ask first."""
    run = machine.run
    worker.phase = phase
    if time > run.now:
        push(run, machine.timers, time, worker.index)
        return
    if run.first_deferred == NONE:
        run.last_deferred = worker.index
    worker.next = run.first_deferred
    run.first_deferred = worker.index


@stage
def skip_idle_ticks(machine: Machine) -> None:
    """Move the clock to its last tick before the next timer, and leave the heap as all those ticks would have."""
    run, timers = machine.run, machine.timers
    due = timers[2].time if run.timer_count == 2 else min(timers[2].time, timers[3].time)
    if timers[1].worker != CLOCK or due - run.next_tick <= machine.chip.period:
        return
    ticks = (due - run.next_tick - 1) // machine.chip.period
    run.next_tick += ticks * machine.chip.period
    # Each tick shuffles the heap in the same way. Brent's method finds when an arrangement recurs.
    done, kept_at, keep_next = 0, 0, _TICKS_BEFORE_LOOKING_FOR_A_CYCLE
    while done < ticks:
        rest = pop(run, timers)
        push(run, timers, run.next_tick, CLOCK)
        done += 1
        if rest == run.timer_count >> 1:  # The push put back all that the pop moved, and so will every later one.
            return
        if kept_at and _is_as_kept(run, timers):
            ticks = done + (ticks - done) % (done - kept_at)
        elif done == keep_next:
            _keep(run, timers)
            kept_at, keep_next = done, 2 * done


@stage
def _keep(run: Record, timers: Record) -> None:
    """Copy the heap's arrangement to the array's second half."""
    half = len(timers) >> 1
    for place in range(1, run.timer_count + 1):
        timers[half + place].worker = timers[place].worker


@stage
def _is_as_kept(run: Record, timers: Record) -> bool:
    half = len(timers) >> 1
    place = run.timer_count
    while place and timers[half + place].worker == timers[place].worker:
        place -= 1
    return place == 0
