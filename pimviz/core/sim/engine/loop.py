"""The run itself, an instant at a time."""

from __future__ import annotations

from pimviz.core.sim.engine.pipeline import run_edge
from pimviz.core.sim.engine.scalars import catch_up
from pimviz.core.sim.engine.state import (
    CLOCK,
    DONE,
    FINISHED,
    NONE,
    OUT_OF_MESSAGES,
    OUT_OF_TIME,
    PORT,
    RUNNING,
    STUCK,
    TRANSFER_UNIT,
    VECTOR_UNIT,
    Machine,
)
from pimviz.core.sim.engine.timers import make_ready, pop, push, skip_idle_ticks
from pimviz.core.sim.engine.transfers import run_port, run_transfer
from pimviz.core.sim.engine.units import end, run_group, run_vector
from pimviz.support.compiling import by_reference, kernel, stage

MESSAGES_PER_INSTANT = 4
"""More messages than one core can post in an instant."""


def _plain_seconds(machine: Machine, work: int) -> float:
    chip, cores = machine.chip, len(machine.cores)
    # A core fetches at most one instruction an edge.
    instructions = len(machine.code) + (chip.end_time // chip.period * cores if chip.loops else 0)
    each = 4e-5 if machine.run.recording else 2.5e-5
    return each * (instructions - machine.run.fetched) + 1e-5 * (len(machine.entries) + len(machine.workers))


@kernel(plain_seconds=_plain_seconds, patience=12)
def advance(whole: Machine, work: int) -> int:
    """Run until the end, or until about `work` more has been done. Returns which; it can then be called again."""
    machine = by_reference(whole)
    status = _run_instants(machine, machine.run.work + work)
    if status != RUNNING and status != OUT_OF_MESSAGES:
        _settle(machine, status)
    return status


@stage
def _run_instants(machine: Machine, work_limit: int) -> int:
    run, chip = machine.run, machine.chip
    while run.unfinished:
        if run.work > work_limit:
            return RUNNING
        if run.free_messages < MESSAGES_PER_INSTANT * len(machine.cores):
            return OUT_OF_MESSAGES
        if not run.active_count:
            if run.timer_count == 1:
                return OUT_OF_TIME if chip.loops else STUCK
            skip_idle_ticks(machine)
        if machine.timers[1].time >= chip.end_time:
            return OUT_OF_TIME
        _run_instant(machine)
    return FINISHED


@stage
def _run_instant(machine: Machine) -> None:
    run, timers = machine.run, machine.timers
    run.now = timers[1].time
    due = 0
    while run.timer_count and timers[1].time == run.now:
        make_ready(run, machine.workers, timers[1].worker)
        pop(run, timers)
        due += 1
    # The edge comes after those that were due, and before those that they wake.
    while True:
        if due == 0 and run.edge_is_due:
            run.edge_is_due = False
            _run_edges(machine)
        if run.first_ready == NONE:
            if run.first_deferred == NONE or not run.unfinished:
                return
            run.first_ready, run.last_ready, run.first_deferred = run.first_deferred, run.last_deferred, NONE
        _run_next_worker(machine)
        due -= 1


@stage
def _run_next_worker(machine: Machine) -> None:
    run = machine.run
    worker = machine.workers[run.first_ready]
    run.first_ready = worker.next
    run.work += 1
    if worker.index == CLOCK:
        run.next_tick = run.now + machine.chip.period
        run.edge_is_due = True
        push(run, machine.timers, run.next_tick, CLOCK)
    elif worker.phase == DONE:
        end(machine, worker)
    elif worker.kind == VECTOR_UNIT:
        run_vector(machine, worker)
    elif worker.kind == TRANSFER_UNIT:
        run_transfer(machine, worker)
    elif worker.kind == PORT:
        run_port(machine, worker)
    else:
        run_group(machine, worker)


@stage
def _run_edges(machine: Machine) -> None:
    """Do the edge on each core that can change, in order, and keep on the list those that still can."""
    run, active = machine.run, machine.active
    run.work += run.active_count
    kept = 0
    for place in range(run.active_count):
        core = machine.cores[active[place]]
        core.is_active = run_edge(machine, core)
        if core.is_active:
            active[kept] = core.slot
            kept += 1
    run.active_count = kept


@stage
def _settle(machine: Machine, status: int) -> None:
    """Bring every core up to the run's last edge."""
    last = machine.chip.end_time - 1 if status == OUT_OF_TIME else machine.run.now
    for slot in range(len(machine.cores)):
        catch_up(machine, machine.cores[slot], last)
