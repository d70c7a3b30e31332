"""The records that hold a simulated chip, and the constants that name their values.

Times are whole picoseconds. A *row* is a place in the program's code, an *event* is one execution of it, and a
*step* is a node of the graph of causes.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pimviz.core.isa.opcodes import EVENT_COUNTERS, REGISTERS
from pimviz.core.run_terms import CAUSES
from pimviz.support.compiling import stage  # noqa: F401

Record = Any


def _record(ints: str, floats: str = "", **arrays: tuple[str, int]) -> np.dtype:
    fields = [(name, "i8") for name in ints.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype([*fields, *((name, kind, (length,)) for name, (kind, length) in arrays.items())])


NONE = -1
NO_TIME = 0
NEVER = 1 << 61
LONGEST_PS = 1 << 60
PS_PER_NS = 1000

TIMES = ("decode_ns", "dispatch_ns", "start_ns", "end_ns", "commit_ns", "wait_start_ns", "wait_end_ns")
DECODED, DISPATCHED, STARTED, ENDED, COMMITTED, SLEPT, WOKEN = range(7)
LINKS = ("partner", "cause", "cause_event", "step")
PARTNER, CAUSE, CAUSE_EVENT, LAST_STEP = range(4)

VECTOR_UNIT, TRANSFER_UNIT, PORT, FIRST_GROUP = range(4)
"""A core's workers, counted from its `first_worker`. Worker 0 of the chip is the clock."""
CLOCK = 0

BEGIN, SLEEPING, READING, WRITING, DONE, IDLE, TAKING, FLYING, ACCESSING = range(9)
"""Where a worker is paused. The last four are a port's."""

READ, WRITE = range(2)

OFFER, ACCEPT, DATA, SIGNAL, LOAD, STORE = range(6)

RUNNING, FINISHED, STUCK, OUT_OF_TIME, OUT_OF_MESSAGES = range(5)

CHIP = _record(
    "period rob_size loops end_time has_front_end_energy pipelined dac_resolution dac_steps",
    "vector_width vector_pass_ns vector_pass_pj bus_width xbar_rows xbar_bits matrix_period front_cycles back_cycles"
    " matrix_step_pj fetch_pj decode_pj scalar_pj read_pj write_pj faster_share",
)
RUN = _record(
    "now next_tick edge_is_due unfinished timer_count active_count first_ready last_ready first_deferred last_deferred"
    " free_message free_messages step_count fetched work recording"
)
CORE = _record(
    # The program, and the place in it. `fetched` counts over all rounds.
    "slot first_row length pc fetched rounds first_event first_worker finish_time last_fetch_time"
    # The pipeline. The dispatch slot is the entry just past the reorder buffer's newest.
    " decode_row decode_event has_dispatch dispatch_entry first_entry ring_size oldest in_flight first_open ibiw obiw"
    " matrix_entry matrix_time matrix_step last_release release_step is_active awake_until last_edge"
    # The present stall, and the step that the front end has run on from since the last.
    " stalled_since hold hold_step hold_event front_step front_time"
    # Transfers, and the port's queue.
    " listening_to offered_to offer_event awaited_counter awaited_value first_message last_message"
    # What the front end's wires last carried.
    " write_register write_value write_changed rd rs1 rs2 is_wide"
    " executed_row executed_rs1 executed_rs2 executed_pair",
    registers=("i8", REGISTERS + 1),  # The last is always 0: it completes the pair of r31.
    counters=("i8", EVENT_COUNTERS),
    selected=("i8", 5),
    pj=("f8", len(CAUSES)),
)
ENTRY = _record(
    "row event worker ibiw ib ob commit_time commit_step next_open",
    "a_low a_high b_low b_high write_low write_high",
)
WORKER = _record("index slot kind phase next entry row event step idle_time", "crossbars time_share")
MEMORY = _record("cause free_time step", "width period read_cycles write_cycles read_pj write_pj")
MESSAGE = _record("kind target row event step posted next", "bytes")
FLIT_COST = _record("", "ns pj")
TIMER = _record("time worker")
STEP = np.dtype([("end_ns", "f8"), ("queued_ns", "f8"), ("event", "i4"), ("previous", "i4"), ("cause", "i1")])


class Machine(NamedTuple):
    """A chip in the middle of a run. Cores are counted by slot, and global memory comes after the last of them."""

    chip: Record
    run: Record
    code: Any
    is_faster: Any
    slot_of: Any
    cores: Any
    active: Any
    entries: Any
    workers: Any
    memories: Any
    messages: Any
    network: Any
    timers: Any
    times: Any
    links: Any
    event_pj: Any
    steps: Any
