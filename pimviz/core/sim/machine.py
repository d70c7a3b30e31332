"""Setting up the engine's records from a program and a chip."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pimviz.core import run_terms
from pimviz.core.isa import Chip, Program, code_of
from pimviz.core.isa.chip import network_matrices
from pimviz.core.isa.opcodes import MAX_CORES
from pimviz.core.sim.engine import state
from pimviz.core.sim.engine.loop import MESSAGES_PER_INSTANT
from pimviz.core.sim.engine.state import LONGEST_PS, NEVER, NONE, PS_PER_NS, Machine
from pimviz.core.sim.speedup import Speedup
from pimviz.support.errors import PimvizError

MAX_IN_FLIGHT = 1 << 23
"""The most entries that the reorder buffers of all cores may have between them."""
MAX_MESSAGES = 1 << 22
"""The most messages that may be queued at the ports at once."""

_NS_PER_MS = 1e6
_MATRIX = "core_config.matrix_config."
_UNSET_IN_A_CORE = (
    "finish_time last_fetch_time decode_row decode_event matrix_entry stalled_since hold_event front_step"
    " listening_to offered_to awaited_counter first_message executed_row first_open"
)


def new_machine(
    program: Program, chip: Chip, events: np.ndarray | None = None, steps: int = 0, speedup: Speedup | None = None
) -> Machine:
    """A chip at time 0. To record the run, give each core's number of `events`, and a bound on the `steps`."""
    settings = _settings(chip)
    settings.faster_share = 1 if speedup is None else 1 / speedup.factor
    cores = _cores(program, settings, events)
    workers = _workers(program, cores)
    slots = len(cores)
    slot_of = np.zeros(MAX_CORES, np.int64)
    slot_of[program.core_ids] = np.arange(slots)
    network = np.zeros((slots, slots + 1), state.FLIT_COST)
    network["ns"], network["pj"] = network_matrices(chip, program.core_ids)

    run = _records(1, state.RUN)[0]
    run.unfinished = run.active_count = np.count_nonzero(cores.length)
    run.first_ready = run.first_deferred = NONE
    run.recording = events is not None
    timers = _records(2 * (len(workers) + 1), state.TIMER)
    timers[1].time = run.next_tick = settings.period
    run.timer_count = 1

    count = 0 if events is None else int(events.sum())
    links = np.full((len(state.LINKS), count), NONE, np.int32)
    links[state.CAUSE] = run_terms.FRONT_END
    machine = Machine(
        chip=settings,
        run=run,
        code=code_of(program).for_kernels(),
        is_faster=np.zeros(len(program), np.bool_) if speedup is None else speedup.rows(program),
        slot_of=slot_of,
        cores=cores,
        active=np.argsort(cores.length == 0, kind="stable"),
        entries=_records(cores.ring_size.sum(), state.ENTRY),
        workers=workers,
        memories=_memories(chip, slots),
        messages=_records(0, state.MESSAGE),
        network=network,
        timers=timers,
        times=np.full((len(state.TIMES), count), np.nan),
        links=links,
        event_pj=np.zeros(count),
        steps=np.empty(steps, state.STEP),
    )
    if events is not None:
        machine.event_pj[cores.first_event[cores.length > 0]] = cores.pj[cores.length > 0, run_terms.FRONT_END]
    return with_more_messages(machine)


def with_more_messages(machine: Machine) -> Machine:
    """The machine with room for more queued messages: a core may post signals faster than its port sends them."""
    old, run = machine.messages, machine.run
    if len(old) >= MAX_MESSAGES:
        raise PimvizError(f"more than {MAX_MESSAGES:,} signals queue at the ports: `sync` outruns the network")
    added = max(len(old), 4 * MESSAGES_PER_INSTANT * len(machine.cores))
    messages = _records(len(old) + added, state.MESSAGE)
    messages[: len(old)] = old
    messages.next[len(old) :] = [*range(len(old) + 1, len(messages)), run.free_message]
    run.free_message = len(old)
    run.free_messages += added
    return machine._replace(messages=messages)


def _records(shape: Any, kind: np.dtype) -> Any:
    return np.zeros(shape, kind).view(np.recarray)


def _picoseconds(chip: Chip, key: str, ns_each: float) -> int:
    ps = math.floor(min(chip[key] * ns_each * PS_PER_NS + 0.5, LONGEST_PS))
    if ps < 1:
        raise PimvizError("is shorter than a picosecond, the smallest step of time", chip.path, place=key)
    return ps


