"""What a core can be doing, each with its name and colour."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.timing import core_states
from pimviz.core.trace import UNKNOWN, Trace


class Activity(NamedTuple):
    label: str
    colour: str
    """A name in `plots.theme.COLOURS`, and of a variable of the page's theme."""
    role: str
    """One of "work", "wait", "unknown", "stuck" and "none"."""

    @property
    def doing(self) -> str:
        """What a core does meanwhile, such as "waits for the port"."""
        if self.role != "wait":
            return f"works: {self.label}" if self.role == "work" else self.label
        return _STALLS.get(self.label, f"waits for {self.label}")


_STALLS = {
    "front end": "in the front end",
    "hazard": "stalls on a hazard",
    "full reorder buffer": "stalls on a full reorder buffer",
    "unit busy": "unit busy",
    "commit": "commit",
    "waiting": "waits",
}
_LOCAL_TRANSFERS = ("ld", "st", "lldi", "lmv")
_SEND_RECEIVE, _LOAD_STORE = "send, receive", "load, store"

# By the state of a core, or the cause of a stretch of the critical path. Pictures stack them in this order.
ACTIVITIES = {
    "matrix": Activity("crossbar", "crossbar", "work"),
    "vector": Activity("vector", "vector", "work"),
    "transfer": Activity("transfers", "transfer", "work"),  # Either of the next two, where the op is not at hand.
    _SEND_RECEIVE: Activity("send, receive", "transfer", "work"),
    _LOAD_STORE: Activity("load, store, copy", "memory", "work"),
    "front end": Activity("front end", "front-end", "wait"),
    "hazard": Activity("hazard", "hazard", "wait"),
    "reorder buffer": Activity("full reorder buffer", "pale", "wait"),
    "unit busy": Activity("unit busy", "other-3", "wait"),
    "commit": Activity("commit", "other-4", "wait"),
    "core": Activity("another core", "waiting", "wait"),
    "port": Activity("the port", "port", "wait"),
    "network": Activity("network", "transfer", "work"),
    "local memory": Activity("local memory", "local-memory", "wait"),
    "global memory": Activity("global memory", "global-memory", "wait"),
    UNKNOWN: Activity("unknown", "line", "unknown"),
    "unfinished": Activity("unfinished", "line", "unknown"),
    "stuck": Activity("stuck", "fault", "stuck"),
    "finished": Activity("finished", "fill", "none"),
}
_OTHER_COLOURS = ("other-1", "other-2", "other-3", "other-4")
OTHER_UNITS = Activity("other units", _OTHER_COLOURS[-1], "work")

# In the lane of a unit.
SCALAR = Activity("scalar", "front-end", "work")
WAITING = Activity("waiting", "waiting", "wait")
IDLE = Activity("idle", "fill", "none")


def activity_spans(trace: Trace) -> tuple[pd.DataFrame, list[Activity]]:
    """`core_states` with an `activity` column, which indexes the list of those that occur."""
    spans = core_states(trace)
    states = spans["state"].cat.set_categories(list(dict.fromkeys([*ACTIVITIES, *spans["state"].cat.categories])))
    local = np.append(trace.events["op"].isin(_LOCAL_TRANSFERS), False)[spans["event"]]
    transfer = states == "transfer"
    codes, activities = classified(states.mask(transfer & local, _LOAD_STORE).mask(transfer & ~local, _SEND_RECEIVE))
    return spans.assign(activity=codes), activities


def activities_of(states: pd.Series) -> dict[str, Activity]:
    """The activity of each state that occurs.

    Another simulator's units each get a colour while colours last, the most frequent first; the rest share one.
    """
    counts = states.value_counts()
    found = {name: activity for name, activity in ACTIVITIES.items() if counts.get(name, 0)}
    others = [str(name) for name in counts.index[counts > 0] if name not in ACTIVITIES]
    for rank, name in enumerate(others):
        shares = len(others) > len(_OTHER_COLOURS) and rank >= len(_OTHER_COLOURS) - 1
        found[name] = OTHER_UNITS if shares else Activity(name, _OTHER_COLOURS[rank], "work")
    return found


def classified(states: pd.Series) -> tuple[np.ndarray, list[Activity]]:
    """Each state's position among the activities that occur, and those in their order."""
    found = activities_of(states)
    activities = sorted(dict.fromkeys(found.values()), key=lambda activity: activity.role != "work")
    positions = [activities.index(found[name]) if name in found else 0 for name in states.cat.categories]
    return np.array(positions, np.uint8)[states.cat.codes], activities


def work_activity(unit: str, op: str, known: Mapping[str, Activity]) -> Activity:
    """The activity of an instruction while it works. `known` is `activities_of` the run's states."""
    if unit == "transfer":
        return ACTIVITIES[_LOAD_STORE if op in _LOCAL_TRANSFERS else _SEND_RECEIVE]
    if (activity := ACTIVITIES.get(unit) or known.get(unit)) is not None and activity.role == "work":
        return activity
    return SCALAR if unit == "scalar" else known.get("working", OTHER_UNITS)


def is_work(states: pd.Series) -> pd.Series:
    return ~states.isin([name for name, activity in ACTIVITIES.items() if activity.role != "work"])
