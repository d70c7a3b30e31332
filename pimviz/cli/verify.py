"""`pimviz verify`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from pimviz.cli.common import FOUND, JsonFlag, app, print_table

_SHOWN_ORIGINS = 40


@app.command()
def verify(
    source: Annotated[Path, typer.Argument(help="A checkout of PIMCOMP-NN, or its output/ folder.")],
    model: Annotated[Path | None, typer.Option(help="The network's ONNX file, if not the folder's only one.")] = None,
    inputs: Annotated[list[Path] | None, typer.Option("--input", help="A .npy file. By default it is random.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of the random input.")] = 0,
    skip_dropped: Annotated[
        bool, typer.Option("--skip-dropped", help="Leave the ops that the compiler drops out of the reference too.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a compiled network, and hold each layer against onnxruntime.

    Exits with 1 if a layer is wrong, or if the program is stuck or disagrees with its notes.
    """
    from pimviz.core.execution.execution import verification
    from pimviz.core.execution.network.divergence import details, divergence_in

    run = verification(source, inputs or None, seed, model=model, skip_dropped=skip_dropped)
    frame = run.frame
    if as_json:
        print_table(frame, as_json)
    else:
        shown = frame.assign(max_error=frame["max_error"].map("{:.3g}".format))
        head, *rows = shown.drop(columns="cause").to_string(index=False).splitlines()
        print(head, *(f"{row}  {cause}".rstrip() for row, cause in zip(rows, frame["cause"], strict=True)), sep="\n")
        print(f"\n{run.headline}.")
        found = divergence_in(run)
        print(*(run.assumptions if found is None else details(found, _SHOWN_ORIGINS)), sep="\n")
    findings = run.network.finding_sentences()
    for sentence in run.warnings:
        print(f"{'finding' if sentence in findings else 'warning'}: {sentence}", file=sys.stderr)
    raise typer.Exit(0 if run.is_fine else FOUND)
