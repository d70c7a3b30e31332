"""The transfer unit of a core, and its port on the network."""

# ruff: noqa: SIM109 (numba compiles `in` on a tuple to a loop)
from __future__ import annotations

import numpy as np

from pimviz.core.isa.opcodes import Op, by_op
from pimviz.core.isa.rows import LEN
from pimviz.core.run_terms import NETWORK, TRANSFER
from pimviz.core.sim.engine.recording import add_step, charge, note_link, note_time
from pimviz.core.sim.engine.state import (
    ACCEPT,
    ACCESSING,
    BEGIN,
    DATA,
    DONE,
    FLYING,
    IDLE,
    LOAD,
    NO_TIME,
    NONE,
    OFFER,
    PARTNER,
    PORT,
    PS_PER_NS,
    READ,
    READING,
    SIGNAL,
    SLEEPING,
    SLEPT,
    STORE,
    TAKING,
    TRANSFER_UNIT,
    WOKEN,
    WRITE,
    Machine,
    Record,
)
from pimviz.core.sim.engine.timers import make_ready, to_ps, wait_until
from pimviz.core.sim.engine.units import access, end, time_share, write_and_end
from pimviz.support.compiling import stage

# A fill or a copy within local memory. The other transfers each have a protocol of their own.
_IS_LOCAL = by_op(lambda row: row.written.elements == LEN)
_READS = by_op(lambda row: row.a.elements == LEN)


@stage
def run_transfer(machine: Machine, worker: Record) -> None:
    if worker.phase == BEGIN:
        _begin(machine, worker)
    elif worker.phase == SLEEPING:
        _after_sleep(machine, worker)
    elif machine.code[worker.row].op == Op.ST:
        _post(machine, worker, STORE, len(machine.cores), worker.step)
        _sleep(machine, worker)
    else:  # A `send` ends as soon as its data is with the port.
        _post(machine, worker, DATA, machine.slot_of[machine.code[worker.row].core], worker.step)
        end(machine, worker)


@stage
def _begin(machine: Machine, worker: Record) -> None:
    core, instruction, memory = machine.cores[worker.slot], machine.code[worker.row], machine.memories[worker.slot]
    op = instruction.op
    if _IS_LOCAL[op]:
        if _READS[op]:
            access(machine, worker, memory, READ, float(instruction.len))
        write_and_end(machine, worker, float(instruction.len))
    elif op == Op.ST:
        wait_until(machine, worker, access(machine, worker, memory, READ, float(instruction.size)), READING)
    elif op == Op.SYNC:
        _post(machine, worker, SIGNAL, machine.slot_of[instruction.core], worker.step)
        done = machine.run.now + machine.chip.period
        worker.step = add_step(machine, worker.event, TRANSFER, worker.step, done, NO_TIME)
        wait_until(machine, worker, done, DONE)
    elif op == Op.WAIT and core.counters[instruction.event_register] >= instruction.wait_value:
        core.counters[instruction.event_register] -= instruction.wait_value
        end(machine, worker)
    else:
        if op == Op.WAIT:
            core.awaited_counter, core.awaited_value = instruction.event_register, instruction.wait_value
        elif op == Op.LD:
            _post(machine, worker, LOAD, len(machine.cores), worker.step)
        elif op == Op.SEND:
            _post(machine, worker, OFFER, machine.slot_of[instruction.core], worker.step)
        else:
            core.listening_to = machine.slot_of[instruction.core]
            if machine.cores[core.listening_to].offered_to == core.slot:
                _accept(machine, core, worker.step)
        _sleep(machine, worker)


@stage
def _after_sleep(machine: Machine, worker: Record) -> None:
    core, instruction = machine.cores[worker.slot], machine.code[worker.row]
    op, size = instruction.op, float(instruction.size)
    note_time(machine, WOKEN, worker.event, machine.run.now)
    if op == Op.SEND:
        wait_until(machine, worker, access(machine, worker, machine.memories[worker.slot], READ, size), READING)
    elif op == Op.LD or op == Op.RECV:
        core.listening_to = NONE
        write_and_end(machine, worker, size)
    else:
        if op == Op.WAIT:
            core.counters[instruction.event_register] -= instruction.wait_value
        end(machine, worker)


