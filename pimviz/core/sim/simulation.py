"""`simulate`: running the engine in slices, within limits."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pimviz.core.isa import Chip, Program, as_chip, as_program, code_of
from pimviz.core.isa.detect import files_of_kind, is_folder, only_file
from pimviz.core.isa.fit import check_fit
from pimviz.core.isa.opcodes import IS_DISPATCHED
from pimviz.core.run_terms import MAX_EVENTS
from pimviz.core.sim.engine import state
from pimviz.core.sim.engine.loop import advance
from pimviz.core.sim.engine.state import Machine
from pimviz.core.sim.machine import new_machine, with_more_messages
from pimviz.core.sim.speedup import Speedup
from pimviz.core.sim.totals import Totals, totals_of
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.progress import progress

if TYPE_CHECKING:
    from pimviz.core.trace import Trace

MAX_DISPATCHED = 6_000_000
"""The most events of a run that may be other than scalars."""
MAX_SIMULATED = 2_000_000_000
"""The most instructions that a run in throughput mode may execute."""

SIMULATING = "Simulating"
"""The label of a run's progress."""

_SLICE_WORK = 1 << 21  # About a twentieth of a second, after which Python sees Ctrl-C.
_ENOUGH_TO_PROJECT = 2_000_000
# The steps of an instruction that enters the reorder buffer: two stalls, the front end, four of its own (for a `send`:
# the offer, the port's pause, the read, the data), and the commit.
_MOST_STEPS = 8


def simulate(program: Program | StrPath, chip: Chip | StrPath | None = None, *, events: bool = True) -> Trace:
    """Run the program on the chip, with pimsim-nn's model of time and energy.

    With no chip, the one in the program's folder is used if a folder is named, or else a default one in latency mode.
    A program that hangs returns at once: see `Trace.stuck`.
    `events=False` keeps only the totals, the cores and the energy, in memory that does not grow with the run.
    """
    return simulate_both(program, chip, events)[0]


def simulate_both(program: Program | StrPath, chip: Chip | StrPath | None, events: bool) -> tuple[Trace, Totals]:
    """`simulate`, with the totals also as plain records."""
    # These bring pandas, which `simulate_totals` does without: it would be a third of the time of `pimviz simulate`.
    from pimviz.core.model.programs import with_layers
    from pimviz.core.sim.results import build_trace

    code, chip = read_inputs(program, chip)
    if code is not program:
        with_layers(code)
    check_fit(chip, code)
    machine, status = _record(code, chip) if events else _run(new_machine(code, chip), code)
    totals = totals_of(code, chip, machine, status)
    return build_trace(code, chip, machine, totals), totals


def simulate_totals(program: Program, chip: Chip, speedup: Speedup | None = None) -> Totals:
    """The totals of a run that keeps no events. With a `speedup`, the program must be known to fit the chip."""
    if speedup is None:
        check_fit(chip, program)
    return totals_of(program, chip, *_run(new_machine(program, chip, speedup=speedup), program))


def _record(program: Program, chip: Chip) -> tuple[Machine, int]:
    counts, shown = np.diff(code_of(program).starts), (0, 100)
    if chip["sim_config.sim_mode"] == 0:
        # How often each core loops is known only afterwards, and a run that records nothing is cheap.
        trial, _ = _run(new_machine(program, chip), program, (0, 40), MAX_EVENTS)
        counts, shown = np.maximum(counts, trial.cores.fetched), (40, 100)
    dispatched = _dispatched(program, counts)
    if counts.sum() > MAX_EVENTS or dispatched > MAX_DISPATCHED:
        raise _too_many_events(program)
    machine, status = _run(new_machine(program, chip, counts, _MOST_STEPS * dispatched), program, shown)
    if status == state.OUT_OF_TIME:
        commits = machine.times[state.COMMITTED]  # The engine writes a commit's time ahead of it.
        commits[commits >= machine.chip.end_time / state.PS_PER_NS] = np.nan
    return machine, status


def read_inputs(program: Program | StrPath, chip: Chip | StrPath | None) -> tuple[Program, Chip]:
    """What `simulate` runs, given these arguments."""
    code = as_program(program)
    if chip is None and not isinstance(program, Program) and is_folder(program):
        chip = only_file(Path(program), "chip") if files_of_kind(Path(program), "chip") else None
    return code, as_chip(chip, code)


def _dispatched(program: Program, counts: np.ndarray) -> int:
    """At most how many of these events, by core, enter a reorder buffer."""
    enters, starts = IS_DISPATCHED[code_of(program).records["op"]], code_of(program).starts
    return sum(
        int(np.count_nonzero(enters[first:last]) * -(-count // (last - first)))
        for first, last, count in zip(starts[:-1], starts[1:], counts, strict=True)
        if count
    )


def _too_many_events(program: Program) -> PimvizError:
    advice = "leave them out with events=False, or in throughput mode shorten `sim_time`"
    limit = f"{MAX_EVENTS:,} events, or {MAX_DISPATCHED:,} that are not scalars"
    return PimvizError(f"the run has more than the limit of {limit}; {advice}", program.path)


def _run(
    machine: Machine, program: Program, shown: tuple[int, int] = (0, 100), most_events: float = np.inf
) -> tuple[Machine, int]:
    """The machine at the end of its run, and how that ended. Its progress is `shown` between two percentages."""
    run, settings = machine.run, machine.chip
    with progress(SIMULATING, 100, "%") as report:
        while (status := advance(machine, _SLICE_WORK)) in (state.RUNNING, state.OUT_OF_MESSAGES):
            if status == state.OUT_OF_MESSAGES:
                machine = with_more_messages(machine)
            done = run.now / settings.end_time if settings.loops else run.fetched / len(program)
            if run.fetched > most_events:
                raise _too_many_events(program)
            if settings.loops and run.fetched > max(len(program) + _ENOUGH_TO_PROJECT, done * MAX_SIMULATED):
                cause = f"the run would execute more than the limit of {MAX_SIMULATED:,} instructions"
                raise PimvizError(f"{cause}; shorten `sim_time`", program.path)
            report(round(shown[0] + done * (shown[1] - shown[0])))
    return machine, status
