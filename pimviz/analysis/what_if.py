"""What to fix first: the run simulated again with one part's work made faster.

A part's share of the critical path misleads where another path takes over as soon as that one is shorter.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Sequence
from concurrent.futures import wait
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.sweeps.workers import Job, Task, awaiting, submitting
from pimviz.analysis.timing import critical_path
from pimviz.core.isa import Chip, Program, code_of, layers_of
from pimviz.core.isa.opcodes import IS_DISPATCHED, OP_NAMES
from pimviz.core.sim.speedup import Speedup
from pimviz.core.trace import NONE, Trace, events_of, sourced
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import percent, plural

CAVEAT = "Each is a bound on what a change could give, not a promise, and they do not add up."

_KINDS = ("layer", "op", "core")
_WORK = ("matrix", "vector", "local memory", "global memory", "network")
_WORK_OF_OP = {
    "mvmul": "crossbar reads",
    "lmv": "copies",
    "lldi": "fills",
    "ld": "loads from global memory",
    "st": "stores to global memory",
    "send": "sends",
    "recv": "receives",
    "vvadd": "vector additions",
}
_LEAST_SHARE = 0.005
_REPORT_SECONDS = 0.2
_known: weakref.WeakKeyDictionary[Trace, dict[Speedup, float]] = weakref.WeakKeyDictionary()


class Advice(NamedTuple):
    """What the run would save if one op's work took no time: in one `layer`, or with `None` everywhere."""

    layer: str | None
    op: str
    saved_ns: float
    share: float

    @property
    def sentence(self) -> str:
        work = f"{_WORK_OF_OP[self.op]} (`{self.op}`)" if self.op in _WORK_OF_OP else f"`{self.op}` instructions"
        subject = f"all {work}" if self.layer is None else f"the {work} of {self.layer}"
        return f"If {subject} took no time, the run would be {percent(self.share)} shorter."


def savings(trace: Trace, by: str, speedup: float, top: int | None = None, executor: Any = None) -> pd.DataFrame:
    """See `pimviz.what_if`. The run must be in latency mode."""
    check_question(by, speedup, top)
    program, _ = _inputs(trace)
    names, keys = _parts(trace, program, by)
    critical = _critical_work(trace, program).groupby(by)["ns"].sum()
    table = pd.DataFrame({by: names, "key": keys, "critical_ns": critical.reindex(keys, fill_value=0.0).to_numpy()})
    table = table.sort_values("critical_ns", ascending=False, kind="stable").iloc[:top]
    latency = np.array(_latencies(trace, [Speedup(float(speedup), **{by: key}) for key in table["key"]], executor))
    table = table.assign(latency_ns=latency, saved_ns=trace.length_ns - latency)
    table["saved_share"] = table["saved_ns"] / (trace.length_ns or 1.0)
    table = table.sort_values("saved_ns", ascending=False, kind="stable", ignore_index=True)
    return sourced(trace, table[[by, "latency_ns", "saved_ns", "saved_share", "critical_ns"]])


def advice(trace: Trace, count: int = 3, layer: str | None = None) -> list[Advice]:
    """The best few things to make faster, best first: an op of a layer, or an op where layers are not known.

    It costs one simulation for each, and one more: those with the most work on the critical path are tried. With
    `layer`, only that layer's ops are. Show `CAVEAT` beside them. A run that has no latency to shorten gives none.
    """
    if _lack(trace) or events_of(trace).empty:
        return []
    program, _ = _inputs(trace)
    names = layers.names if (layers := layers_of(program)) else ()
    work = _critical_work(trace, program)
    if layer is not None:
        work = work[work["layer"] == names.index(layer)] if layer in names else work[:0]
    ranked = work.groupby(["layer", "op"])["ns"].sum().sort_values(ascending=False, kind="stable")
    tried = [Speedup(math.inf, None if code == NONE else int(code), int(op)) for code, op in ranked.index[: count + 1]]
    found = []
    for speedup, latency in zip(tried, _latencies(trace, tried), strict=True):
        name, saved = None if speedup.layer is None else names[speedup.layer], trace.length_ns - latency
        found.append(Advice(name, OP_NAMES[speedup.op or 0], saved, saved / trace.length_ns))
    return sorted((each for each in found if each.share >= _LEAST_SHARE), key=lambda each: -each.saved_ns)[:count]


