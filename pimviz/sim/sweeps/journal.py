"""A sweep's output file: JSON lines, a header and then a line for each point as it finishes."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pimviz.errors import PimvizError, quote
from pimviz.files import StrPath, read_text, write_text
from pimviz.isa import Chip
from pimviz.isa.chip import full_key
from pimviz.sim.sweeps.grid import settled
from pimviz.sim.sweeps.results import STATUSES, Origin, Outcome, Row, sweep_frame

FORMAT = "pimviz sweep"
VERSION = 1


class Saved(NamedTuple):
    origin: Origin
    chip: Chip
    rows: dict[tuple[str, str], Row]
    """By the program's name and the point's digest."""


def read_sweep(path: StrPath) -> pd.DataFrame:
    """The points in an output file of `sweep`, finished or not, as `sweep` returns them."""
    origin, chip, rows = _read(Path(path))
    keys = dict.fromkeys(key for row in rows.values() for key in row.settings)
    return sweep_frame(rows.values(), keys, chip, origin)


def _read(path: Path) -> Saved:
    lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    try:
        header = json.loads(lines[0][1])
        is_ours = header["format"] == FORMAT
    except (ValueError, LookupError, TypeError, RecursionError):
        is_ours = False
    if not is_ours:
        raise PimvizError("is not an output file of `pimviz sweep`", path, 1)
    if header.get("version") != VERSION:
        cause = f"has format version {quote(header.get('version'))}, and this pimviz reads version {VERSION}"
        raise PimvizError(cause, path, 1)
    try:
        origin = _with_paths(header, lambda relative: os.path.normpath(path.absolute().parent / relative))
    except (LookupError, TypeError, AttributeError):
        raise PimvizError("the header does not describe the programs and the chip", path, 1) from None
    saved = Saved(origin, Chip.from_dict(origin["chip"], path), {})
    for number, line in lines[1:]:
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            if number == lines[-1][0]:  # The writer was killed in the middle of it.
                break
            entry = None
        try:
            saved.rows[entry["program"], str(entry["point"])] = _row(entry, origin)
        except (ValueError, LookupError, TypeError, AttributeError, PimvizError):
            raise PimvizError("is not a point of this sweep; delete the line to run it again", path, number) from None
    return saved


def _with_paths(header: dict[str, Any], change: Any) -> Origin:
    """The file has paths from its own folder, so that it can be moved along with its programs."""
    programs = {
        name: {"digest": str(known["digest"]), "path": known["path"] and change(known["path"])}
        for name, known in header["programs"].items()
    }
    return Origin(programs=programs, chip=header["chip"], chip_path=header["chip_path"] and change(header["chip_path"]))


def _row(entry: dict[str, Any], origin: Origin) -> Row:
    outcome = Outcome(*(entry[field] for field in Outcome._fields))
    *amounts, outputs, status, cause = outcome
    fits = (
        all(amount is None or (type(amount) in (int, float) and 0 <= amount < sys.float_info.max) for amount in amounts)
        and (outputs is None or (type(outputs) is int and 0 <= outputs < 2**63))
        and status in STATUSES
        and isinstance(cause, str)
        and entry["program"] in origin["programs"]
    )
    if not fits:
        raise ValueError
    return Row(entry["program"], {key: settled(key, value) for key, value in entry["settings"].items()}, outcome)


def _line(point: str, row: Row) -> str:
    return (
        json.dumps({"program": row.program, "settings": row.settings, **row.outcome._asdict(), "point": point}) + "\n"
    )


class Journal:
    """An output file in use. Opening it takes up the points of an earlier sweep of the same programs and chip."""

    def __init__(self, path: Path, origin: Origin, chip: Chip) -> None:
        self.path, self.origin = path, origin
        self.rows: dict[tuple[str, str], Row] = {}
        if os.path.exists(path) and Path(path).stat().st_size:  # noqa: PTH110  This one does not raise.
            self._resume(_read(path), chip)
        self.rewrite()

    def _resume(self, saved: Saved, chip: Chip) -> None:
        advice = "give another output file, or delete this one"
        old, new = (
            sorted((known["digest"], name) for name, known in origin["programs"].items())
            for origin in (saved.origin, self.origin)
        )
        if [digest for digest, _ in old] != [digest for digest, _ in new]:
            names = ", ".join(quote(name) for _, name in old)
            raise PimvizError(f"holds a sweep of a different program ({names}, as it was then); {advice}", self.path)
        if saved.chip != chip:
            differing = [f"{key} was {saved.chip[key]}" for key in chip if saved.chip[key] != chip[key]]
            how = ", ".join(differing[:3]) or "its network differs"
            raise PimvizError(f"holds a sweep of a different chip ({how}); {advice}", self.path)
        renamed = {before: now for (_, before), (_, now) in zip(old, new, strict=True)}
        self.rows = {
            (renamed[name], point): row._replace(program=renamed[name]) for (name, point), row in saved.rows.items()
        }

    def add(self, point: str, row: Row) -> None:
        """Keep a point at once, so that it outlives a kill."""
        self.rows[row.program, point] = row
        try:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(_line(point, row))
        except OSError as error:
            raise PimvizError(f"cannot be written: {(error.strerror or str(error)).lower()}", self.path) from error

    def rewrite(self, first: Iterable[tuple[str, Row]] = ()) -> None:
        """Write the whole file, atomically: these points in their order, then those of other grids."""
        rows = {(row.program, point): row for point, row in first}
        spelling = {full_key(key): key for row in rows.values() for key in row.settings}
        for known, row in self.rows.items():
            settings = {spelling.get(full_key(key), key): value for key, value in row.settings.items()}
            rows.setdefault(known, row._replace(settings=settings))
        folder = self.path.absolute().parent
        header = {"format": FORMAT, "version": VERSION} | _with_paths(
            self.origin, lambda to: os.path.relpath(to, folder)
        )
        write_text(
            self.path, "".join([json.dumps(header) + "\n", *(_line(point, row) for (_, point), row in rows.items())])
        )
