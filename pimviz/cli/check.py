"""`pimviz check`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pimviz.cli.common import FOUND, JsonFlag, OpsOption, app, print_table
from pimviz.core.isa import code_of
from pimviz.support.units import plural

_SHOWN_NOTES = 5


@app.command()
def check(
    source: Annotated[Path, typer.Argument(help="A dump, a program or a workspace.")],
    chip: Annotated[Path | None, typer.Option(help="A chip file, for the rules about capacity.")] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Print every note, not only the first few.")] = False,
    ops: OpsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find faults. Exits with 1 if there is an error."""
    from pimviz.analysis.checks.findings import SEVERITIES
    from pimviz.analysis.checks.run import findings_of, parts_of

    dumps, program, found_chip = parts_of(source, chip)
    findings = findings_of(dumps, program, found_chip)
    counts = findings["severity"].value_counts()
    if as_json:
        print_table(findings, as_json)
    else:
        by_file = {str(dump.path): dump for dump in dumps}
        left_out = 0 if notes else max(counts["note"] - _SHOWN_NOTES, 0)
        shown = findings[: len(findings) - left_out]
        for row in shown.astype(object).where(shown.notna(), None).to_dict("records"):
            place = row["file"] if row["line"] is None else f"{row['file']}:{row['line']}"
            print(f"{place}: {row['severity']}: {row['message']} [{row['rule']}]")
            if row["file"] in by_file and row["line"] is not None:
                print(f"    {by_file[row['file']].line(row['line']).strip()}")
            elif program is not None and row["pc"] is not None:
                print(f"    {code_of(program).text(code_of(program).rows(row['core']).start + row['pc'])}")
        hidden = f" (--notes prints the other {left_out:,})" if left_out else ""
        print(", ".join(plural(counts[severity], severity) for severity in SEVERITIES) + hidden)
    raise typer.Exit(FOUND if counts["error"] else 0)
