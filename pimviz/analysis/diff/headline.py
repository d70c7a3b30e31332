"""The change between runs, in one sentence."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from pimviz.analysis.diff.totals import RELATIVE_NOISE, Names
from pimviz.core.trace import UNKNOWN, Trace
from pimviz.support.units import format_ns, plural

_MOST_RANGES = 3

# A core that waits for another only passes a change on. It is named when no other cause explains this share of it.
# Cores are named for a cause on the critical path only if they show this share of its change.
_ROOT_SHARE = 0.25

# For each state of a core: the verb, and what follows the amount.
_PHRASES = {
    "matrix": ("work", "on the crossbars"),
    "vector": ("work", "on the vector unit"),
    "transfer": ("work", "on transfers"),
    "front end": ("spend", "in the front end"),
    "hazard": ("stall", "on hazards"),
    "reorder buffer": ("stall", "on a full reorder buffer"),
    "core": ("wait", "for other cores"),
    "port": ("wait", "for the port"),
    "local memory": ("wait", "for local memory"),
    "global memory": ("wait", "for global memory"),
    "network": ("spend", "on the network"),
    "unit busy": ("wait", "for a busy unit"),
    "commit": ("wait", "to commit"),
    UNKNOWN: ("spend", "between events"),
}


@dataclass(frozen=True)
class Reason:
    """The main cause of a change in latency. `by_core` is empty where only the critical path shows it."""

    state: str
    change_ns: float
    """The largest of `by_core`, or else the change on the critical path."""
    by_core: dict[int, float]

    @property
    def doing(self) -> str:
        """Such as "for global memory"."""
        return _PHRASES.get(self.state, ("work", f"on {self.state}"))[1]

    def __str__(self) -> str:
        amount = f"{format_ns(abs(self.change_ns))} {'more' if self.change_ns > 0 else 'less'} {self.doing}"
        verb = _PHRASES.get(self.state, ("work",))[0]
        if not self.by_core:
            return f"the critical path {'waits' if verb == 'wait' else 'spends'} {amount}"
        verb += "s" * (len(self.by_core) == 1)
        is_even = len({format_ns(abs(change)) for change in self.by_core.values()}) == 1
        return f"{name_cores(self.by_core)} {verb} {'' if is_even else 'up to '}{amount}"


def is_finished(trace: Trace) -> bool:
    """False for a run that hangs, and for a trace that does not tell whether its run came to an end."""
    return not len(trace.halted) and (trace.mode == "throughput" or trace.latency_ns is not None)


def times_compare(*traces: Trace) -> bool:
    """Whether one of these runs can be called faster than another."""
    return all(map(is_finished, traces)) and len({trace.mode == "throughput" for trace in traces}) == 1


def fate(trace: Trace) -> str:
    """Such as "finishes in 19.3 µs"."""
    length = format_ns(trace.length_ns)
    if len(trace.halted):
        verb = "is cut off" if (trace.halted["reason"] == "timeout").all() else "hangs"
        return f"{verb} after {length} on {name_cores(trace.halted['core'])}"
    if not is_finished(trace):
        return f"is not known to finish, and its trace ends at {length}"
    if trace.mode == "throughput":
        return f"gives {plural(trace.outputs or 0, 'output')} in {length}"
    return f"finishes in {length}"


def name_cores(cores: Iterable[int]) -> str:
    """`[3, 4, 5, 9]` gives "cores 3 to 5 and 9". Cores too scattered to list are counted."""
    ids = sorted(cores)
    ranges: list[list[int]] = []
    for core in ids:
        if ranges and ranges[-1][-1] == core - 1:
            ranges[-1].append(core)
        else:
            ranges.append([core])
    if not 0 < len(ranges) <= _MOST_RANGES:
        return plural(len(ids), "core")
    *first, last = [part for r in ranges for part in ([f"{r[0]} to {r[-1]}"] if len(r) > 2 else map(str, r))]
    return f"cores {', '.join(first)} and {last}" if first else f"core{'s' if len(ids) > 1 else ''} {last}"


def ratio_words(a: float, b: float, smaller: str, larger: str) -> str:
    """How `b` stands to `a`, such as "12% faster" or "3.1× slower"."""
    word, low, high = (smaller, b, a) if b < a else (larger, a, b)
    if low <= 0:
        return word
    if high >= 2 * low:
        return f"{high / low:,.0f}× {word}" if high >= 10 * low else f"{high / low:.1f}× {word}"
    percent = 100 * (high - low) / a
    if percent < 0.01:
        return f"under 0.01% {word}"
    return f"{percent:.2g}% {word}" if percent < 10 else f"{percent:.0f}% {word}"


def run_headline(a: Trace, b: Trace, names: Names, reason: Reason | None, equal: bool) -> str:
    """How run `b` stands to run `a`."""
    if equal:
        return "The runs are the same" if is_finished(b) else f"The runs are the same: each {fate(b)}"
    if not (is_finished(a) and is_finished(b)):
        return f"{names[1]} {fate(b)}; {names[0]} {fate(a)}"
    if not times_compare(a, b):
        return (
            f"{names[b.mode == 'throughput']} measures throughput and the other latency, so their times do not compare"
        )
    if b.mode == "throughput":
        before, after = _rate(a), _rate(b)
        if not _is_same(before, after):
            old, new = (f"{plural(trace.outputs or 0, 'output')} in {format_ns(trace.length_ns)}" for trace in (a, b))
            return f"{ratio_words(before, after, 'lower', 'higher').capitalize()} throughput: {new}, against {old}"
        return _level("The same throughput", a, b)
    if _is_same(a.length_ns, b.length_ns):
        return _level("The same latency", a, b)
    verdict = ratio_words(a.length_ns, b.length_ns, "faster", "slower")
    if len(a.cores) != len(b.cores):
        verdict += f" on {plural(len(b.cores), 'core')} than on {len(a.cores):,}"
    return (
        f"{verdict[0].upper()}{verdict[1:]}: {reason or f'{format_ns(b.length_ns)} against {format_ns(a.length_ns)}'}"
    )


def ranking_headline(runs: Mapping[str, Trace]) -> str:
    """Which of several runs is fastest, and by how much against the first that finished."""
    finished = {name: trace for name, trace in runs.items() if is_finished(trace)}
    lost = [name for name in runs if name not in finished]
    if not finished:
        return f"None of {plural(len(runs), 'run')} is known to finish"
    tail = f"; {lost[0]} {fate(runs[lost[0]])}" if len(lost) == 1 else f"; {len(lost)} do not finish" * bool(lost)
    if not times_compare(*finished.values()):
        return f"Some runs measure throughput and others latency, so their times do not compare{tail}"
    first = next(iter(finished))
    if len(finished) == 1:
        return f"Of {len(runs)} runs, only {first} is known to finish"
    ranked = sorted(finished, key=lambda name: -_rate(finished[name]))
    best = [name for name in ranked if _is_same(_rate(finished[name]), _rate(finished[ranked[0]]))]
    if best == ranked:
        return f"{'The' if lost else 'All'} {len(best)} runs{' that finish' * bool(lost)} are equally fast{tail}"
    lead = f"{best[0]} is" if len(best) == 1 else f"{', '.join(best[:-1])} and {best[-1]} are"
    if first in best:
        then = ranked[len(best)]
        margin = f"the next, {then}, {_standing(finished[first], finished[then], 'is', 'has')}"
    else:
        margin = f"{_standing(finished[first], finished[best[0]]).lstrip()} than {first}"
    return f"Of {len(runs)} runs, {lead} the fastest: {margin}{tail}"


def _standing(a: Trace, b: Trace, be: str = "", have: str = "") -> str:
    if b.mode == "throughput":
        return f"{have} {ratio_words(_rate(a), _rate(b), 'lower', 'higher')} throughput"
    return f"{be} {ratio_words(a.length_ns, b.length_ns, 'faster', 'slower')}"


def _rate(trace: Trace) -> float:
    """Inferences in a nanosecond."""
    count = (trace.outputs or 0) if trace.mode == "throughput" else 1
    return count / trace.length_ns if trace.length_ns else math.inf


def _is_same(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=RELATIVE_NOISE)


def _level(verdict: str, a: Trace, b: Trace) -> str:
    if a.energy_pj is None or b.energy_pj is None or _is_same(a.energy_pj, b.energy_pj):
        return f"{verdict}, but the runs differ on the way"
    return f"{verdict}, with {ratio_words(a.energy_pj, b.energy_pj, 'less', 'more')} energy"


def main_reason(states: pd.DataFrame, path: pd.DataFrame, change_ns: float) -> Reason | None:
    """The cause that moved the critical path most in the direction of the latency, and the cores that show it.

    `states` has `core, state, change_ns`, and `path` has `cause, change_ns`. Where a path is not known, the cause is
    the state that moved most on any core.
    """
    sign = 1 if change_ns > 0 else -1
    moved = states[~states["state"].isin(["finished", "stuck"])]
    moved = moved.assign(ns=moved["change_ns"] * sign).query("ns > 0")
    if len(path) and UNKNOWN not in set(path["cause"]):
        top = path.iloc[int((path["change_ns"] * sign).argmax())]
        moved = moved[moved["state"] == top["cause"]]
        if moved.empty or moved["ns"].max() < _ROOT_SHARE * abs(top["change_ns"]):
            return Reason(top["cause"], float(top["change_ns"]), {})
    roots = moved[~moved["state"].isin(["core", UNKNOWN])]
    if len(roots) and roots["ns"].max() >= _ROOT_SHARE * abs(change_ns):
        moved = roots
    if moved.empty:
        return None
    top = moved.iloc[int(moved["ns"].argmax())]
    alike = moved[(moved["state"] == top["state"]) & (moved["ns"] >= top["ns"] / 2)]
    by_core = dict(zip(alike["core"].tolist(), alike["change_ns"].tolist(), strict=True))
    return Reason(top["state"], float(top["change_ns"]), by_core)
