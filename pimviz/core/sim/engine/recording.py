"""Writing down a run: each event's times and energy, and the graph of what had to wait for what."""

from __future__ import annotations

from pimviz.core.sim.engine.state import NONE, PS_PER_NS, Machine, Record
from pimviz.support.compiling import stage


@stage
def note_time(machine: Machine, column: int, event: int, time: int) -> None:
    if machine.run.recording:
        machine.times[column, event] = time / PS_PER_NS


@stage
def note_link(machine: Machine, column: int, event: int, value: int) -> None:
    if machine.run.recording:
        machine.links[column, event] = value


@stage
def charge(machine: Machine, core: Record, component: int, event: int, pj: float) -> None:
    core.pj[component] += pj
    if machine.run.recording and event != NONE:
        machine.event_pj[event] += pj


@stage
def add_step(machine: Machine, event: int, cause: int, previous: int, end: int, queued: int) -> int:
    """A step that begins as `previous` ends, having been ready for `queued` ps by then. Returns its number.

    For the step that ends a stall, `queued` is the length of the whole stall.
    """
    number = machine.run.step_count
    if number == len(machine.steps):
        return NONE
    machine.run.step_count += 1
    step = machine.steps[number]
    step["event"] = event
    step["cause"] = cause
    step["previous"] = previous
    step["end_ns"] = end / PS_PER_NS
    step["queued_ns"] = queued / PS_PER_NS
    return number
