"""The change between two runs, in one sentence."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from pimviz.core.trace import UNKNOWN, Trace
from pimviz.support.units import format_ns, plural

_MOST_RANGES = 3

# A core that waits for another only passes a change on. It is named when no other cause explains this share of it.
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
    UNKNOWN: ("spend", "between events"),
}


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


def run_headline(a: Trace, b: Trace, states: pd.DataFrame, equal: bool) -> str:
    """How run `b` stands to run `a`. `states` has `core, state, change_ns` for the cores that both have."""
    if equal:
        return "The runs are the same"
    if len(a.halted) or len(b.halted):
        return _hang(a, b)
    if (a.mode == "throughput") != (b.mode == "throughput"):
        side = "A" if a.mode == "throughput" else "B"
        return f"{side} measures throughput and the other latency, so their times do not compare"
    if b.mode == "throughput":
        before, after = ((trace.outputs or 0) / trace.length_ns for trace in (a, b))
        if before != after:
            old, new = (f"{plural(trace.outputs or 0, 'output')} in {format_ns(trace.length_ns)}" for trace in (a, b))
            return f"{ratio_words(before, after, 'lower', 'higher').capitalize()} throughput: {new}, against {old}"
        return _level("The same throughput", a, b)
    if a.length_ns == b.length_ns:
        return _level("The same latency", a, b)
    verdict = ratio_words(a.length_ns, b.length_ns, "faster", "slower")
    reason = _reason(states, b.length_ns - a.length_ns)
    if len(a.cores) != len(b.cores):
        verdict += f" on {plural(len(b.cores), 'core')} than on {len(a.cores):,}"
    return (
        f"{verdict[0].upper()}{verdict[1:]}: {reason or f'{format_ns(b.length_ns)} against {format_ns(a.length_ns)}'}"
    )


def _hang(a: Trace, b: Trace) -> str:
    def fate(trace: Trace) -> str:
        if len(trace.halted):
            return f"hangs after {format_ns(trace.length_ns)} on {name_cores(trace.halted['core'])}"
        return f"{'runs for' if trace.mode == 'throughput' else 'finishes in'} {format_ns(trace.length_ns)}"

    return f"B {fate(b)}; A {fate(a)}"


def _level(verdict: str, a: Trace, b: Trace) -> str:
    if a.energy_pj is None or b.energy_pj is None or a.energy_pj == b.energy_pj:
        return f"{verdict}, but the runs differ on the way"
    return f"{verdict}, with {ratio_words(a.energy_pj, b.energy_pj, 'less', 'more')} energy"


def _reason(states: pd.DataFrame, change_ns: float) -> str:
    """The state that moved most in the direction of the latency, and the cores on which it did."""
    moved = states[~states["state"].isin(["finished", "stuck"])]
    moved = moved.assign(ns=moved["change_ns"] * (1 if change_ns > 0 else -1)).query("ns > 0")
    roots = moved[~moved["state"].isin(["core", UNKNOWN])]
    if len(roots) and roots["ns"].max() >= _ROOT_SHARE * abs(change_ns):
        moved = roots
    if moved.empty:
        return ""
    top = moved.iloc[int(moved["ns"].argmax())]
    alike = moved[(moved["state"] == top["state"]) & (moved["ns"] >= top["ns"] / 2)]
    verb, tail = _PHRASES.get(top["state"], ("work", f"on {top['state']}"))
    amount = format_ns(alike["ns"].max())
    bound = "" if amount == format_ns(alike["ns"].min()) else "up to "
    direction = "more" if change_ns > 0 else "less"
    return f"{name_cores(alike['core'])} {verb}{'s' if len(alike) == 1 else ''} {bound}{amount} {direction} {tail}"
