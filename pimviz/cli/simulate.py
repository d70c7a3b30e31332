"""`pimviz simulate`, which takes pimsim-nn's arguments and prints what it prints."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from pimviz.cli.common import FOUND, JsonFlag, app
from pimviz.support.errors import PimvizError
from pimviz.support.progress import watching

if TYPE_CHECKING:
    from pimviz.core.isa import Chip, Program
    from pimviz.core.sim.totals import Totals

_MOST_EXPLAINED = 40


class _InstructionMode(StrEnum):
    AUTO = "auto"
    SINGLE = "single"
    DIRECTORY = "directory"


class _Switch(StrEnum):
    TRUE = "true"
    FALSE = "false"
    ONE = "1"
    ZERO = "0"


class _WithBareGui(TyperCommand):
    """`--gui` may come with or without a value, which typer has no way to declare."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, ["--gui=true" if argument == "--gui" else argument for argument in args])


@app.command("simulate", cls=_WithBareGui)
def simulate_command(
    program: Annotated[str, typer.Argument(help="A program file, plain or gzip, or a folder.")],
    chip: Annotated[
        str | None, typer.Argument(help="A chip file. Without one, the folder's or a default one is used.")
    ] = None,
    # An older pimsim-nn had to be told whether the program is one file. The path says as much.
    is_one_file: Annotated[_Switch | None, typer.Argument(help="Ignored; older scripts give it.")] = None,
    chip_file: Annotated[str | None, typer.Option("--chip", help="The chip file, as other commands take it.")] = None,
    instruction_mode: Annotated[
        _InstructionMode, typer.Option(help="Insist that the program is one file, or a folder.")
    ] = _InstructionMode.AUTO,
    gui: Annotated[
        _Switch, typer.Option(help="Print progress for every percent. --gui alone is true.")
    ] = _Switch.FALSE,
    as_json: JsonFlag = False,
    trace_file: Annotated[
        Path | None, typer.Option("--trace", help="Save the trace: .parquet, .csv, or .json for Perfetto.")
    ] = None,
) -> None:
    """Print a program's latency and energy, as pimsim-nn does. Exits with 1 if it hangs."""
    from pimviz.core.sim.pimsim_report import printing

    def say(*lines: str) -> None:
        if lines and not as_json:
            print(*lines, sep="\n", flush=True)

    if chip and chip_file:
        raise PimvizError("the chip is given twice: as an argument, and with --chip")
    chip = chip or chip_file
    say(*printing.LOADING)
    code, hardware = _read(program, chip, instruction_mode)
    if trace_file is not None:
        from pimviz.core.trace.formats import check_destination

        check_destination(trace_file, code, hardware)
    say(*printing.STARTING)
    began = time.perf_counter()
    prints_progress = hardware["sim_config.sim_mode"] == 0 and not as_json
    with _printed_progress(gui in (_Switch.TRUE, _Switch.ONE)) if prints_progress else nullcontext():
        run = _simulate(code, hardware, trace_file)
    seconds = time.perf_counter() - began

    say(*printing.milestones(run))
    if as_json:
        print(json.dumps(_summary(run, [*code.assumptions, *hardware.assumptions])))
    if run.latency_ns is not None:
        say(*printing.report(run, hardware, program, chip or str(hardware.path or "(the default chip)"), seconds))
    if run.halted:
        explained = [f"  {row.message}" for row in run.halted[:_MOST_EXPLAINED]]
        more = [f"  and {len(run.halted) - len(explained)} more; --json has all"] * (len(run.halted) > len(explained))
        print(printing.stuck_error(run, hardware), *explained, *more, sep="\n", file=sys.stderr)
        raise typer.Exit(FOUND)


def _simulate(program: Program, chip: Chip, trace_file: Path | None) -> Totals:
    from pimviz.core.sim.simulation import simulate_both, simulate_totals

    if trace_file is None:
        return simulate_totals(program, chip)
    from pimviz.core.model.programs import with_layers

    trace, totals = simulate_both(with_layers(program), chip, events=True)
    trace.save(trace_file)
    return totals


def _read(program: str, chip: str | None, mode: _InstructionMode) -> tuple[Program, Chip]:
    from pimviz.core.sim.simulation import read_inputs

    code, hardware = read_inputs(program, chip)
    is_folder = Path(program).is_dir()
    if mode == (_InstructionMode.SINGLE if is_folder else _InstructionMode.DIRECTORY):
        raise PimvizError(f"is a {'folder' if is_folder else 'file'}, but --instruction-mode is {mode}", program)
    for assumption in (*code.assumptions, *hardware.assumptions):
        print(f"assumed: {assumption}", file=sys.stderr)
    return code, hardware


@contextmanager
def _printed_progress(gui: bool) -> Iterator[None]:
    from pimviz.core.sim.pimsim_report.printing import progress_line
    from pimviz.core.sim.simulation import SIMULATING

    printed = 0

    def reach(label: str, share: float) -> None:
        nonlocal printed
        while label == SIMULATING and printed < round(100 * share):
            printed += 1
            if line := progress_line(printed, gui):
                print(line, flush=True)

    with watching(reach):
        yield
    reach(SIMULATING, 1.0)


def _summary(run: Totals, assumptions: list[str]) -> dict[str, Any]:
    totals = {name: getattr(run, name) for name in ("mode", "latency_ns", "energy_pj", "power_mw", "outputs")}
    cores = [
        {"core": core, "finish_ns": None if math.isnan(finish) else finish, "rounds": rounds}
        for core, finish, rounds, *_ in run.cores
    ]
    halted = [row._asdict() for row in run.halted]
    tables = {
        "stuck": halted if run.mode == "latency" else [],
        "halted": halted,
        "energy": [row._asdict() for row in run.energy],
    }
    return {**totals, "cores": cores, **tables, "assumptions": assumptions}
