"""`pimviz layers`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from pimviz.cli.common import FOUND, JsonFlag, app, print_table
from pimviz.support.units import format_ns, format_pj, percent

_COUNTS = ("instructions", "cores", "copies", "crossbars", "reads")


@app.command()
def layers(
    source: Annotated[Path, typer.Argument(help="PIMCOMP-NN's folder, or a dump or a saved trace with layers.")],
    chip: Annotated[Path | None, typer.Option(help="A chip file. By default the folder's own.")] = None,
    model: Annotated[Path | None, typer.Option(help="The network's ONNX file. By default the folder's own.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print each layer's instructions, crossbars, time and energy, for one round. Exits with 1 if the run hangs."""
    import pimviz
    from pimviz.analysis.layers.sentences import layer_reason, layers_headline
    from pimviz.workspace.workspace import remarks

    workspace = pimviz.load(source, chip, model)
    frame = pimviz.layers(workspace)
    for remark in remarks(workspace):
        print(f"note: {remark}", file=sys.stderr)
    if as_json:
        print_table(frame, as_json)
    else:
        critical = frame["critical_ns"]
        formats = {name: (frame[name], "{:,}".format) for name in _COUNTS} | {
            "critical": (critical, format_ns),
            "share": (critical / critical.sum(), percent),
            "energy": (frame["energy_pj"], format_pj),
        }
        texts = {name: column.astype(object).map(text, na_action="ignore") for name, (column, text) in formats.items()}
        print(layers_headline(frame))
        if critical.sum():
            print(layer_reason(frame, frame["layer"][critical.idxmax()]))
        print()
        print_table(frame[["layer", "op"]].astype(object).assign(**texts).fillna(""), as_json)
    raise typer.Exit(FOUND if frame.attrs["run"] == "stuck" else 0)
