"""Where a pattern occurs in a dump, in each stage of a pass log, or in a workspace."""

from __future__ import annotations

import bisect
import difflib
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.matching.joins import Hit, search
from pimviz.analysis.matching.patterns import Pattern, parse_pattern
from pimviz.analysis.matching.wildcards import name_test
from pimviz.core.ir import Dump, Op, Value, all_ops, as_dump, dump_files, sections_of, whole_file, without_collection
from pimviz.core.ir.stages import read_stages
from pimviz.core.ir.states import guess_in, history_of
from pimviz.support.errors import PimvizError, PimvizWarning

MAX_ROWS = 20_000_000

_COLUMNS = ("stage", "section", "pass_name", "line", "lines", "op")
_NEAR_NAMES = 3


@without_collection()
def find(source: Any, pattern: str) -> pd.DataFrame:
    """A row for each occurrence of a pattern in a dump, a pass log or a workspace, stage by stage and in line order.

    The columns are `section`, `line` and `op` (of the pattern's first line), `lines` (one for each of its lines), and
    the dump's name for each `%name`. A pass log adds `pass_name`, and a workspace adds `stage`. A section that prints
    one function also has the occurrences in the rest of the program, at the lines that last printed them.
    If an op name of the pattern occurs nowhere, `attrs["hint"]` says so, and offers near ones.
    """
    parsed, dumps = parse_pattern(pattern), _dumps_of(source)
    places = [(stage, whole_file(dump), section) for stage, dump in dumps.items() for section in sections_of(dump)]
    if guess := guess_in(*dumps.values()):
        warnings.warn(guess, PimvizWarning, stacklevel=3)
    places_in: dict[Dump, dict[int, int]] = {}
    for place, (_, log, section) in enumerate(places):
        places_in.setdefault(log, {})[section.index] = place
    found = [each for log, wanted in places_in.items() for each in _hits_in(log, wanted, parsed)]
    hits = [hit for hit, _ in found]
    place_of_row = np.array([place for _, held in found for place in held], np.int64)
    order = np.argsort(place_of_row, kind="stable")
    hit_of_row = np.repeat(np.arange(len(hits)), [len(held) for _, held in found])[order]

    by_place = pd.DataFrame({"section": [section.index for *_, section in places]})
    if None not in dumps:
        by_place.insert(0, "stage", pd.Series(pd.Categorical([stage for stage, *_ in places], list(dumps))))
    if any(section.name for *_, section in places):
        by_place["pass_name"] = pd.Categorical([section.name for *_, section in places])
    parts = by_place.take(place_of_row[order]), _hits_frame(hits, parsed).take(hit_of_row)
    frame = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    if "pass_name" in frame:
        frame["pass_name"] = frame["pass_name"].cat.remove_unused_categories()
    path = source if isinstance(source, str | os.PathLike) else source.path
    frame.attrs.update(pattern=pattern, source=path and os.fspath(path))
    if not hits and (hint := _hint(parsed, {op.name for log in places_in for op in all_ops(log)})):
        frame.attrs["hint"] = hint
    return frame


def _hits_in(log: Dump, places: dict[int, int], pattern: Pattern) -> list[tuple[Hit, list[int]]]:
    """Each hit that some of the wanted sections hold, with their `places`. A printed op is searched only once."""
    wanted, found, rows = sorted(places), [], 0
    history = history_of(log) if len(sections_of(log)) > 1 else None

    def holding(op: Op | None, since: int) -> range:
        end = history.end(op) if history and op else since + 1
        return range(bisect.bisect_left(wanted, since), bisect.bisect_left(wanted, end))

    for section in sections_of(log):
        if any(holding(top, section.index) for top in section.block.ops):
            for hit in search(section, pattern):
                if held := holding(_op_of(hit.found[0]), section.index):
                    found.append((hit, [places[wanted[at]] for at in held]))
                    rows += len(held)
                if rows > MAX_ROWS:
                    cause = (
                        f"the pattern has more than the limit of {MAX_ROWS:,} rows in all stages; search one section"
                    )
                    raise PimvizError(cause, log.path)
    return found


def _hits_frame(hits: list[Hit], pattern: Pattern) -> pd.DataFrame:
    columns = {
        "line": pd.Series([hit.found[0].line for hit in hits], dtype="int64"),
        "lines": pd.Series([[each.line for each in hit.found] for hit in hits], dtype=object),
        "op": pd.Categorical([op_name(hit.found[0]) for hit in hits]),
    }
    for name in pattern.names:
        column = name if name[1:] in _COLUMNS else name[1:]
        columns[column] = pd.Series([hit.bindings[name].name for hit in hits], dtype=str)
    return pd.DataFrame(columns)


def _hint(pattern: Pattern, names: set[str]) -> str | None:
    """A sentence on the first op name of the pattern that no op has, if there are names near it."""
    for written in [name for step in pattern.steps for name in step.op_names]:
        if not any(map(name_test(written), names)):
            short = written.rpartition(".")[2].lower()
            near = sorted(name for name in names if name.rpartition(".")[2].lower() == short)
            near += difflib.get_close_matches(written, sorted(names), _NEAR_NAMES, cutoff=0.75)
            if near:
                return f"No op is named {written}. Did you mean {' or '.join([*dict.fromkeys(near)][:_NEAR_NAMES])}?"
    return None


def _op_of(found: Op | Value) -> Op | None:
    return found if isinstance(found, Op) else found.owner


def op_name(found: Op | Value) -> str | None:
    op = _op_of(found)
    return op.name if op else None


def _dumps_of(source: Any) -> dict[str | None, Dump]:
    """A workspace's dumps by stage, or one dump under `None`."""
    if hasattr(source, "dumps"):
        dumps = dict(source.dumps)
    elif isinstance(source, str | os.PathLike) and Path(source).is_dir():
        dumps = dict(read_stages(dump_files(source)).items())
    else:
        return {None: as_dump(source)}
    if not dumps:
        raise PimvizError("holds no dump to search", getattr(source, "path", source))
    return dumps


def hits_by_stage(source: Any, hits: pd.DataFrame) -> dict[str, int]:
    """How many of `find`'s rows lie in each stage of a workspace, or each section of a dump, in order."""
    if "stage" in hits:
        return {str(stage): count for stage, count in hits.stage.value_counts(sort=False).items()}
    counts = hits.section.value_counts()
    return {
        f"section {part.index} ({part.title or 'no title'})": counts.get(part.index, 0) for part in sections_of(source)
    }


def first_appearance(counts: dict[str, int]) -> str:
    """A sentence on where a pattern comes and goes, from its number of hits in each stage, in order."""
    stages = [f"stage {name}" if name[:1].isdigit() else name for name in counts]
    present = [stage for stage, count in zip(stages, counts.values(), strict=True) if count]
    if not present:
        return f"It occurs in none of the {len(stages)} stages"
    after = stages.index(present[-1]) + 1
    end = f"is gone from {stages[after]} on" if after < len(stages) else "is still there at the end"
    return f"It first appears in {present[0]}, and {end}"
