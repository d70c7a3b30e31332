"""The memories, the vector unit and the array groups, and what every unit does when its work begins and ends."""

from __future__ import annotations

import numpy as np

from pimviz.core.isa.opcodes import by_op
from pimviz.core.isa.rows import LEN, OUTPUT, UNUSED
from pimviz.core.run_terms import COMMIT, MATRIX, VECTOR
from pimviz.core.sim.engine.recording import add_step, charge, note_link, note_time
from pimviz.core.sim.engine.state import (
    BEGIN,
    COMMITTED,
    DONE,
    ENDED,
    FIRST_GROUP,
    LAST_STEP,
    NEVER,
    NO_TIME,
    READ,
    STARTED,
    WRITE,
    WRITING,
    Machine,
    Record,
)
from pimviz.core.sim.engine.timers import to_ps, wait_until
from pimviz.support.compiling import stage

_READS = by_op(lambda row: (row.a.elements != UNUSED) + (row.b.elements != UNUSED))
# pimsim-nn writes `len` inputs for every other vector op, even for one whose result is a single output.
_CHANGES_WIDTH = by_op(lambda row: (row.written.elements, row.written.width) == (LEN, OUTPUT))


@stage
def start(machine: Machine, worker: Record, entry: int, step: int) -> None:
    """Give a unit the instruction in this entry of the reorder buffer. It has yet to be made ready."""
    worker.entry = entry
    worker.row = machine.entries[entry].row
    worker.event = machine.entries[entry].event
    worker.step = step
    worker.time_share = time_share(machine, worker.row)
    worker.phase = BEGIN
    worker.idle_time = NEVER
    note_time(machine, STARTED, worker.event, machine.run.now)
    note_link(machine, LAST_STEP, worker.event, step)


@stage
def time_share(machine: Machine, row: int) -> float:
    """The part of its usual time that this instruction's work takes."""
    return machine.chip.faster_share if machine.is_faster[row] else 1.0


@stage
def end(machine: Machine, worker: Record) -> None:
    """The work is done, which settles the edges on which the unit becomes idle and the instruction commits."""
    run, period = machine.run, machine.chip.period
    core, entry = machine.cores[worker.slot], machine.entries[worker.entry]
    worker.idle_time = release = run.next_tick
    previous = worker.step
    if worker.kind >= FIRST_GROUP:
        # The commit queue releases one `mvmul` an edge. While it is moving, it takes one that just missed the tick.
        in_turn = core.last_release + period
        if in_turn > release or (run.edge_is_due and in_turn == run.now):
            previous = core.release_step if in_turn > release else previous
            release = in_turn
    entry.commit_time = release + period
    entry.commit_step = add_step(machine, worker.event, COMMIT, previous, entry.commit_time, NO_TIME)
    if worker.kind >= FIRST_GROUP:
        core.last_release, core.release_step = release, entry.commit_step
    note_time(machine, ENDED, worker.event, run.now)
    note_time(machine, COMMITTED, worker.event, entry.commit_time)
    note_link(machine, LAST_STEP, worker.event, entry.commit_step)
    core.awake_until = max(core.awake_until, entry.commit_time + period)
    if not core.is_active:
        _activate(run, machine.active, core)


@stage
def _activate(run: Record, active: Record, core: Record) -> None:
    """Have the coming edges visit the core. The list stays in order of core."""
    core.is_active = True
    place = run.active_count
    run.active_count += 1
    while place and active[place - 1] > core.slot:
        active[place] = active[place - 1]
        place -= 1
    active[place] = core.slot


@stage
def access(machine: Machine, worker: Record, memory: Record, direction: int, size: float) -> int:
    """Queue for a memory, on behalf of the worker's event. Returns the time at which the access is done."""
    now = machine.run.now
    beats = np.ceil(size / memory.width)
    cycles, pj = (memory.read_cycles, memory.read_pj) if direction == READ else (memory.write_cycles, memory.write_pj)
    charge(machine, machine.cores[worker.slot], memory.cause, worker.event, beats * pj)
    is_busy = memory.free_time > now
    # Following one's own access is not queueing.
    queued = memory.free_time - now if is_busy and memory.step != worker.step else 0
    previous = memory.step if is_busy else worker.step
    memory.free_time = min(
        max(now, memory.free_time) + to_ps(beats * cycles * memory.period * worker.time_share), NEVER
    )
    memory.step = worker.step = add_step(machine, worker.event, memory.cause, previous, memory.free_time, queued)
    return memory.free_time


@stage
def write_and_end(machine: Machine, worker: Record, size: float) -> None:
    wait_until(machine, worker, access(machine, worker, machine.memories[worker.slot], WRITE, size), DONE)


@stage
def _compute(machine: Machine, worker: Record, component: int, ns: float, pj: float) -> None:
    """Work on what the worker has just asked to read."""
    done = machine.memories[worker.slot].free_time + to_ps(ns * worker.time_share)
    charge(machine, machine.cores[worker.slot], component, worker.event, pj)
    worker.step = add_step(machine, worker.event, component, worker.step, done, NO_TIME)
    wait_until(machine, worker, done, WRITING)


@stage
def run_vector(machine: Machine, worker: Record) -> None:
    chip, entry, instruction = machine.chip, machine.entries[worker.entry], machine.code[worker.row]
    length = float(instruction.len)
    if worker.phase == WRITING:
        write_and_end(machine, worker, length * (entry.ob if _CHANGES_WIDTH[instruction.op] else entry.ib))
        return
    for _ in range(_READS[instruction.op]):
        access(machine, worker, machine.memories[worker.slot], READ, length * entry.ib)
    passes = np.ceil(length / chip.vector_width)
    _compute(machine, worker, VECTOR, passes * chip.vector_pass_ns, passes * chip.vector_pass_pj)


@stage
def matrix_outputs(chip: Record, instruction: Record, crossbars: float) -> float:
    return np.floor(chip.xbar_bits / instruction.mbiw) * crossbars


@stage
def run_group(machine: Machine, worker: Record) -> None:
    chip, entry = machine.chip, machine.entries[worker.entry]
    if worker.phase == WRITING:
        write_and_end(machine, worker, matrix_outputs(chip, machine.code[worker.row], worker.crossbars) * entry.ob)
        return
    # pimsim-nn reads eight times the input: it takes its size in bits for bytes.
    access(machine, worker, machine.memories[worker.slot], READ, 8 * chip.xbar_rows * entry.ib)
    steps = np.floor(entry.ibiw / chip.dac_resolution) * chip.dac_steps
    front, back = chip.front_cycles, chip.back_cycles
    cycles = front + back + (steps - 1) * max(front, back) if chip.pipelined else (front + back) * steps
    pj = worker.crossbars * steps * chip.matrix_step_pj
    _compute(machine, worker, MATRIX, max(cycles, 0.0) * chip.matrix_period, pj)
