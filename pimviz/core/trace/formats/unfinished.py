"""Telling from its events alone that a run never finished, for a file that does not say so."""

from __future__ import annotations

import dataclasses
import warnings
from pathlib import Path

import pandas as pd

from pimviz.core.trace.run import STUCK_COLUMNS, Run, empty_frame
from pimviz.support.errors import PimvizWarning

_OTHER_END = {"send": "recv", "recv": "send"}


def with_ending(run: Run, path: Path, is_own: bool, is_whole: bool = False) -> Run:
    """The run, with no latency if its events show that it has none, and with the cores that never finish.

    `is_own` says that pimviz saved the events, and `is_whole` that every instruction is among them.
    """
    events = run.events
    standing = events[events["start_ns"].notna() & events["end_ns"].isna()]
    if is_own and events["round"].gt(0).any():
        cause = "is of a run in throughput mode, but does not hold its totals; simulate and save it again to get them"
        warnings.warn(f"{path}: {cause}", PimvizWarning, stacklevel=2)
        return with_deadlock(dataclasses.replace(run, latency_ns=None, cores=run.cores.assign(finish_ns=float("nan"))))
    if is_own and events["dispatch_ns"].notna().any():
        must_commit = (events["unit"] != "scalar") | (events["op"] == "nop")
        standing = pd.concat([standing, events[must_commit & events["commit_ns"].isna()]])
    if is_whole and events["decode_ns"].notna().any():  # A core whose last instruction is a scalar never finishes.
        last = events.drop_duplicates("core", keep="last")
        standing = pd.concat([standing, last[last["unit"] == "scalar"]])
    if standing.empty:
        return run
    halted = _halted(standing, "never finishes in this trace")
    finish = run.cores["finish_ns"].mask(run.cores["core"].isin(halted["core"]))
    return dataclasses.replace(run, latency_ns=None, halted=halted, cores=run.cores.assign(finish_ns=finish))


def with_deadlock(run: Run) -> Run:
    """A run in throughput mode, with the cores that wait at a `send` or `recv`, and only for others that do.

    Such a run stops in the middle of its work, so an event with no end is no sign of a hang by itself.
    """
    events = run.events
    messages = events[events["op"].isin(list(_OTHER_END)) & events["start_ns"].notna()]
    begun = messages.groupby(["op", "core", "peer"], observed=True).size().to_dict()
    standing = messages[messages["end_ns"].isna()]
    waits = {
        core: peer
        for op, core, peer in zip(standing["op"], standing["core"], standing["peer"], strict=True)
        if begun.get((_OTHER_END[op], peer, core), 0) < begun[op, core, peer]
    }
    while may_move := [core for core, peer in waits.items() if peer not in waits]:
        for core in may_move:
            del waits[core]
    return dataclasses.replace(run, halted=_halted(standing[standing["core"].isin(list(waits))], "waits for ever"))


def _halted(standing: pd.DataFrame, words: str) -> pd.DataFrame:
    """A row of `Trace.halted` for each core's first of these events."""
    first = standing.sort_index().drop_duplicates("core")
    rows = [
        (core, pc, op, peer if peer >= 0 else None, "unfinished", f"core {core}, at `{op}` (pc {pc}), {words}")
        for core, pc, op, peer in zip(*(first[name].tolist() for name in ("core", "pc", "op", "peer")), strict=True)
    ]
    return pd.DataFrame(rows, columns=[*STUCK_COLUMNS]).astype(STUCK_COLUMNS) if rows else empty_frame(STUCK_COLUMNS)
