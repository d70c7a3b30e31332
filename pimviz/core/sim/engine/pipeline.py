"""What one core does on an edge of the clock."""

from __future__ import annotations

from pimviz.core.isa.opcodes import Op, by_op
from pimviz.core.isa.rows import Unit
from pimviz.core.run_terms import FRONT_END, HAZARD, ROB_FULL, UNIT_BUSY
from pimviz.core.sim.engine.hazards import reads_from, set_ranges
from pimviz.core.sim.engine.recording import add_step, charge, note_link, note_time
from pimviz.core.sim.engine.scalars import catch_up, decode_energy, execute, execute_with_energy, is_scalar
from pimviz.core.sim.engine.state import (
    CAUSE,
    CAUSE_EVENT,
    DECODED,
    DISPATCHED,
    FIRST_GROUP,
    LAST_STEP,
    NEVER,
    NO_TIME,
    NONE,
    TRANSFER_UNIT,
    VECTOR_UNIT,
    Machine,
    Record,
)
from pimviz.core.sim.engine.timers import make_ready
from pimviz.core.sim.engine.units import start
from pimviz.support.compiling import stage

_WORKER_OF_UNIT = {Unit.VECTOR: VECTOR_UNIT, Unit.TRANSFER: TRANSFER_UNIT, Unit.MATRIX: FIRST_GROUP}
_WORKER_OF = by_op(lambda row: _WORKER_OF_UNIT.get(row.form.unit, NONE))


@stage
def run_edge(machine: Machine, core: Record) -> bool:
    """Move the core's pipeline. Returns whether the next edge can change it without a worker ending first."""
    chip, now = machine.chip, machine.run.now
    if core.last_edge + chip.period < now:
        catch_up(machine, core, now - chip.period)
    core.last_edge = now

    advances = not _is_held(machine, core)
    group = NONE if core.matrix_entry == NONE else _leave_matrix_slot(machine, core)
    if advances and core.stalled_since != NONE:
        _end_stall(machine, core)
    if advances and core.has_dispatch:
        _dispatch(machine, core)
    if group != NONE:  # A group runs after a vector or transfer unit that starts on the same edge.
        make_ready(machine.run, machine.workers, group)
    _retire(machine, core)

    if chip.has_front_end_energy:
        charge(machine, core, FRONT_END, core.decode_event, execute_with_energy(chip, machine.code, core))
    elif core.decode_row != NONE:
        execute(core.registers, machine.code[core.decode_row])  # Even in a stall, as in pimsim-nn.
    moves = advances and (core.decode_row != NONE or core.pc < core.length)
    if moves:
        _shift(machine, core)
        _fetch(machine, core)
    if chip.has_front_end_energy:
        pj = decode_energy(chip, machine.code, core, advances and core.decode_row != NONE)
        charge(machine, core, FRONT_END, core.decode_event, pj)
    # An `mvmul` tries its group on the edge after its dispatch. If that is busy, its end wakes the core.
    return moves or core.awake_until > now or core.matrix_time == now


@stage
def _after(core: Record, entry: int) -> int:
    """The next entry in the core's ring."""
    return entry + 1 if entry + 1 < core.first_entry + core.ring_size else core.first_entry


@stage
def _is_held(machine: Machine, core: Record) -> bool:
    """Whether the pipeline stalls. What held it on the last edge of a stall is the cause of what follows."""
    entries, now = machine.entries, machine.run.now
    if core.in_flight == machine.chip.rob_size:
        return _hold(core, now, ROB_FULL, entries[core.oldest].event, entries[core.oldest].commit_step)
    if not core.has_dispatch:
        return False
    entry, hazard = entries[core.dispatch_entry], _hazard(entries, core, now)
    if hazard != NONE:
        return _hold(core, now, HAZARD, entries[hazard].event, entries[hazard].commit_step)
    if entry.worker == NONE:
        return False
    worker = machine.workers[entry.worker]
    if worker.kind >= FIRST_GROUP:
        if core.matrix_entry == NONE:
            return False
        worker = machine.workers[entries[core.matrix_entry].worker]
    return worker.idle_time >= now and _hold(core, now, UNIT_BUSY, worker.event, worker.step)


@stage
def _hazard(entries: Record, core: Record, now: int) -> int:
    """An entry that is not yet committed and conflicts with the dispatch slot, if there is one.

    Such *open* entries have a list of their own, pruned here, so that a deep reorder buffer costs no time.
    """
    entry, newer, place = entries[core.dispatch_entry], NONE, core.first_open
    while place != NONE:
        older = entries[place]
        if older.commit_time >= now:
            if reads_from(entry, older) or reads_from(older, entry):
                break
            newer = place
        elif newer == NONE:
            core.first_open = older.next_open
        else:
            entries[newer].next_open = older.next_open
        place = older.next_open
    return place


