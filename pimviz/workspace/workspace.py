"""What a folder or a file holds, each part read or computed on first use."""

from __future__ import annotations

import html
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import pimviz
from pimviz.analysis.contents import Contents, survey
from pimviz.analysis.generators import Generator
from pimviz.analysis.scheduling import TaskGraph
from pimviz.core.ir import Dump
from pimviz.core.ir.stages import read_stages
from pimviz.core.isa import Chip, Program, read_chip, read_program
from pimviz.core.trace import Trace
from pimviz.support.files import StrPath
from pimviz.support.units import plural

_LISTED_STAGES = 6


class Workspace:
    """A compiler's output: `dumps`, `program`, `chip` and `trace`. A part that is absent is `None`.

    A workspace of another kind of file has it as `graph`, `generator` or `sweep`.
    """

    def __init__(self, path: Path | None = None, contents: Contents | None = None, **parts: Any) -> None:
        self.path = path
        self._contents = contents or Contents()
        self._given = {name: part for name, part in parts.items() if part is not None}
        self._stamps = self._contents.stamps()
        vars(self).update(self._given)  # A part that is given takes the place of the property that would read it.

    @cached_property
    def name(self) -> str:
        if self.path is None:
            return ""
        path = self.path.resolve()
        return path.parent.name if path.is_dir() and path.name in ("dialects", "pim") else path.name

    @cached_property
    def dumps(self) -> dict[str, Dump]:
        """Stage name → dump, in pipeline order. Each section of a pass log is a stage."""
        return read_stages(self._contents.dumps)

    @cached_property
    def program(self) -> Program | None:
        if self._contents.program is not None:
            return read_program(self._contents.program)
        return self.trace.program if self._contents.trace and self.trace else None

    @cached_property
    def chip(self) -> Chip | None:
        """The chip that was given, or that lies with the program."""
        if self._contents.chip is not None:
            return read_chip(self._contents.chip)
        return self.trace.chip if self._contents.trace and self.trace else None

    @cached_property
    def trace(self) -> Trace | None:
        """The saved trace, or else the program's run: on a default chip, if there is no `chip`."""
        if self._contents.trace is not None:
            return pimviz.read_trace(self._contents.trace)
        return None if self.program is None else pimviz.simulate(self.program, self.chip)

    @cached_property
    def graph(self) -> TaskGraph | None:
        return None if self._contents.graph is None else pimviz.read_graph(self._contents.graph)

    @cached_property
    def generator(self) -> Generator | None:
        return None if self._contents.generator is None else pimviz.read_generator(self._contents.generator)

    @cached_property
    def sweep(self) -> pd.DataFrame | None:
        return None if self._contents.sweep is None else pimviz.read_sweep(self._contents.sweep)

    @property
    def _has_program(self) -> bool:
        """Without reading the program, which may be large or faulty."""
        return self._contents.program is not None or self.program is not None

    @property
    def _has_run(self) -> bool:
        return self._contents.trace is not None or "trace" in self._given or self._has_program

    @property
    def _python(self) -> str:
        """The call that loads it again."""
        chip = self._contents.chip if self._contents.chip_given else getattr(self._given.get("chip"), "path", None)
        path = "PATH" if self.path is None else repr(str(self.path))
        return f"pimviz.load({path}, chip={str(chip)!r})" if chip else f"pimviz.load({path})"

    def _read_all(self) -> None:
        """Raise the error of any file that cannot be read."""
        for part in ("dumps", "program", "chip", "graph", "generator", "sweep"):
            getattr(self, part)

    def _changed_on_disk(self) -> bool:
        return self._contents.stamps() != self._stamps

    def _unchanged_files(self) -> list[Path]:
        """The input files that are still as they were read."""
        now = self._contents.stamps()
        return [path for path, stamp in self._stamps.items() if now.get(path) == stamp]

    def _summary(self) -> list[tuple[str, str]]:
        contents, rows = self._contents, []
        if "dumps" in vars(self) or contents.dumps:
            names = list(self.dumps) if "dumps" in vars(self) else [path.stem for path in contents.dumps]
            more = f", … ({plural(len(names), 'stage')})" if len(names) > _LISTED_STAGES else ""
            rows += [("dumps", ", ".join(names[:_LISTED_STAGES]) + more)] if names else []
        for part in ("program", "chip", "trace", "graph", "generator", "sweep"):
            if (known := vars(self).get(part)) is not None:
                rows.append((part, plural(len(known), "point") if part == "sweep" else repr(known).splitlines()[0]))
            elif (path := getattr(contents, part)) is not None:
                rows.append((part, path.name))
        return rows

    def __repr__(self) -> str:
        return "\n".join([f"Workspace {self.name}", *(f"  {part}: {text}" for part, text in self._summary())])

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left">{}</td>'.format
        rows = "".join(f"<tr>{cell(part)}{cell(html.escape(text))}</tr>" for part, text in self._summary())
        return f"<b>Workspace</b> {html.escape(self.name)}<table>{rows}</table>"


def load(path: StrPath, chip: Chip | StrPath | None = None) -> Workspace:
    """Open a workspace folder, or any one file that pimviz reads.

    A single file is read at once, and the parts of a folder on first use. `chip` is the chip to simulate on; by
    default it is the folder's own chip file, if it has just one.
    """
    path = Path(path)
    contents = survey(path)
    if chip is not None:
        chip = chip if isinstance(chip, Chip) else read_chip(chip)
        contents = contents.with_chip(chip.path)
    workspace = Workspace(path, contents, chip=chip)
    if path.is_file():
        workspace._read_all()
    return workspace
