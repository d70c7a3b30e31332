"""A sweep's output file: JSON lines, a header and then a line for each point as it finishes."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import pandas as pd

from pimviz.analysis.sweeps.grid import MAX_POINTS, settled
from pimviz.analysis.sweeps.results import GRID_SIZE, STATUSES, Origin, Outcome, Row, sweep_frame
from pimviz.core.isa import Chip
from pimviz.core.isa.chip import chip_digest, full_key, saved_chip
from pimviz.core.isa.detect import is_file
from pimviz.core.isa.json_values import described, is_whole
from pimviz.support.errors import PimvizError, PimvizWarning, quote
from pimviz.support.files import StrPath, read_text, write_text
from pimviz.support.units import plural

FORMAT = "pimviz sweep"
VERSION = 2
MAX_SWEEP_BYTES = 1 << 29
MAX_LINES = 2 * MAX_POINTS

_OBJECTS_A_LINE = 4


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


def _lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    text = read_text(path, MAX_SWEEP_BYTES)
    if max(text.count("\n"), (text.count("{") + text.count("[")) // _OBJECTS_A_LINE) > MAX_LINES:
        raise PimvizError(f"holds more than the limit of {MAX_LINES:,} points", path)
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _read(path: Path) -> Saved:
    lines = _lines(path)
    try:
        header = json.loads(lines[0][1])
        is_ours = header["format"] == FORMAT
    except (ValueError, LookupError, TypeError, RecursionError):
        is_ours = False
    if not is_ours:
        raise PimvizError("is not an output file of `pimviz sweep`", path, 1)
    if header.get("version") not in (1, VERSION):
        cause = f"has format version {described(header.get('version'))}, and this pimviz reads up to version {VERSION}"
        raise PimvizError(cause, path, 1)
    try:
        origin = _with_paths(header, lambda relative: os.path.normpath(path.absolute().parent / relative))
        "".join(origin["programs"]).encode()  # JSON can spell half of a surrogate pair, which is not text.
    except (LookupError, TypeError, AttributeError, ValueError):
        raise PimvizError("the header does not describe the programs and the chip", path, 1) from None
    saved = Saved(origin, saved_chip(origin["chip"], path), {})
    strangers = []
    for number, line in lines[1:]:
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            if number == lines[-1][0]:  # The writer was killed in the middle of it.
                warnings.warn(
                    f"{path}:{number}: this last line is cut off, and is left out", PimvizWarning, stacklevel=3
                )
                break
            entry = None
        if isinstance(entry, dict) and entry.get("sweep") != header.get("sweep"):
            strangers.append(number)
            continue
        try:
            saved.rows[entry["program"], str(entry["point"])] = _row(entry, origin)
        except (ValueError, LookupError, TypeError, AttributeError, PimvizError):
            raise PimvizError("is not a point of this sweep; delete the line to run it again", path, number) from None
    if strangers:
        said = f"{plural(len(strangers), 'point')} from this line on, of another chip or program, left out"
        warnings.warn(f"{path}:{strangers[0]}: {said}", PimvizWarning, stacklevel=3)
    return saved


def _with_paths(header: dict[str, Any], change: Callable[[str], str]) -> Origin:
    """The file has paths from its own folder, so that it can be moved along with its programs."""

    def changed(path: str | None) -> str | None:
        return None if path is None else change(path)

    programs = {
        name: {"digest": str(known["digest"]), "path": changed(known["path"])}
        for name, known in header["programs"].items()
    }
    size = {GRID_SIZE: header[GRID_SIZE]} if is_whole(header.get(GRID_SIZE), 1, MAX_POINTS) else {}
    return Origin(programs=programs, chip=header["chip"], chip_path=changed(header["chip_path"]), **size)


def _row(entry: dict[str, Any], origin: Origin) -> Row:
    outcome = Outcome(*(entry[field] for field in Outcome._fields))
    *amounts, outputs, status, cause = outcome
    fits = (
        all(amount is None or (type(amount) in (int, float) and 0 <= amount < sys.float_info.max) for amount in amounts)
        and (outputs is None or is_whole(outputs, 0, 2**62))
        and status in STATUSES
        and isinstance(cause, str)
        and entry["program"] in origin["programs"]
    )
    if not fits:
        raise ValueError
    settings = {key: settled(key, value) for key, value in entry["settings"].items()}
    return Row(entry["program"], settings, outcome._replace(cause=cause.encode(errors="replace").decode()))


@contextmanager
def journal(path: Path, origin: Origin, chip: Chip) -> Iterator[Journal]:
    """The output file, which no other sweep can use until the block or this process ends."""
    target = path.resolve()
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise PimvizError("another sweep is using this file; wait for it, or give another output file", path) from None
    try:
        yield Journal(path, origin, chip)
    finally:
        lock.release()


class Journal:
    """An output file in use. Opening it takes up the points of an earlier sweep of the same programs and chip."""

    def __init__(self, path: Path, origin: Origin, chip: Chip) -> None:
        self.path, self.origin = path, origin
        self.rows: dict[tuple[str, str], Row] = {}
        digests = [
            chip_digest(chip),
            *sorted(f"{known['digest']} {name}" for name, known in origin["programs"].items()),
        ]
        self._mark = hashlib.sha256(json.dumps(digests).encode()).hexdigest()[:16]
        """The header and every point carry it, so a point that strays into another sweep's file is never used."""
        if is_file(path) and path.stat().st_size:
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
        if not is_file(self.path):  # It was deleted meanwhile.
            self.rewrite()
            return
        try:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(self._line(point, row))
        except OSError as error:
            raise PimvizError(f"cannot be written: {(error.strerror or str(error)).lower()}", self.path) from error

    def _line(self, point: str, row: Row) -> str:
        entry = {"program": row.program, "settings": row.settings, **row.outcome._asdict()}
        return json.dumps(entry | {"point": point, "sweep": self._mark}) + "\n"

    def rewrite(self, first: Iterable[tuple[str, Row]] = ()) -> None:
        """Write the whole file, atomically: these points in their order, then those of other grids."""
        rows = {(row.program, point): row for point, row in first}
        spelling = {full_key(key): key for row in rows.values() for key in row.settings}
        for known, row in self.rows.items():
            settings = {spelling.get(full_key(key), key): value for key, value in row.settings.items()}
            rows.setdefault(known, row._replace(settings=settings))
        folder = self.path.absolute().parent
        header = {"format": FORMAT, "version": VERSION, "sweep": self._mark} | _with_paths(
            self.origin, lambda to: os.path.relpath(to, folder)
        )
        write_text(
            self.path,
            "".join([json.dumps(header) + "\n", *(self._line(point, row) for (_, point), row in rows.items())]),
        )