def _settings(chip: Chip) -> state.Record:
    settings = _records(1, state.CHIP)[0]
    settings.period = _picoseconds(chip, "core_config.period", 1)
    settings.rob_size = chip["core_config.rob_size"]
    settings.loops = chip["sim_config.sim_mode"] == 0
    limit = "sim_config.sim_time" if settings.loops else "sim_config.latency_timeout_ms"
    settings.end_time = _picoseconds(chip, limit, _NS_PER_MS)
    if settings.loops and settings.end_time == LONGEST_PS:
        raise PimvizError(f"is more than the limit of {LONGEST_PS // 10**9:,} ms", chip.path, place=limit)
    settings.bus_width = chip["network_config.bus_width"]

    def core(key: str) -> Any:
        return chip[f"core_config.{key}"]

    settings.vector_width, settings.vector_pass_ns = core("vector_width"), core("vector_latency_cycle")
    alu, read, write = (core(f"vector_{part}_dynamic_energy") for part in ("alu", "reg_read", "reg_write"))
    settings.vector_pass_pj = alu + 2 * read + write
    front_end = {
        "fetch_pj": core("inst_fetch_dynamic_power"),
        "decode_pj": core("inst_decode_dynamic_power") + core("inst_decode_offset_dynamic_power"),
        "scalar_pj": core("scalar_dynamic_power"),
        "read_pj": core("reg_file_read_dynamic_power"),
        "write_pj": core("reg_file_write_dynamic_power"),
    }
    for name, power in front_end.items():
        settings[name] = power * core("period")
    settings.has_front_end_energy = any(front_end.values())
    _set_matrix(settings, {key.removeprefix(_MATRIX): chip[key] for key in chip if key.startswith(_MATRIX)})
    return settings


def _set_matrix(settings: state.Record, matrix: dict[str, Any]) -> None:
    (rows, columns), period = matrix["xbar_size"], matrix["period"]
    parts = ("dac", "sample_hold", "adc", "shift_adder", "output_buffer")
    dac, hold, adc, adder, output = (matrix[f"{part}_latency_cycle"] for part in parts)
    pj = {part: period * matrix[f"{part}_dynamic_power"] * matrix[f"{part}_latency_cycle"] for part in parts}
    scans = columns // matrix["adc_count"]  # pimsim-nn rounds this down, and the number of steps too.
    settings.xbar_rows, settings.xbar_bits = rows, columns * matrix["cell_precision"]
    settings.matrix_period, settings.pipelined = period, matrix["pipeline_mode"]
    settings.dac_resolution, settings.dac_steps = matrix["dac_resolution"], rows // matrix["dac_count"]
    settings.front_cycles = dac + math.ceil(min(matrix["xbar_latency"] / period, 1e100)) + hold
    settings.back_cycles = adc + adder + output + (scans - 1) * max(adc, adder + output)
    settings.matrix_step_pj = (
        pj["dac"] * matrix["dac_count"]
        + matrix["xbar_read_power"] * matrix["xbar_latency"]
        + pj["sample_hold"] * columns
        + scans * (pj["adc"] * matrix["adc_count"] + pj["shift_adder"] + pj["output_buffer"])
    )


def _firsts(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) - counts


def _cores(program: Program, settings: state.Record, events: np.ndarray | None) -> Any:
    cores = _records(len(program.core_ids), state.CORE)
    for name in _UNSET_IN_A_CORE.split():
        cores[name] = NONE
    cores.slot = np.arange(len(cores))
    cores.first_row, cores.length = code_of(program).starts[:-1], np.diff(code_of(program).starts)
    cores.first_event = 0 if events is None else _firsts(events)
    cores.first_worker = 1 + _firsts(state.FIRST_GROUP + np.diff(code_of(program).group_starts))
    cores.is_active = cores.length > 0
    cores.finish_time[cores.length == 0] = 0
    cores.rounds = cores.length == 1
    cores.last_release = -NEVER
    cores.pj[:, run_terms.FRONT_END] = settings.read_pj + settings.write_pj + settings.fetch_pj * (cores.length > 0)

    most = settings.end_time // settings.period * (cores.length > 0) if settings.loops else cores.length
    in_flight = np.minimum(settings.rob_size, most)
    if in_flight.sum() > MAX_IN_FLIGHT:
        cause = f"`rob_size` lets {in_flight.sum():,} instructions be in flight; the limit is {MAX_IN_FLIGHT:,}"
        raise PimvizError(cause, program.path)
    cores.ring_size = in_flight + 1
    cores.first_entry = cores.oldest = cores.dispatch_entry = _firsts(cores.ring_size)
    return cores


def _workers(program: Program, cores: Any) -> Any:
    counts = state.FIRST_GROUP + np.diff(code_of(program).group_starts)
    workers = _records(1 + counts.sum(), state.WORKER)
    workers.index = np.arange(len(workers))
    workers.slot[1:] = np.repeat(cores.slot, counts)
    workers.kind[1:] = workers.index[1:] - np.repeat(cores.first_worker, counts)
    workers.phase = state.IDLE
    workers.step = NONE
    workers.crossbars[workers.kind >= state.FIRST_GROUP] = code_of(program).group_crossbars
    return workers


def _memories(chip: Chip, slots: int) -> Any:
    memories = _records(slots + 1, state.MEMORY)
    memories.step = NONE
    keys = {
        "width": "data_width",
        "period": "period",
        "read_cycles": "read_latency_cycle",
        "write_cycles": "write_latency_cycle",
        "read_pj": "read_dynamic_energy",
        "write_pj": "write_dynamic_energy",
    }
    for name, key in keys.items():
        memories[name][:slots] = chip[f"core_config.local_memory_config.{key}"]
        memories[name][slots] = chip[f"global_memory_config.{key}"]
    memories.cause = [*[run_terms.LOCAL] * slots, run_terms.GLOBAL]
    return memories
