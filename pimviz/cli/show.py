"""`pimviz lab` and `pimviz report`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import pimviz
from pimviz.cli.common import app
from pimviz.support.outputs import check_outputs

ChipOption = Annotated[Path | None, typer.Option(help="The chip file to simulate on.")]
ModelOption = Annotated[Path | None, typer.Option(help="The network's ONNX file, if the folder has not just one.")]
ReferenceOption = Annotated[Path | None, typer.Option(help="A right output (.npy), for the Values screen.")]
InputsOption = Annotated[list[str] | None, typer.Option("--input", help="An input (.npy) that gave it; one for each.")]


def _path_or_example(source: str) -> Path:
    return pimviz.example(source) if source in pimviz.examples() and not Path(source).exists() else Path(source)


@app.command(context_settings={"ignore_unknown_options": True})
def lab(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[SOURCE] [--JUPYTER-OPTION=VALUE]...")] = None,
    chip: ChipOption = None,
    model: ModelOption = None,
    reference: ReferenceOption = None,
    inputs: InputsOption = None,
) -> None:
    """Open the explorer in JupyterLab.

    SOURCE is a workspace, a file or an example's name; by default the first example. The notebook is pimviz.ipynb in
    this folder. Other options, such as --no-browser and --port=8899, go to JupyterLab.
    """
    from pimviz.explorer.lab import serve

    source, *rest = arguments or [""]
    if not source or source.startswith("-"):
        source, rest = pimviz.examples()[0], arguments or []
        path = pimviz.example(source)
    else:
        path = _path_or_example(source)
        pimviz.load(path, chip, model)  # Bad input is reported here, before a server starts.
    given = [repr(source) if path == Path(source) else f"pimviz.example({source!r})"]
    files = {"chip": chip, "model": model, "reference": reference}
    given += [f"{name}={str(file)!r}" for name, file in files.items() if file]
    given += [f"inputs={inputs!r}"] if inputs else []
    serve(f"import pimviz\n\nexplorer = pimviz.explore({', '.join(given)})\nexplorer", rest)


@app.command()
def report(
    source: Annotated[str, typer.Argument(help="A workspace, a file or an example's name.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    chip: ChipOption = None,
    model: ModelOption = None,
    reference: ReferenceOption = None,
    inputs: InputsOption = None,
    against: Annotated[Path | None, typer.Option(help="An older compile or run, for the Compare screen.")] = None,
    title: Annotated[str | None, typer.Option(help="A title for the top of the report.")] = None,
    note: Annotated[str | None, typer.Option(help="A note to the reader, below the title.")] = None,
) -> None:
    """Write the explorer as one HTML file, which opens with no network and no Python."""
    from pimviz.support.units import format_bytes

    path = _path_or_example(source)
    check_outputs([output], [path, chip, against])
    opened = path if model is None else pimviz.load(path, chip, model)
    subject = opened if against is None else pimviz.diff(against, opened, chip=chip)
    written = pimviz.write_report(
        subject, output, chip=chip, reference=reference, inputs=inputs or None, title=title, note=note
    )
    print(f"wrote {written} ({format_bytes(written.stat().st_size)})")
