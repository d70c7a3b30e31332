"""`pimviz check`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pimviz.cli.common import FOUND, JsonFlag, OpsOption, app, print_table

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 5  # notes, and things that are unchecked


def _records(frame: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    return iter(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _place(row: dict[Any, Any]) -> str:
    return row["file"] if row["line"] is None else f"{row['file']}:{row['line']}"


def _unchecked_line(row: dict[Any, Any]) -> str:
    where = "" if row["pc"] is None else f"core {row['core']}: `{row['op']}` at pc {row['pc']}: "
    many = f" ({row['count']:,} instructions)" if row["count"] > 1 else ""
    return f"{_place(row)}: unchecked: {where}{row['reason']}{many}"


@app.command()
def check(
    source: Annotated[Path, typer.Argument(help="A dump, a program or a workspace.")],
    chip: Annotated[Path | None, typer.Option(help="A chip file, for the rules about capacity.")] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Print every note, not only the first few.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="List all that is unchecked, and fail on any.")] = False,
    ops: OpsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find faults. Exits with 1 if there is an error, or with --strict if anything is unchecked."""
    from pimviz.analysis.checks.run import parts_of, verdict_of
    from pimviz.core.isa import code_of

    dumps, program, found_chip = parts_of(source, chip)
    verdict = verdict_of(dumps, program, found_chip)
    findings, severities = verdict.findings, verdict.findings["severity"].value_counts()
    tally = verdict.tally
    if as_json:
        print_table(findings, as_json)
    else:
        by_file = {str(dump.path): dump for dump in dumps}
        left_out = 0 if notes else max(severities["note"] - _SHOWN, 0)
        tally += f" (--notes prints the other {left_out:,})" if left_out else ""
        for row in _records(findings[: len(findings) - left_out]):
            print(f"{_place(row)}: {row['severity']}: {row['message']} [{row['rule']}]")
            if row["file"] in by_file and row["line"] is not None:
                print(f"    {by_file[row['file']].line(row['line']).strip()}")
            elif program is not None and row["pc"] is not None:
                code = code_of(program)
                print(f"    {code.text(code.rows(row['core']).start + row['pc'])}")
    shown = verdict.unchecked if strict else verdict.unchecked[:_SHOWN]
    more = " (--strict lists them all)" if len(shown) < len(verdict.unchecked) else ""
    # Beside JSON, which holds the findings alone, the rest goes to the standard error.
    for line in [*map(_unchecked_line, _records(shown)), verdict.counts.sentence + more, tally]:
        typer.echo(line, err=as_json)
    raise typer.Exit(FOUND if severities["error"] or (strict and verdict.counts.unchecked) else 0)