@stage
def _hold(core: Record, now: int, cause: int, event: int, step: int) -> bool:
    if core.stalled_since == NONE:
        core.stalled_since = now
    core.hold, core.hold_event, core.hold_step = cause, event, step
    return True


@stage
def _end_stall(machine: Machine, core: Record) -> None:
    now = machine.run.now
    event = machine.entries[core.dispatch_entry].event if core.has_dispatch else core.decode_event
    if event != NONE:
        stalled = now - core.stalled_since
        core.front_step = add_step(machine, event, core.hold, core.hold_step, now, stalled)
        core.front_time = now
    core.stalled_since = NONE


@stage
def _leave_matrix_slot(machine: Machine, core: Record) -> int:
    """Start the slot's `mvmul` if its group is idle. Returns the group's worker if so."""
    entry, now = machine.entries[core.matrix_entry], machine.run.now
    group = machine.workers[entry.worker]
    if group.idle_time >= now:
        return NONE
    if now - machine.chip.period == core.matrix_time:
        step = add_step(machine, entry.event, FRONT_END, core.matrix_step, now, NO_TIME)
    else:
        step = add_step(machine, entry.event, UNIT_BUSY, group.step, now, NO_TIME)
        note_link(machine, CAUSE, entry.event, UNIT_BUSY)
        note_link(machine, CAUSE_EVENT, entry.event, group.event)
    start(machine, group, core.matrix_entry, step)
    core.matrix_entry = NONE
    return group.index


@stage
def _dispatch(machine: Machine, core: Record) -> None:
    entry, now = machine.entries[core.dispatch_entry], machine.run.now
    if core.front_time != now:
        core.front_step = add_step(machine, entry.event, FRONT_END, core.front_step, now, NO_TIME)
    note_time(machine, DISPATCHED, entry.event, now)
    note_link(machine, CAUSE, entry.event, core.hold)
    note_link(machine, CAUSE_EVENT, entry.event, core.hold_event)
    note_link(machine, LAST_STEP, entry.event, core.front_step)
    core.hold, core.hold_event = FRONT_END, NONE
    if entry.worker >= core.first_worker + FIRST_GROUP:
        core.matrix_entry, core.matrix_time, core.matrix_step = core.dispatch_entry, now, core.front_step
    elif entry.worker != NONE:
        start(machine, machine.workers[entry.worker], core.dispatch_entry, core.front_step)
        make_ready(machine.run, machine.workers, entry.worker)
    if entry.worker != NONE:
        entry.next_open, core.first_open = core.first_open, core.dispatch_entry
    core.dispatch_entry = _after(core, core.dispatch_entry)
    core.in_flight += 1
    core.has_dispatch = False


@stage
def _retire(machine: Machine, core: Record) -> None:
    run = machine.run
    while core.in_flight and machine.entries[core.oldest].commit_time <= run.now:
        if machine.entries[core.oldest].row == core.first_row + core.length - 1 and not machine.chip.loops:
            core.finish_time = run.now
            run.unfinished -= 1
        core.oldest = _after(core, core.oldest)
        core.in_flight -= 1


@stage
def _shift(machine: Machine, core: Record) -> None:
    """Move the decode slot's instruction to the dispatch slot, with the present registers and widths."""
    if core.decode_row == NONE or is_scalar(machine.code[core.decode_row].op):
        return
    instruction = machine.code[core.decode_row]
    op = instruction.op
    if op == Op.SETBW:
        core.ibiw, core.obiw = instruction.ibiw, instruction.obiw
        return
    entry = machine.entries[core.dispatch_entry]
    entry.row, entry.event, entry.commit_time, entry.commit_step = core.decode_row, core.decode_event, NEVER, NONE
    entry.ibiw, entry.ib, entry.ob = core.ibiw, (core.ibiw + 7) >> 3, (core.obiw + 7) >> 3
    unit = int(_WORKER_OF[op])
    worker = core.first_worker + unit + (instruction.group if unit == FIRST_GROUP else 0)
    entry.worker = NONE if unit == NONE else worker  # No unit takes a `nop`, so it never commits.
    if machine.chip.rob_size > 1:
        set_ranges(machine.chip, core, instruction, entry, machine.workers[worker].crossbars)
    core.has_dispatch = True


@stage
def _fetch(machine: Machine, core: Record) -> None:
    if core.pc == core.length:
        core.decode_row = core.decode_event = NONE
        return
    core.decode_row, core.decode_event = core.first_row + core.pc, core.first_event + core.fetched
    note_time(machine, DECODED, core.decode_event, machine.run.now)
    core.fetched += 1
    machine.run.fetched += 1
    core.pc += 1
    if core.pc == core.length:
        core.last_fetch_time = machine.run.now
        if machine.chip.loops:
            core.pc = 0
    if core.length > 1 and core.pc < core.length:
        core.rounds += core.pc == core.length - 1
        if machine.chip.has_front_end_energy:
            charge(machine, core, FRONT_END, core.decode_event, machine.chip.fetch_pj)
