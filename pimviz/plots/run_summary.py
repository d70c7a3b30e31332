"""The sentences that sum up a run."""

from __future__ import annotations

import pandas as pd

from pimviz.analysis.diff.headline import name_cores
from pimviz.analysis.layers.costs import layer_table
from pimviz.analysis.layers.sentences import layer_reason, layers_headline
from pimviz.analysis.timing import core_states, critical_path, stalls
from pimviz.core.trace import GLOBAL_MEMORY, NONE, UNKNOWN, Trace, event_layers, events_of
from pimviz.plots.activities import ACTIVITIES, is_work
from pimviz.support.units import format_ns, percent, plural

# Below this share of the critical path, no one core or memory is said to set the pace.
_PACE_SHARE = 0.25
_NO_PACER = "No one core sets the pace"


def place_name(core: int) -> str:
    return "global memory" if core == GLOBAL_MEMORY else "an unknown core" if core == NONE else f"core {core}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def run_summary(trace: Trace) -> tuple[str, str]:
    """Where the time goes: a headline, and a line of detail."""
    if len(trace.halted):
        return _hang(trace)
    if not trace.length_ns:
        return "The run takes no time", "No core has anything to do."
    time = stalls(trace)
    busy = time["ns"].where(is_work(time["state"]), 0).groupby(time["core"]).sum()
    length = format_ns(trace.length_ns)
    busiest = f"core {busy.idxmax()} is the busiest, working {percent(busy.max() / trace.length_ns)} of the time"
    busiest = busiest if busy.max() else "no core ever works"
    if trace.mode == "throughput":
        return f"{plural(trace.outputs or 0, 'output')} in {length}: {busiest}", _main_wait(time, busy, trace)
    path = critical_path(trace)
    if (path["cause"] == UNKNOWN).all():
        return sentence(busiest), f"The run takes {length}. This trace does not say why cores wait."
    holders = path["ns"].groupby(path["core"].mask(path["cause"] == "global memory", GLOBAL_MEMORY)).sum()
    pacer, held = int(holders.index[int(holders.argmax())]), percent(holders.max() / holders.sum())
    if len(holders) == 1:
        causes = path.groupby("cause", observed=True)["ns"].sum()
        main = f"{ACTIVITIES[str(causes.idxmax())].label} takes {percent(causes.max() / causes.sum())} of it"
        headline = f"{place_name(pacer)} holds the whole critical path: {main}"
    elif holders.max() >= _PACE_SHARE * trace.length_ns:
        headline = f"{place_name(pacer)} sets the pace: it holds {held} of the critical path"
    else:
        crossed = plural(path["core"].nunique(), "core")
        most = f"{sentence(place_name(pacer))} holds the most of it, {held}."
        detail = f"The run takes {length}. {most} {_main_wait(time, busy, trace)}"
        return f"{_NO_PACER}: the critical path passes through {crossed}", detail
    return sentence(headline), f"The run takes {length}. {_waiters(trace, pacer) or _main_wait(time, busy, trace)}"


def timeline_summaries(trace: Trace) -> dict[str | None, tuple[str, str]]:
    """The headline and the line of detail of the whole run, under `None`, and of each layer."""
    headline, detail = run_summary(trace)
    if (layers := event_layers(trace)) is None:
        return {None: (headline, detail)}
    table = layer_table([], trace, None)
    summaries: dict[str | None, tuple[str, str]] = {None: (headline, detail)}
    is_explained = trace.chip is not None and trace.length_ns > 0
    if is_explained and trace.mode == "latency" and trace.halted.empty and (layers.codes != NONE).any():
        summaries[None] = layers_headline(table), detail if headline.startswith(_NO_PACER) else f"{headline}. {detail}"
    for name, row in zip(layers.names, table.to_dict("records"), strict=False):
        if not row["instructions"]:
            summaries[name] = f"{name} has no instruction in this run", ""
            continue
        said = f"{name} runs on {plural(row['cores'], 'core')}"
        if pd.notna(row["end_ns"]):
            said += f", from {format_ns(row['start_ns'])} to {format_ns(row['end_ns'])}"
        if len(trace.halted):
            summaries[name] = headline, f"{said}."
        elif is_explained:
            held = percent(row["critical_ns"] / trace.length_ns)
            summaries[name] = f"{said}, and holds {held} of the critical path", layer_reason(table, name)
        else:
            summaries[name] = said, detail
    return summaries


def _waiters(trace: Trace, pacer: int) -> str:
    """Who spends a tenth of the run or more waiting for this core."""
    spans = core_states(trace)
    spans = spans[(spans["state"] == "core") & (spans["peer"] == pacer)]
    ops = events_of(trace)["op"].iloc[spans["event"]].to_numpy()
    waited = (spans["end_ns"] - spans["start_ns"]).groupby([ops, spans["core"]]).sum()
    long = waited[waited >= trace.length_ns / 10].index
    clauses = [
        f"{name_cores(cores)} wait{'s' if len(cores) == 1 else ''} {purpose} {place_name(pacer)}"
        for op, purpose in (("send", "to send to"), ("recv", "to receive from"), ("wait", "for a signal from"))
        if (cores := [core for waiting_op, core in long if waiting_op == op])
    ]
    return sentence("; ".join(clauses) + ".") if clauses else ""


def _main_wait(time: pd.DataFrame, busy: pd.Series, trace: Trace) -> str:
    whole = trace.length_ns * len(busy)
    text = f"Cores work {percent(busy.sum() / whole)} of the time"
    idle = time[~is_work(time["state"]) & (time["state"] != "finished")].groupby("state", observed=True)["ns"].sum()
    if not idle.sum():
        return f"{text}."
    state = str(idle.idxmax())
    how = {"front end": "in the front end", "hazard": "on hazards", "reorder buffer": "on a full reorder buffer"}
    return (
        f"{text}, and spend {percent(idle.max() / whole)} {how.get(state, f'waiting for {ACTIVITIES[state].label}')}."
    )


def _hang(trace: Trace) -> tuple[str, str]:
    stuck = trace.halted
    causes = stuck[stuck["reason"] != "behind"]
    causes = causes if len(causes) else stuck
    first = causes.iloc[0]
    why = {
        "cycle": f"{name_cores(stuck['core'][stuck['reason'] == 'cycle'])} wait for each other",
        "no partner": f"the {first['op']} of core {first['core']} has no partner",
        "never commits": f"a {first['op']} on core {first['core']} never commits",
        "ends with scalar": f"core {first['core']} ends with a scalar, so it never finishes",
        "timeout": "it reached the chip file's timeout",
        "unfinished": f"the {first['op']} of core {first['core']} never finishes",
    }.get(first["reason"], f"{name_cores(stuck['core'])} cannot go on")
    verb = "stops" if first["reason"] == "timeout" else "hangs"
    behind = stuck["core"][stuck["reason"] == "behind"]
    detail = f"{len(stuck):,} of {plural(len(trace.cores), 'core')} never finish{'es' if len(stuck) == 1 else ''}."
    if len(behind):
        detail += f" {sentence(name_cores(behind))} only wait{'s' if len(behind) == 1 else ''} behind the others."
    when = "in throughput mode" if trace.mode == "throughput" else f"after {format_ns(trace.length_ns)}"
    return f"The run {verb} {when}: {why}", detail
