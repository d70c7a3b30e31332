"""Turning the engine's records, at the end of a run, into a `Trace`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pimviz.core import causes
from pimviz.core.causes import CAUSES
from pimviz.core.isa import Chip, Program, code_of
from pimviz.core.isa.opcodes import OP_NAMES, UNIT_NAMES, UNIT_OF, Op, Unit, uses_field
from pimviz.core.isa.program import named
from pimviz.core.sim.deadlock import stuck_cores
from pimviz.core.sim.engine import state
from pimviz.core.sim.engine.state import PS_PER_NS, Machine
from pimviz.core.trace.run import (
    ENERGY_COLUMNS,
    EVENT_COLUMNS,
    GLOBAL_MEMORY,
    NONE,
    STEP_COLUMNS,
    empty_frame,
    recorded_run,
)
from pimviz.core.trace.trace import Trace, as_trace

_DYNAMIC = ("front end", "matrix", "vector", "local memory", "global memory", "network")
_STATIC = {
    "front end": ("inst_fetch_", "inst_decode_", "inst_decode_offset_", "reg_file_", "scalar_"),
    "vector": ("vector_alu_", "vector_reg_"),
    "transfer": ("transfer_",),
    "local memory": ("local_memory_config.",),
}

_FROM_PROGRAM = dict.fromkeys(("core", "pc", "round", "group", "peer", "bytes"), "i4") | {"op": "i1", "unit": "i1"}
# By op.
_NAMES_A_CORE = uses_field("core")
_PEER_OTHERWISE = np.where(np.isin(np.arange(len(Op)), [Op.LD, Op.ST]), GLOBAL_MEMORY, NONE).astype(np.int32)
_MOVES_SIZE, _MOVES_LEN = (uses_field(name) & (UNIT_OF == Unit.TRANSFER) for name in ("size", "len"))


def build_trace(program: Program, chip: Chip, machine: Machine, status: int) -> Trace:
    loops, cores = bool(machine.chip.loops), machine.cores
    is_stuck = not loops and status != state.FINISHED
    length = float(machine.chip.end_time if loops or status == state.OUT_OF_TIME else machine.run.now) / PS_PER_NS
    energy = _energy(program, chip, machine, length)
    pj = float(energy["pj"].sum())
    rounds = cores.rounds[cores.length > 0]
    if status == state.OUT_OF_TIME:  # The engine writes a commit's time ahead of it.
        machine.times[state.COMMITTED, machine.times[state.COMMITTED] >= length] = np.nan
    run = recorded_run(
        latency_ns=None if is_stuck else length,
        energy_pj=None if is_stuck else pj,
        power_mw=pj / length if length and not is_stuck else None,
        outputs=int(rounds.min() if len(rounds) else 0) if loops else int(not is_stuck),
        length_ns=length,
        events=_events(program, machine) if machine.run.recording else empty_frame(EVENT_COLUMNS),
        cores=_cores(program, machine),
        stuck=stuck_cores(program, machine, status),
        mode="throughput" if loops else "latency",
        name="" if program.path is None else program.path.name,
        program=program,
        chip=chip,
        steps=_steps(machine) if machine.run.recording else empty_frame(STEP_COLUMNS),
        energy=energy,
    )
    return as_trace(run)


def _events(program: Program, machine: Machine) -> pd.DataFrame:
    """`Trace.events`. The columns that the engine wrote are not copied."""
    columns: dict[str, Any] = {name: np.zeros(len(machine.event_pj), kind) for name, kind in _FROM_PROGRAM.items()}
    if code_of(program).lines is not None:
        columns["line"] = np.empty(len(machine.event_pj), np.int32)
    edges = [*machine.cores.first_event.tolist(), len(machine.event_pj)]
    # Core by core, so that no temporary array is as long as the run.
    for core, first, last in zip(program.core_ids.tolist(), edges, edges[1:], strict=False):
        if last > first:
            _fill_rounds({name: column[first:last] for name, column in columns.items()}, _of_core(program, core))

    columns |= {"energy_pj": machine.event_pj}
    columns |= dict(zip(state.TIMES, machine.times, strict=True)) | dict(zip(state.LINKS, machine.links, strict=True))
    waits = np.flatnonzero(columns["op"] == Op.WAIT.value)
    woken = waits[columns["partner"][waits] != NONE]
    columns["peer"][woken] = columns["core"][columns["partner"][woken]]
    for name, names in (("op", OP_NAMES), ("unit", UNIT_NAMES), ("cause", CAUSES[: causes.UNIT_BUSY + 1])):
        columns[name] = named(columns[name], names)
    return pd.DataFrame({name: columns[name] for name in [*EVENT_COLUMNS, "line"] if name in columns}, copy=False)


def _of_core(program: Program, core: int) -> dict[str, np.ndarray]:
    """The columns of one round of a core that the program alone decides."""
    rows = code_of(program).rows(core)
    code = code_of(program).records[rows]
    op = code["op"].astype(np.intp)
    return {
        "core": np.full(len(op), core, np.int32),
        "pc": np.arange(len(op), dtype=np.int32),
        "op": op,
        "unit": UNIT_OF[op],
        "group": np.where(op == Op.MVMUL.value, code["group"], NONE),
        "peer": np.where(_NAMES_A_CORE[op], code["core"], _PEER_OTHERWISE[op]),
        "bytes": code["size"] * _MOVES_SIZE[op] + code["len"] * _MOVES_LEN[op],
    } | ({} if code_of(program).lines is None else {"line": code_of(program).lines[rows]})


def _fill_rounds(columns: dict[str, np.ndarray], one_round: dict[str, np.ndarray]) -> None:
    """Fill a core's events with its round, again and again. The last may be a part of one."""
    count, length = len(columns["pc"]), len(one_round["pc"])
    whole = count - count % length
    if count > length:  # Zeros that are never written take no memory.
        columns["round"][:] = np.arange(count, dtype=np.int32) // length
    for name, values in one_round.items():
        columns[name][:whole].reshape(-1, length)[:] = values
        columns[name][whole:] = values[: count - whole]