@stage
def _sleep(machine: Machine, worker: Record) -> None:
    worker.phase = SLEEPING
    note_time(machine, SLEPT, worker.event, machine.run.now)


@stage
def _wake(machine: Machine, core: Record, step: int) -> None:
    machine.workers[core.first_worker + TRANSFER_UNIT].step = step
    make_ready(machine.run, machine.workers, core.first_worker + TRANSFER_UNIT)


@stage
def _pair(machine: Machine, event: int, core: Record) -> None:
    """Make partners of an event and the transfer that a core is running."""
    other = machine.workers[core.first_worker + TRANSFER_UNIT].event
    note_link(machine, PARTNER, event, other)
    note_link(machine, PARTNER, other, event)


@stage
def _accept(machine: Machine, receiver: Record, step: int) -> None:
    sender = machine.cores[receiver.listening_to]
    sender.offered_to = NONE
    _pair(machine, sender.offer_event, receiver)
    _post(machine, machine.workers[receiver.first_worker + TRANSFER_UNIT], ACCEPT, sender.slot, step)


@stage
def _post(machine: Machine, worker: Record, kind: int, target: int, step: int) -> None:
    """Put a message of the worker's instruction in the queue of its core's port. `step` is what led to it."""
    run, core, instruction = machine.run, machine.cores[worker.slot], machine.code[worker.row]
    number = run.free_message
    message = machine.messages[number]
    run.free_message = message.next
    run.free_messages -= 1
    message.kind, message.target, message.next = kind, target, NONE
    message.row, message.event, message.step, message.posted = worker.row, worker.event, step, run.now
    message.bytes = instruction.size if kind == DATA or kind == STORE else 1
    if core.first_message == NONE:
        core.first_message = number
    else:
        machine.messages[core.last_message].next = number
    core.last_message = number
    port = machine.workers[core.first_worker + PORT]
    if port.phase == IDLE:
        port.phase = TAKING
        make_ready(run, machine.workers, port.index)


@stage
def run_port(machine: Machine, port: Record) -> None:
    core = machine.cores[port.slot]
    if port.phase == FLYING:
        _deliver(machine, core, port)
        return
    if port.phase == ACCESSING:
        _wake(machine, core, port.step)
    if core.first_message == NONE:
        port.phase = IDLE
        return
    now, message = machine.run.now, machine.messages[core.first_message]
    port.time_share = time_share(machine, message.row)
    link = machine.network[core.slot, message.target]
    flits = np.ceil(message.bytes / machine.chip.bus_width)
    arrival = now + to_ps(np.floor(flits * link["ns"] * port.time_share))
    charge(machine, core, NETWORK, message.event, flits * link["pj"])
    previous = message.step if message.posted == now else port.step
    port.event = message.event
    port.step = add_step(machine, message.event, NETWORK, previous, arrival, now - message.posted)
    wait_until(machine, port, arrival, FLYING)


@stage
def _deliver(machine: Machine, core: Record, port: Record) -> None:
    run, number = machine.run, core.first_message
    message = machine.messages[number]
    instruction = machine.code[message.row]
    core.first_message = message.next
    resume, phase = run.now, TAKING
    if message.kind == LOAD or message.kind == STORE:
        direction = READ if message.kind == LOAD else WRITE
        resume = access(machine, port, machine.memories[message.target], direction, float(instruction.size))
        phase = ACCESSING
    elif message.kind == OFFER:
        core.offered_to, core.offer_event = message.target, message.event
        if machine.cores[message.target].listening_to == core.slot:
            _accept(machine, machine.cores[message.target], port.step)
        resume += PS_PER_NS
        port.step = add_step(machine, message.event, NETWORK, port.step, resume, NO_TIME)
    elif message.kind == SIGNAL:
        target, counter = machine.cores[message.target], instruction.event_register
        target.counters[counter] += 1
        if target.awaited_counter == counter and target.counters[counter] >= target.awaited_value:
            target.awaited_counter = NONE
            _pair(machine, message.event, target)
            _wake(machine, target, port.step)
    else:
        _wake(machine, machine.cores[message.target], port.step)
    message.next = run.free_message
    run.free_message = number
    run.free_messages += 1
    wait_until(machine, port, resume, phase)
