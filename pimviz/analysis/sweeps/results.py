"""The frame of a sweep, and what it remembers of its programs and chip."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.sweeps.grid import Settings
from pimviz.core.isa import Chip, Program
from pimviz.core.isa.chip_keys import DEFAULTS
from pimviz.core.isa.detect import is_file, is_folder
from pimviz.core.model.programs import read_program
from pimviz.support.errors import PimvizError

ORIGIN = "pimviz_sweep"
"""The key of `attrs` under which a frame has its `Origin`."""

GRID_SIZE = "grid_size"
"""The key of an `Origin` that says how many points each program has once the sweep is finished."""

OK, STUCK, INVALID, FAILED = STATUSES = ("ok", "stuck", "invalid", "failed")


class Outcome(NamedTuple):
    """What one simulation gave. A point has `failed` when its worker did, so it is worth another try."""

    latency_ns: float | None = None
    energy_pj: float | None = None
    power_mw: float | None = None
    outputs: int | None = None
    status: str = OK
    cause: str = ""


class Row(NamedTuple):
    program: str
    settings: Settings
    outcome: Outcome


class Origin(dict[str, Any]):
    """Plain JSON, as pandas writes `attrs` to Parquet, that also holds the programs while it is in memory."""

    programs: Mapping[str, Program] = {}

    @classmethod
    def of(cls, programs: Mapping[str, Program], chip: Chip) -> Origin:
        described = {
            name: {"digest": program.digest, "path": program.path and str(program.path.absolute())}
            for name, program in programs.items()
        }
        origin = cls(programs=described, chip=chip.to_dict(), chip_path=chip.path and str(chip.path.absolute()))
        origin.programs = programs
        return origin

    def __deepcopy__(self, memo: object) -> Origin:  # pandas copies `attrs` for every slice of a frame.
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def sweep_frame(rows: Iterable[Row], keys: Iterable[str], chip: Chip, origin: Origin) -> pd.DataFrame:
    """A row that does not set one of the `keys` has the chip's own value."""
    rows = list(rows)
    columns: dict[str, Any] = {"program": pd.Categorical([row.program for row in rows], list(origin["programs"]))}
    for key in keys:
        own = chip[key]
        columns[key] = pd.Series([row.settings.get(key, own) for row in rows], dtype=object).infer_objects()
    types: list[Any] = ["float64", "float64", "float64", "Int64", pd.CategoricalDtype([*STATUSES]), "category"]
    for field, (name, dtype) in enumerate(zip(Outcome._fields, types, strict=True)):
        columns[name] = pd.Series([row.outcome[field] for row in rows], dtype=dtype)
    frame = pd.DataFrame(columns)
    frame.attrs[ORIGIN] = origin
    return frame


def is_sweep(frame: object) -> bool:
    """Whether this is a frame of `sweep` or `read_sweep`, or some of its rows."""
    return isinstance(frame, pd.DataFrame) and ORIGIN in frame.attrs and {"program", *Outcome._fields} <= set(frame)


def is_ranking(frame: object) -> bool:
    """Whether this is a frame of `sensitivity`, or some of its rows."""
    return isinstance(frame, pd.DataFrame) and ORIGIN in frame.attrs and {"key", "effect"} <= set(frame)


def swept_keys(frame: pd.DataFrame) -> list[str]:
    """The columns that are chip keys."""
    return [str(column) for column in frame if str(column).removeprefix("chip_config.") in DEFAULTS]


def sweep_inputs(frame: pd.DataFrame) -> tuple[dict[str, Program], Chip]:
    """The frame's programs by name, and its chip. A program whose file is gone or has changed is left out."""
    origin = frame.attrs[ORIGIN]
    programs = dict(getattr(origin, "programs", {}))
    for name, known in origin["programs"].items():
        # The file may be anybody's, and what it names must not be a pipe or a device, which would never end.
        if name not in programs and known["path"] and (is_file(known["path"]) or is_folder(known["path"])):
            with contextlib.suppress(PimvizError):
                if (program := read_program(Path(known["path"]))).digest == known["digest"]:
                    programs[name] = program
    return programs, Chip.from_dict(origin["chip"], origin["chip_path"])


def per_output(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's time and energy for one output; NaN where it made none.

    In latency mode these are the run's own. In throughput mode every run is equally long, and only these differ.
    """
    outputs = frame["outputs"].to_numpy(np.float64, na_value=np.nan)
    outputs = np.where(outputs > 0, outputs, np.nan)
    return frame["latency_ns"].to_numpy() / outputs, frame["energy_pj"].to_numpy() / outputs


def on_front(frame: pd.DataFrame) -> np.ndarray:
    """Whether each row is on its program's Pareto front: no other is as good in time and energy, and better in one."""
    time, energy = per_output(frame)
    costs = pd.DataFrame({"program": frame["program"].to_numpy(), "time": time, "energy": energy})
    distinct = costs.dropna().drop_duplicates().sort_values(["time", "energy"])
    least_before = distinct.groupby("program")["energy"].transform(lambda column: column.cummin().shift())
    front = distinct[~(distinct["energy"] >= least_before)]
    return pd.MultiIndex.from_frame(costs).isin(list(front.itertuples(index=False)))
