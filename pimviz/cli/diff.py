"""`pimviz diff`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pimviz.cli.common import FOUND, JsonFlag, app, print_table
from pimviz.support.errors import PimvizError, quote

if TYPE_CHECKING:
    import pandas as pd

_THRESHOLD_HELP = "Exit with 1 only if B is worse than A by more than this percentage, has a new error, or never ends."
_ONLY_HELP = "Hold only this quantity to the threshold, such as latency, energy or peak_memory. May be repeated."


@app.command()
def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="The old dump, program, trace or workspace.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The new one.")],
    chip: Annotated[Path | None, typer.Option(help="The chip to simulate programs on.")] = None,
    chip_b: Annotated[Path | None, typer.Option(help="Another chip, for B.")] = None,
    threshold: Annotated[str | None, typer.Option(metavar="PERCENT", help=_THRESHOLD_HELP)] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="QUANTITY", help=_ONLY_HELP)] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what changed between two dumps, runs or workspaces. Exits with 1 if they differ."""
    from pimviz.analysis.diff.totals import LETTERS, records, totals_text
    from pimviz.workspace import compare

    percent = _percent(threshold) if threshold is not None else 0.0 if only else None
    result = compare.diff(a, b, chip=chip, chip_b=chip_b)
    of_dumps = not isinstance(result, compare.TraceDiff | compare.WorkspaceDiff)
    worse = None if percent is None else _regressions(result, percent, only or [], (chip, chip_b or chip))
    if as_json:
        facts = (
            result.to_dict()
            if isinstance(result, compare.TraceDiff | compare.WorkspaceDiff)
            else {"equal": result.equal, "headline": result.headline, "changes": records(result.changes)}
        )
        print(json.dumps(facts if worse is None else facts | {"regressions": records(worse)}))
    elif of_dumps:
        print(result.headline)
        if not result.equal:
            print_table(result.changes.astype("string").fillna(""), as_json=False)  # type: ignore[union-attr]
    else:
        print(repr(result))
    if worse is not None and len(worse):
        table = totals_text(worse, getattr(result, "names", LETTERS))
        print(f"\nWorse by more than {percent:g}%:\n{table}", file=sys.stderr)
    if not result.equal if worse is None else len(worse):
        raise typer.Exit(FOUND)


def _percent(text: str) -> float:
    try:
        if (percent := float(text.removesuffix("%"))) >= 0:
            return percent
    except ValueError:
        pass
    raise PimvizError(f"--threshold must be a percentage of 0 or more, such as 5 or 2.5%, not {quote(text)}")


def _regressions(result: Any, percent: float, only: list[str], chips: tuple[Path | None, Path | None]) -> pd.DataFrame:
    from pimviz.analysis.diff.totals import ALWAYS_WATCHED, quantity_label
    from pimviz.workspace import compare

    if not hasattr(result, "totals"):  # Two dumps have totals as workspaces.
        old, new = map(compare.as_workspace, (result.a, result.b), chips)
        result = compare.WorkspaceDiff(old, new)
    runs = result.run if isinstance(result, compare.WorkspaceDiff) else result
    if runs is not None and {runs.a.mode, runs.b.mode} == {"latency", "throughput"}:
        raise PimvizError("one run is in latency mode and the other in throughput mode, so no threshold can judge them")
    known = {quantity_label(name).replace(" ", "_"): name for name in result.totals.dropna()["quantity"]}
    worse = result.regressions(percent)
    for name in only:  # A run that hangs has no latency, and fails all the same.
        if name not in known and name not in known.values() and not worse["quantity"].isin(ALWAYS_WATCHED).any():
            raise PimvizError(f"--only {quote(name)} is not among what both sides have: {', '.join(known)}")
    return (
        worse[worse["quantity"].isin([*(known.get(name, name) for name in only), *ALWAYS_WATCHED])] if only else worse
    )
