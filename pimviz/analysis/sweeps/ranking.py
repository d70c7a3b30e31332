"""`sensitivity`: which of a chip's parameters matter."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.sweeps.grid import Settings
from pimviz.analysis.sweeps.results import ORIGIN, per_output
from pimviz.analysis.sweeps.study import Programs, Study, read_job, run_study
from pimviz.analysis.sweeps.workers import Job
from pimviz.core.isa import Chip
from pimviz.core.isa.chip import full_key
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath

CHANGES = ("latency_halved", "latency_doubled", "energy_halved", "energy_doubled")

_NOT_HARDWARE = ("sim_config.", "global_memory_switch_id", "layout")


def scaled(value: Any, factor: float) -> Any:
    """`None` where the value is not an amount, or where a whole number has no half."""
    if isinstance(value, tuple):
        parts = tuple(scaled(part, factor) for part in value)
        return None if None in parts else parts
    if isinstance(value, bool | str):
        return None
    return type(value)(value * factor) or None


def _steps(chip: Chip, keys: Iterable[str] | None) -> list[Settings]:
    """The chip as it is, and then with each key halved and doubled."""
    if keys is None:
        keys = [key for key in chip if scaled(chip[key], 2) and not any(part in key for part in _NOT_HARDWARE)]
    steps: list[Settings] = [{}]
    for key in dict.fromkeys(map(full_key, [keys] if isinstance(keys, str) else keys)):
        if scaled(chip[key], 2) is None:
            raise PimvizError(f"is {quote(chip[key])}, which has no half or double", place=key)
        steps += [{key: value} for factor in (0.5, 2) if (value := scaled(chip[key], factor))]
    return steps


def sensitivity_study(job: Job, keys: Iterable[str] | None = None) -> Study:
    return Study(job, _steps(job.chip, keys))


def ranking(study: Study) -> pd.DataFrame:
    """The result of `sensitivity`, from its finished study."""
    frame = study.frame()
    times, energies = per_output(frame)
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for (name, settings), time, energy, cause in zip(study.points, times, energies, frame["cause"], strict=True):
        cause = cause or ("no output is finished within `sim_time`" if np.isnan(time) else "")
        if not settings:
            if np.isnan(time):
                raise PimvizError(f"{name} does not run on the chip as it is, so nothing can be ranked: {cause}")
            own = {"latency": time, "energy": energy}
            continue
        ((key, value),) = settings.items()
        row = rows.setdefault((name, key), {"program": name, "key": key, "value": study.job.chip[key], "cause": ""})
        way = "doubled" if value > row["value"] else "halved"
        row[way] = value
        for measure, amount in (("latency", time), ("energy", energy)):
            row[f"{measure}_{way}"] = amount / own[measure] - 1 if own[measure] else amount * 0
        if cause:
            row["cause"] = "; ".join(filter(None, [row["cause"].removesuffix("."), f"{way}: {cause}"]))

    columns = ["program", "key", "value", "halved", "doubled", *CHANGES, "effect", "cause"]
    cells = [[row.get(column) for column in columns] for row in rows.values()]
    ranked = pd.DataFrame(cells, columns=columns, dtype=object).astype(dict.fromkeys(CHANGES, float))
    ranked["program"] = ranked["program"].astype(frame["program"].dtype)
    ranked["effect"] = ranked[list(CHANGES)].abs().max(axis=1)
    ranked = ranked.sort_values(["program", "effect"], ascending=[True, False], kind="stable", ignore_index=True)
    ranked.attrs[ORIGIN] = study.origin
    return ranked


def sensitivity(
    program: Programs,
    chip: Chip | StrPath | None = None,
    keys: Iterable[str] | None = None,
    executor: Any = None,
    *,
    output: StrPath | None = None,
) -> pd.DataFrame:
    """Rank the chip's parameters by what halving or doubling each, alone, does to latency and energy.

    A row has `program`, `key`, its `value`, `halved` and `doubled`; the relative changes `latency_halved`,
    `latency_doubled`, `energy_halved` and `energy_doubled` (-0.25 is a quarter less); the largest of them as `effect`;
    and the `cause` of any that is missing. `keys` are by default all amounts that are not 0. The rest is as in `sweep`.
    """
    return run_study(sensitivity_study(read_job(program, chip), keys), ranking, executor, output)
