"""What a core can be doing, each with its name and colour, and the sentences that sum up a run."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.diff.headline import name_cores
from pimviz.analysis.timing import core_states, critical_path, stalls
from pimviz.core.trace import GLOBAL_MEMORY, NONE, UNKNOWN, Trace
from pimviz.support.units import format_bytes, format_ns, plural


class Activity(NamedTuple):
    label: str
    colour: str
    """A name in `plots.theme.COLOURS`, and of a variable of the page's theme."""
    role: str
    """One of "work", "wait", "unknown", "stuck" and "none"."""


_LOCAL_TRANSFERS = ("ld", "st", "lldi", "lmv")
_SEND_RECEIVE, _LOAD_STORE = "send, receive", "load, store"

# By the state of a core, or the cause of a stretch of the critical path. Pictures stack them in this order.
ACTIVITIES = {
    "matrix": Activity("crossbar", "crossbar", "work"),
    "vector": Activity("vector", "vector", "work"),
    "transfer": Activity("transfers", "transfer", "work"),  # Either of the next two, where the op is not at hand.
    _SEND_RECEIVE: Activity("send, receive", "transfer", "work"),
    _LOAD_STORE: Activity("load, store", "memory", "work"),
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

# Below this share of the critical path, no one core or memory is said to set the pace.
_PACE_SHARE = 0.25


def activity_spans(trace: Trace) -> tuple[pd.DataFrame, list[Activity]]:
    """`core_states` with an `activity` column, which indexes the list of those that occur."""
    spans = core_states(trace)
    states = spans["state"].cat.set_categories(list(dict.fromkeys([*ACTIVITIES, *spans["state"].cat.categories])))
    local = np.append(trace.events["op"].isin(_LOCAL_TRANSFERS), False)[spans["event"]]
    transfer = states == "transfer"
    codes, activities = classified(states.mask(transfer & local, _LOAD_STORE).mask(transfer & ~local, _SEND_RECEIVE))
    return spans.assign(activity=codes), activities


def classified(states: pd.Series) -> tuple[np.ndarray, list[Activity]]:
    """The activities that occur, in their order, and each state's position among them.

    Another simulator's units each get a colour while colours last, the most frequent first; the rest share one.
    """
    counts = states.value_counts()
    found = {name: activity for name, activity in ACTIVITIES.items() if counts.get(name, 0)}
    others = [str(name) for name in counts.index[counts > 0] if name not in ACTIVITIES]
    for rank, name in enumerate(others):
        shares = len(others) > len(_OTHER_COLOURS) and rank >= len(_OTHER_COLOURS) - 1
        found[name] = Activity("other units" if shares else name, _OTHER_COLOURS[-1 if shares else rank], "work")
    activities = sorted(dict.fromkeys(found.values()), key=lambda activity: activity.role != "work")
    positions = [activities.index(found[name]) if name in found else 0 for name in states.cat.categories]
    return np.array(positions, np.uint8)[states.cat.codes], activities


def is_work(states: pd.Series) -> pd.Series:
    return ~states.isin([name for name, activity in ACTIVITIES.items() if activity.role != "work"])


def share(part: float, whole: float) -> str:
    """A percentage that never rounds a part to 0 or 100."""
    fraction = part / whole if whole else 0
    return "<1%" if 0 < fraction < 0.005 else ">99%" if 0.995 <= fraction < 1 else f"{fraction:.0%}"


def place_name(core: int) -> str:
    return "global memory" if core == GLOBAL_MEMORY else "an unknown core" if core == NONE else f"core {core}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def run_summary(trace: Trace) -> tuple[str, str]:
    """Where the time goes: a headline, and a line of detail."""
    if len(trace.stuck):
        return _hang(trace)
    if not trace.length_ns:
        return "The run takes no time", "No core has anything to do."
    time = stalls(trace)
    busy = time["ns"].where(is_work(time["state"]), 0).groupby(time["core"]).sum()
    length = format_ns(trace.length_ns)
    busiest = f"core {busy.idxmax()} is the busiest, working {share(busy.max(), trace.length_ns)} of the time"
    busiest = busiest if busy.max() else "no core ever works"
    if trace.mode == "throughput":
        return f"{plural(trace.outputs or 0, 'output')} in {length}: {busiest}", _main_wait(time, busy, trace)
    path = critical_path(trace)
    if (path["cause"] == UNKNOWN).all():
        return sentence(busiest), f"The run takes {length}. This trace does not say why cores wait."
    holders = path["ns"].groupby(path["core"].mask(path["cause"] == "global memory", GLOBAL_MEMORY)).sum()
    pacer, held = int(holders.index[int(holders.argmax())]), share(holders.max(), holders.sum())
    if len(holders) == 1:
        causes = path.groupby("cause", observed=True)["ns"].sum()
        main = f"{ACTIVITIES[str(causes.idxmax())].label} takes {share(causes.max(), causes.sum())} of it"
        headline = f"{place_name(pacer)} holds the whole critical path: {main}"
    elif holders.max() >= _PACE_SHARE * trace.length_ns:
        headline = f"{place_name(pacer)} sets the pace: it holds {held} of the critical path"
    else:
        crossed = plural(path["core"].nunique(), "core")
        most = f"{sentence(place_name(pacer))} holds the most of it, {held}."
        detail = f"The run takes {length}. {most} {_main_wait(time, busy, trace)}"
        return f"No one core sets the pace: the critical path passes through {crossed}", detail
    return sentence(headline), f"The run takes {length}. {_waiters(trace, pacer) or _main_wait(time, busy, trace)}"


def _waiters(trace: Trace, pacer: int) -> str:
    """Who spends a tenth of the run or more waiting for this core."""
    spans = core_states(trace)
    spans = spans[(spans["state"] == "core") & (spans["peer"] == pacer)]
    ops = trace.events["op"].iloc[spans["event"]].to_numpy()
    waited = (spans["end_ns"] - spans["start_ns"]).groupby([ops, spans["core"]]).sum()
    long = waited[waited >= trace.length_ns / 10].index
    clauses = [
        f"{name_cores(cores)} wait{'s' if len(cores) == 1 else ''} {purpose}"
        for op, purpose in (("send", "to send to it"), ("recv", "to receive from it"), ("wait", "for its signal"))
        if (cores := [core for waiting_op, core in long if waiting_op == op])
    ]
    return sentence("; ".join(clauses) + ".") if clauses else ""


def _main_wait(time: pd.DataFrame, busy: pd.Series, trace: Trace) -> str:
    whole = trace.length_ns * len(busy)
    text = f"Cores work {share(busy.sum(), whole)} of the time"
    idle = time[~is_work(time["state"]) & (time["state"] != "finished")].groupby("state", observed=True)["ns"].sum()
    if not idle.sum():
        return f"{text}."
    state = str(idle.idxmax())
    how = {"front end": "in the front end", "hazard": "on hazards", "reorder buffer": "on a full reorder buffer"}
    return f"{text}, and spend {share(idle.max(), whole)} {how.get(state, f'waiting for {ACTIVITIES[state].label}')}."


def _hang(trace: Trace) -> tuple[str, str]:
    stuck = trace.stuck
    causes = stuck[stuck["reason"] != "behind"]
    causes = causes if len(causes) else stuck
    first = causes.iloc[0]
    why = {
        "cycle": f"{name_cores(stuck['core'][stuck['reason'] == 'cycle'])} wait for each other",
        "no partner": f"the {first['op']} of core {first['core']} has no partner",
        "never commits": f"a {first['op']} on core {first['core']} never commits",
        "ends with scalar": f"core {first['core']} ends with a scalar, so it never finishes",
        "timeout": "it reached the chip file's timeout",
    }.get(first["reason"], f"{name_cores(stuck['core'])} cannot go on")
    verb = "stops" if first["reason"] == "timeout" else "hangs"
    behind = stuck["core"][stuck["reason"] == "behind"]
    detail = f"{len(stuck):,} of {plural(len(trace.cores), 'core')} never finish{'es' if len(stuck) == 1 else ''}."
    if len(behind):
        detail += f" {sentence(name_cores(behind))} only wait{'s' if len(behind) == 1 else ''} behind the others."
    return f"The run {verb} after {format_ns(trace.length_ns)}: {why}", detail


def traffic_summary(pairs: pd.DataFrame) -> tuple[str, str]:
    """Who talks to whom, given `traffic`: a headline, and a line of detail."""
    if pairs.empty:
        return "No data moves between cores, or to or from global memory", ""
    sized = pairs["bytes"].gt(0).any()
    amounts = pairs["bytes" if sized else "messages"].clip(lower=0)
    top, total = pairs.iloc[int(amounts.argmax())], amounts.sum()
    amount = format_bytes if sized else lambda count: plural(int(count), "message")
    route = f"{place_name(top['source'])} to {place_name(top['target'])}"
    headline = (
        f"The heaviest flow is from {route}: {amount(amounts.max())}, {share(amounts.max(), total)} of all traffic"
    )
    detail = f"{plural(int(pairs['messages'].sum()), 'message')}{f' carry {amount(total)}' if sized else ''}"
    through = amounts[(pairs[["source", "target"]] == GLOBAL_MEMORY).any(axis=1)].sum()
    memory = f" Global memory takes part in {share(through, total)} of it." if through else ""
    return headline, f"{detail} between {plural(len(pairs), 'pair')}.{memory}"