def _steps(machine: Machine) -> pd.DataFrame:
    steps = machine.steps[: machine.run.step_count]
    columns = {name: steps[name] for name in STEP_COLUMNS}
    return pd.DataFrame(columns | {"cause": named(steps["cause"], CAUSES)}, copy=False)


def _cores(program: Program, machine: Machine) -> pd.DataFrame:
    cores, loops = machine.cores, bool(machine.chip.loops)
    return pd.DataFrame(
        {
            "core": program.core_ids,
            "finish_ns": np.where((cores.finish_time == NONE) | loops, np.nan, cores.finish_time / PS_PER_NS),
            "rounds": pd.array(cores.rounds if loops else [None] * len(cores), "Int64"),
            "instructions": pd.array(cores.length, "Int64"),
            "fetched": pd.array(cores.fetched, "Int64"),
            "last_fetch_ns": np.where(cores.last_fetch_time == NONE, np.nan, cores.last_fetch_time / PS_PER_NS),
        }
    )


def _energy(program: Program, chip: Chip, machine: Machine, length_ns: float) -> pd.DataFrame:
    """Each core's energy by component. What global memory spends on an access goes to the core that asked."""
    static = {name: sum(chip[f"core_config.{part}static_power"] for part in parts) for name, parts in _STATIC.items()}
    rows = []
    for core, pj in zip(program.core_ids.tolist(), machine.cores.pj.tolist(), strict=True):
        rows += [(core, name, "dynamic", pj[CAUSES.index(name)]) for name in _DYNAMIC]
        rows += [(core, name, "static", power * length_ns) for name, power in static.items()]
    rows.append((GLOBAL_MEMORY, "global memory", "static", chip["global_memory_config.static_power"] * length_ns))
    if not (spent := [row for row in rows if row[-1]]):
        return empty_frame(ENERGY_COLUMNS)
    columns = zip(ENERGY_COLUMNS.items(), zip(*spent, strict=True), strict=True)
    return pd.DataFrame({name: pd.Series(column, dtype=kind) for (name, kind), column in columns})
