"""Turning the engine's records, at the end of a run, into a `Trace`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core import run_terms
from pimviz.core.isa import Chip, Program, code_of
from pimviz.core.isa.opcodes import OP_NAMES, UNIT_NAMES, UNIT_OF, Op, Unit, uses_field
from pimviz.core.isa.program import named
from pimviz.core.run_terms import CAUSES, GLOBAL_MEMORY
from pimviz.core.sim.engine import state
from pimviz.core.sim.engine.state import Machine
from pimviz.core.sim.totals import Totals
from pimviz.core.trace.run import (
    CORE_COLUMNS,
    ENERGY_COLUMNS,
    EVENT_COLUMNS,
    NONE,
    STEP_COLUMNS,
    STUCK_COLUMNS,
    empty_frame,
    recorded_run,
)
from pimviz.core.trace.trace import Trace, as_trace

_FROM_PROGRAM = dict.fromkeys(("core", "pc", "round", "group", "peer", "bytes"), "i4") | {"op": "i1", "unit": "i1"}
# By op.
_NAMES_A_CORE = uses_field("core")
_PEER_OTHERWISE = np.where(np.isin(np.arange(len(Op)), [Op.LD, Op.ST]), GLOBAL_MEMORY, NONE).astype(np.int32)
_MOVES_SIZE, _MOVES_LEN = (uses_field(name) & (UNIT_OF == Unit.TRANSFER) for name in ("size", "len"))


def build_trace(program: Program, chip: Chip, machine: Machine, totals: Totals) -> Trace:
    frames: dict[str, Any] = {
        "events": _events(program, machine) if machine.run.recording else empty_frame(EVENT_COLUMNS),
        "steps": _steps(machine) if machine.run.recording else empty_frame(STEP_COLUMNS),
        "cores": _frame(totals.cores, CORE_COLUMNS),
        "halted": _frame(totals.halted, STUCK_COLUMNS),
        "energy": _frame(totals.energy, ENERGY_COLUMNS),
    }
    name = "" if program.path is None else program.path.name
    return as_trace(recorded_run(**totals._asdict() | frames, name=name, program=program, chip=chip))


def _frame(rows: Sequence[tuple[Any, ...]], kinds: dict[str, str]) -> pd.DataFrame:
    if not rows:
        return empty_frame(kinds)
    columns = zip(kinds.items(), zip(*rows, strict=True), strict=True)
    return pd.DataFrame({name: pd.Series(column, dtype=kind) for (name, kind), column in columns})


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
    for name, names in (("op", OP_NAMES), ("unit", UNIT_NAMES), ("cause", CAUSES[: run_terms.UNIT_BUSY + 1])):
        columns[name] = named(columns[name], names)
    return pd.DataFrame({name: columns[name] for name in [*EVENT_COLUMNS, "line"] if name in columns}, copy=False)


def _of_core(program: Program, core: int) -> dict[str, np.ndarray]:
    """The columns of one round of a core that the program alone decides."""
    rows, lines = code_of(program).rows(core), code_of(program).lines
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
    } | ({} if lines is None else {"line": lines[rows]})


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
