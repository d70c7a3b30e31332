"""`pimviz sweep`."""

from __future__ import annotations

import contextlib
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pimviz.cli.common import FOUND, JsonFlag, app, print_table
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import csv_text, read_json, write_text
from pimviz.support.outputs import check_outputs
from pimviz.support.units import format_ns, format_pj, plural

if TYPE_CHECKING:
    import pandas as pd

_INTERRUPTED = 130
_MAX_GRID_BYTES = 1 << 24


@app.command()
def sweep(
    files: Annotated[list[Path], typer.Argument(metavar="PROGRAM... [CHIP]", help="Programs, and a chip file.")],
    chip: Annotated[Path | None, typer.Option(help="The chip file, if it is not among the others.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", "-s", metavar="KEY=VALUES", help="Such as core_config.rob_size=1,2,4 or =1..64*2."),
    ] = None,
    grid: Annotated[Path | None, typer.Option(help="A JSON object of chip keys and their values.")] = None,
    rank: Annotated[bool, typer.Option("--sensitivity", help="Rank the parameters by halving and doubling.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Keep points here as they finish, and resume from it.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Also write the table as CSV.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Threads on this machine. [default: all cores]")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Simulate programs on every combination of some chip parameters. Exits with 1 if a point did not finish."""
    from pimviz.analysis import sweeps
    from pimviz.analysis.sweeps.study import files_of, outputs_of, read_job
    from pimviz.core.isa.detect import file_kind, is_file

    axes = _axes(settings or [], grid)
    if rank == bool(axes):
        raise PimvizError("give either a grid (--set KEY=VALUES, or --grid FILE) or --sensitivity")
    if chip is None and len(files) > 1 and is_file(files[-1]) and file_kind(files[-1]) != "program":
        *files, chip = files
    job = read_job(files, chip)
    check_outputs([*outputs_of(output), csv], [grid, *files_of(job)])
    try:
        with _executor(scheduler, workers) as executor:
            if rank:
                frame = sweeps.sensitivity(job.programs, job.chip, None, executor, output=output)
            else:
                frame = sweeps.sweep(job.programs, job.chip, axes, executor, output=output)
    except KeyboardInterrupt:
        kept = "The same command does what is missing." if output else "With -o FILE, finished points are kept."
        print(f"Stopped. {kept}", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    if csv is not None:
        write_text(csv, csv_text(frame))
    for assumption in sweeps.sweep_inputs(frame)[1].assumptions:
        print(f"note: {assumption}", file=sys.stderr)
    print_table(frame if as_json else _readable(frame), as_json)
    if not as_json:
        for cause, rows in frame[frame["cause"] != ""].groupby("cause", observed=True, sort=False):
            print(f"{rows['key'].iloc[0] if rank else plural(len(rows), 'point')}: {cause}")
    if not rank and (unfinished := int((frame["status"] != "ok").sum())):
        print(f"{unfinished:,} of {plural(len(frame), 'point')} did not finish", file=sys.stderr)
        raise typer.Exit(FOUND)


def _axes(settings: list[str], grid: Path | None) -> dict[str, Any]:
    from pimviz.analysis.sweeps.grid import parse_values

    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).most_common(1):
            if count > 1:
                raise PimvizError(f"the grid has {quote(key)} twice", grid)
        return dict(pairs)

    axes = {} if grid is None else read_json(grid, _MAX_GRID_BYTES, once_each)
    if not isinstance(axes, dict):
        raise PimvizError('is not a grid, such as {"core_config.rob_size": [1, 2, 4]}', grid)
    for setting in settings:
        key, equals, values = (part.strip() for part in setting.partition("="))
        if not equals:
            raise PimvizError(f"--set takes KEY=VALUES, such as core_config.rob_size=1,2,4, not {quote(setting)}")
        if key in axes:
            raise PimvizError(f"the grid has {quote(key)} twice")
        axes[key] = parse_values(key, values)
    return axes


def _executor(scheduler: str | None, workers: int | None) -> contextlib.AbstractContextManager[Any]:
    if scheduler is None:
        return contextlib.nullcontext() if workers is None else ThreadPoolExecutor(workers)
    if workers is not None:
        raise PimvizError("--workers is for this machine; with --scheduler, the cluster's workers are used")
    try:
        from pimviz.analysis.sweeps.cluster import connect
    except ImportError as error:
        raise PimvizError("--scheduler needs Dask: install pimviz with its `dask` extra") from error
    return connect(scheduler)


def _readable(frame: pd.DataFrame) -> pd.DataFrame:
    """With units and short headings, and without the long causes or the columns that say nothing."""
    from pimviz.analysis.sweeps.grid import short_key, value_text
    from pimviz.analysis.sweeps.ranking import CHANGES
    from pimviz.analysis.sweeps.results import is_sweep, on_front, swept_keys

    if is_sweep(frame):
        formats = {"latency_ns": format_ns, "energy_pj": format_pj, "power_mw": "{:,.4g} mW".format}
        formats |= dict.fromkeys(keys := swept_keys(frame), value_text)
        headings = {name: short_key(name) if name in keys else name.partition("_")[0] for name in formats}
        frame = frame.copy()
        frame.insert(len(keys) + 4, "front", ["*" if on else "" for on in on_front(frame)])
        silent = ["status"] if (frame["status"] == "ok").all() else []
        silent += ["outputs"] if (frame["outputs"].dropna() <= 1).all() else []
    else:
        formats, headings = {"value": value_text} | dict.fromkeys(CHANGES, "{:+.1%}".format), {}
        silent = ["halved", "doubled", "effect"]
    silent += ["cause", "program"] if frame["program"].nunique() == 1 else ["cause"]
    texts = {name: frame[name].astype(object).map(text, na_action="ignore") for name, text in formats.items()}
    return frame.assign(**texts).drop(columns=silent).rename(columns=headings)
