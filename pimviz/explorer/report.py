"""The report: the explorer's screens as one HTML file that needs no network and no Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pimviz.core.isa.chip import network_file
from pimviz.explorer.opening import open_session
from pimviz.explorer.page import render
from pimviz.explorer.selection import checked_selection
from pimviz.explorer.session import FrontEnd, session_of
from pimviz.support.files import StrPath, write_text
from pimviz.support.outputs import check_outputs
from pimviz.workspace.workspace import read_all

__all__ = ["render", "write_report"]


def write_report(
    source: object,
    path: StrPath,
    *,
    chip: object = None,
    model: object = None,
    reference: object = None,
    inputs: object = None,
    selection: Mapping[str, Any] | None = None,
    title: str | None = None,
    note: str | None = None,
) -> Path:
    """Write one HTML file with every screen that `source` has data for, and give its path.

    `source` is anything that `explore` takes, or an explorer. The report opens on `selection`, by default the
    explorer's, under a `title` and a `note` of yours. Input that cannot be read raises `PimvizError`, and leaves an
    older file as it was.
    """
    if isinstance(source, FrontEnd):
        session, selection = session_of(source), source.selection if selection is None else selection
    else:
        session = open_session(source, chip=chip, model=model, reference=reference, inputs=inputs)
    read_all(session.workspace)
    chip = session.workspace.chip
    check_outputs([path], [*session.files.stamps, network_file(chip) if chip else None])
    write_text(path, render(session, checked_selection(selection or {}), title, note))
    return Path(path)
