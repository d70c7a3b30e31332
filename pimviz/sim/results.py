"""Turning the engine's records, at the end of a run, into a `Trace`."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pimviz.isa import Chip, Program
from pimviz.isa.opcodes import OP_NAMES, UNIT_NAMES, UNIT_OF, Op, uses_field
from pimviz.isa.program import named
from pimviz.sim.deadlock import stuck_cores
from pimviz.sim.engine import state
from pimviz.sim.engine.state import CAUSES, PS_PER_NS, Machine
from pimviz.sim.trace import ENERGY_COLUMNS, EVENT_COLUMNS, GLOBAL_MEMORY, NONE, STEP_COLUMNS, Trace, empty_frame

_DYNAMIC = ("front end", "matrix", "vector", "local memory", "global memory", "network")
_STATIC = {
    "front end": ("inst_fetch_", "inst_decode_", "inst_decode_offset_", "reg_file_", "scalar_"),
    "vector": ("vector_alu_", "vector_reg_"),
    "transfer": ("transfer_",),
    "local memory": ("local_memory_config.",),
}


def build_trace(program: Program, chip: Chip, machine: Machine, status: int) -> Trace:
    loops, cores = bool(machine.chip.loops), machine.cores
    is_stuck = not loops and status != state.FINISHED
    length = float(machine.chip.end_time if loops or status == state.OUT_OF_TIME else machine.run.now) / PS_PER_NS
    energy = _energy(program, chip, machine, length)
    pj = float(energy["pj"].sum())
    rounds = cores.rounds[cores.length > 0]
    if status == state.OUT_OF_TIME:  # The engine writes a commit's time ahead of it.
        machine.times[state.COMMITTED, machine.times[state.COMMITTED] >= length] = np.nan
    return Trace(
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
        _steps=_steps(machine) if machine.run.recording else empty_frame(STEP_COLUMNS),
        _energy=energy,
    )


def _events(program: Program, machine: Machine) -> pd.DataFrame:
    """`Trace.events`. The columns that the engine wrote are not copied."""
    cores, count = machine.cores, len(machine.event_pj)
    counts = np.diff(cores.first_event, append=count)
    pcs = np.arange(count, dtype=np.int32)
    pcs -= np.repeat(cores.first_event.astype(np.int32), counts)
    rounds = np.zeros(count, np.int32)
    rows: slice | np.ndarray = slice(None)
    if machine.chip.loops:
        rounds, pcs = np.divmod(pcs, np.repeat(cores.length.astype(np.int32), counts))
        rows = pcs + np.repeat(cores.first_row, counts)

    code = program.code
    op = np.ascontiguousarray(code["op"])
    fixed = {"op": op, "unit": UNIT_OF[op]} | {name: np.full(len(op), NONE, np.int32) for name in ("group", "peer")}
    np.copyto(fixed["group"], code["group"], where=op == Op.MVMUL)
    transfers = np.flatnonzero(op >= Op.LD)
    transfer, kind = code[transfers], op[transfers]
    is_global = (kind == Op.LD) | (kind == Op.ST)
    fixed["peer"][transfers] = np.select([uses_field("core")[kind], is_global], [transfer["core"], GLOBAL_MEMORY], NONE)
    fixed["bytes"] = np.zeros(len(op), np.int32)
    fixed["bytes"][transfers] = transfer["size"] * uses_field("size")[kind] + transfer["len"] * uses_field("len")[kind]
    if program.lines is not None:
        fixed["line"] = program.lines.copy()

    columns: dict = {name: column[rows] for name, column in fixed.items()}
    columns |= {"core": np.repeat(program.core_ids, counts), "pc": pcs, "round": rounds, "energy_pj": machine.event_pj}
    columns |= dict(zip(state.TIMES, machine.times, strict=True)) | dict(zip(state.LINKS, machine.links, strict=True))
    woken = np.flatnonzero((columns["op"] == Op.WAIT) & (columns["partner"] != NONE))
    columns["peer"][woken] = columns["core"][columns["partner"][woken]]
    for name, names in (("op", OP_NAMES), ("unit", UNIT_NAMES), ("cause", CAUSES[: state.UNIT_BUSY + 1])):
        columns[name] = named(columns[name], names)
    return pd.DataFrame({name: columns[name] for name in [*EVENT_COLUMNS, "line"] if name in columns}, copy=False)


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