def check_question(by: str, speedup: float, top: int | None) -> None:
    """Refuse arguments of `what_if` that make no sense."""
    if by not in _KINDS:
        raise PimvizError(f'`by` must be "layer", "op" or "core", not {quote(by)}')
    if not isinstance(speedup, Real) or not speedup > 0:
        raise PimvizError(f"`speedup` must be a number above 0, such as 2 or math.inf, not {quote(speedup)}")
    if top is not None and (not isinstance(top, Integral) or top < 1):
        raise PimvizError(f"`top` must be a whole number above 0, not {quote(top)}")


def _lack(trace: Trace) -> str | None:
    if trace.program is None or trace.chip is None:
        return "the trace does not hold its program and chip, so it cannot be simulated again; a .parquet trace does"
    if len(trace.halted):
        return f"the run never finishes, so it has no latency to shorten: {plural(len(trace.halted), 'core')} stuck"
    return None if trace.mode == "latency" else "a run in throughput mode has no latency to shorten"


def _inputs(trace: Trace) -> tuple[Program, Chip]:
    if (lack := _lack(trace)) or trace.program is None or trace.chip is None:
        raise PimvizError(str(lack), trace.name or None)
    return trace.program, trace.chip


def _parts(trace: Trace, program: Program, by: str) -> tuple[Any, list[int]]:
    """The column that names each layer, op or core, and the number by which a `Speedup` knows it."""
    if by == "core":
        return program.core_ids, program.core_ids.tolist()
    if by == "op":
        used = np.flatnonzero(np.bincount(code_of(program).records["op"]))
        return pd.Categorical.from_codes(used, pd.Index(OP_NAMES)), used.tolist()
    if (layers := layers_of(program)) is None:
        raise PimvizError(
            'nothing here names the layer of each instruction; try by="op" or by="core"', trace.name or None
        )
    return pd.Categorical(layers.names, layers.names), list(range(len(layers.names)))


def _critical_work(trace: Trace, program: Program) -> pd.DataFrame:
    """The steps of the critical path that a `Speedup` shortens: their `ns`, and the numbers of `layer, op, core`."""
    path, code = critical_path(trace), code_of(program)
    path = path[path["cause"].isin(_WORK)]
    rows, layers = code.rows_at(path["core"], path["pc"]), layers_of(program)
    numbers = {"layer": NONE if layers is None else layers.codes[rows], "op": code.records["op"][rows].astype(int)}
    return path[["core", "ns"]].assign(**numbers)


def _latencies(trace: Trace, speedups: Sequence[Speedup], executor: Any = None) -> list[float]:
    """The latency with each speedup alone. None is simulated twice for one trace, or at all if it has no work."""
    program, chip = _inputs(trace)
    known, has_work = _known.setdefault(trace, {}), IS_DISPATCHED[code_of(program).records["op"]]
    wanted = [each for each in speedups if each not in known and (each.rows(program) & has_work).any()]
    with submitting(Job({"": program}, chip), executor) as submit, awaiting("What if", len(wanted), " runs") as report:
        futures = {submit(Task("", {}, speedup)): speedup for speedup in wanted}
        try:
            done = 0
            while done < len(futures):
                report(done := len(wait(futures, _REPORT_SECONDS).done))
        finally:
            for future in futures:
                future.cancel()
    for future, speedup in futures.items():
        if (outcome := future.result()).latency_ns is None:
            raise PimvizError(f"the changed run has no latency: {outcome.cause}", trace.name or None)
        known[speedup] = outcome.latency_ns
    return [known.get(speedup, trace.length_ns) for speedup in speedups]
