"""Starting JupyterLab on a notebook in which the explorer is already open."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import Any

import nbformat
from jupyter_core.utils import ensure_async
from jupyterlab.labapp import LabApp

from pimviz.support.files import write_text

OFFLINE = (
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
)
"""The options that keep JupyterLab itself from calling the network."""

_KERNEL = "python3"
_INTRODUCTION = (
    "Click anything: every tab follows the selection. **Open…** takes your own workspace, dump, program or trace, "
    "and `explorer.workspace` has it as frames."
)


def serve(code: str, jupyter_arguments: list[str]) -> None:
    """Serve the present folder until interrupted, and open a notebook whose first cell, `code`, has been run."""
    path = _notebook_for(code)
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    opening = [str(path.resolve()), f"--LabApp.default_url=/lab/tree/{path.name}"]
    server = LabApp.initialize_server(argv=[*opening, *OFFLINE, *as_root, *jupyter_arguments])
    server.io_loop.run_sync(lambda: _run_first_cell(server, path))
    server.start()


def _notebook_for(code: str) -> Path:
    """A notebook in the present folder that starts with `code`. One of other content is never written over."""
    for number in itertools.count(1):
        path = Path("pimviz.ipynb" if number == 1 else f"pimviz-{number}.ipynb")
        if not path.exists():
            cells = [nbformat.v4.new_code_cell(code), nbformat.v4.new_markdown_cell(_INTRODUCTION)]
            kernel = {"name": _KERNEL, "display_name": "Python 3", "language": "python"}
            write_text(path, nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})))
        if _starts_with(path, code):
            break
    return path


def _starts_with(path: Path, code: str) -> bool:
    try:
        first = nbformat.read(path, as_version=4).cells[0]
    except (OSError, ValueError, IndexError, nbformat.ValidationError):
        return False
    return bool(first.cell_type == "code" and first.source == code)


async def _run_first_cell(server: Any, path: Path) -> None:
    """JupyterLab runs nothing by itself. But it joins a notebook's running kernel, and shows that kernel's widgets."""
    name = path.resolve().relative_to(Path(server.root_dir).resolve()).as_posix()
    session = await server.session_manager.create_session(name, path.name, "notebook", _KERNEL)
    kernel = server.kernel_manager.get_kernel(session["kernel"]["id"])
    await kernel.ready
    model = await ensure_async(server.contents_manager.get(name))
    cell = model["content"].cells[0]
    # Only trusted outputs show widgets. The server signs the notebook if its other cells are trusted too.
    cell.outputs, cell.execution_count, cell.metadata["trusted"] = [], 1, True

    def keep(message: dict[str, Any]) -> None:
        if message["msg_type"] in ("execute_result", "display_data", "stream", "error"):
            cell.outputs.append(nbformat.v4.output_from_msg(message))

    client = kernel.client()
    client.start_channels()
    try:
        await client.wait_for_ready()
        await client.execute_interactive(cell.source, output_hook=keep, allow_stdin=False)
    finally:
        client.stop_channels()
    await ensure_async(server.contents_manager.save(model, name))
