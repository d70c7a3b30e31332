"""What a run came to, as plain records. The command line and sweeps need no more, and so do not wait for pandas."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pimviz.core.isa import Chip, Program, code_of
from pimviz.core.run_terms import CAUSES, GLOBAL_MEMORY
from pimviz.core.sim.deadlock import Stuck, stuck_cores
from pimviz.core.sim.engine import state
from pimviz.core.sim.engine.state import NONE, PS_PER_NS, Machine

_DYNAMIC = ("front end", "matrix", "vector", "local memory", "global memory", "network")
_STATIC = {
    "front end": ("inst_fetch_", "inst_decode_", "inst_decode_offset_", "reg_file_", "scalar_"),
    "vector": ("vector_alu_", "vector_reg_"),
    "transfer": ("transfer_",),
    "local memory": ("local_memory_config.",),
}


class CoreTotals(NamedTuple):
    """A row of `Trace.cores`. A time that never came is NaN, and `rounds` is `None` in latency mode."""

    core: int
    finish_ns: float
    rounds: int | None
    instructions: int
    fetched: int
    last_fetch_ns: float


class Energy(NamedTuple):
    """A row of `energy`."""

    core: int
    component: str
    kind: str
    pj: float


class Totals(NamedTuple):
    """The fields of a `Trace` of the same names."""

    mode: str
    length_ns: float
    latency_ns: float | None
    energy_pj: float | None
    power_mw: float | None
    outputs: int
    cores: list[CoreTotals]
    energy: list[Energy]
    halted: list[Stuck]


def totals_of(program: Program, chip: Chip, machine: Machine, status: int) -> Totals:
    """From the machine at the end of its run, and how that ended."""
    loops = bool(machine.chip.loops)
    # A run in throughput mode lasts its `sim_time` and has totals, even if its cores have stopped.
    has_totals = loops or status == state.FINISHED
    length = float(machine.chip.end_time if loops or status == state.OUT_OF_TIME else machine.run.now) / PS_PER_NS
    energy, cores = _energy(program, chip, machine, length), _cores(program, machine)
    pj = float(np.sum([row.pj for row in energy]))
    return Totals(
        mode="throughput" if loops else "latency",
        length_ns=length,
        latency_ns=length if has_totals else None,
        energy_pj=pj if has_totals else None,
        power_mw=pj / length if length and has_totals else None,
        outputs=min((core.rounds or 0 for core in cores if core.instructions), default=0) if loops else int(has_totals),
        cores=cores,
        energy=energy,
        halted=stuck_cores(code_of(program), machine, status),
    )


def _cores(program: Program, machine: Machine) -> list[CoreTotals]:
    def ns(ps: int) -> float:
        return math.nan if ps == NONE else ps / PS_PER_NS

    loops = bool(machine.chip.loops)
    rows = machine.cores[["finish_time", "rounds", "length", "fetched", "last_fetch_time"]].tolist()
    return [
        CoreTotals(core, ns(NONE if loops else finish), rounds if loops else None, length, fetched, ns(last_fetch))
        for core, (finish, rounds, length, fetched, last_fetch) in zip(program.core_ids.tolist(), rows, strict=True)
    ]


def _energy(program: Program, chip: Chip, machine: Machine, length_ns: float) -> list[Energy]:
    """Each core's energy by component. What global memory spends on an access goes to the core that asked."""
    static = {name: sum(chip[f"core_config.{part}static_power"] for part in parts) for name, parts in _STATIC.items()}
    rows = []
    for core, pj in zip(program.core_ids.tolist(), machine.cores.pj.tolist(), strict=True):
        rows += [Energy(core, name, "dynamic", pj[CAUSES.index(name)]) for name in _DYNAMIC]
        rows += [Energy(core, name, "static", power * length_ns) for name, power in static.items()]
    rows.append(Energy(GLOBAL_MEMORY, "global memory", "static", chip["global_memory_config.static_power"] * length_ns))
    return [row for row in rows if row.pj]
