"""What the commands share: the application, its exit statuses, and printing a table."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pimviz import __version__

if TYPE_CHECKING:
    import pandas as pd

FOUND = 1
BAD_INPUT = 2

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _register_ops(path: Path | None) -> Path | None:
    if path is not None:
        from pimviz.core.dialects import register_ops_file

        register_ops_file(path)
    return path


OpsOption = Annotated[
    Path | None, typer.Option("--ops", callback=_register_ops, help="A JSON file of your own ops (or set PIMVIZ_OPS).")
]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pimviz {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    ops: OpsOption = None,
) -> None:
    """Explore the dumps, programs and traces of a processing-in-memory compiler."""
    if ops is not None and context.invoked_subcommand == "lab":  # Its kernel is another process.
        os.environ["PIMVIZ_OPS"] = str(ops.resolve())


def print_table(frame: pd.DataFrame, as_json: bool, empty: str = "nothing to show") -> None:
    """Print every row, aligned or as a JSON list of objects."""
    if as_json:
        print(frame.to_json(orient="records", double_precision=15))
    else:
        print(frame.to_string(index=False, na_rep="") if len(frame) else empty)
