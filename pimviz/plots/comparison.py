"""What changed between two dumps by op, and between two runs by layer."""

from __future__ import annotations

import pandas as pd

from pimviz.analysis.diff.dumps import DumpDiff, diff_dumps
from pimviz.analysis.diff.headline import times_compare
from pimviz.core.ir import Dump
from pimviz.plots import theme
from pimviz.plots.paper_bars import Panel, bars, scaled
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import format_ns, format_pj
from pimviz.workspace.compare import Source, TraceDiff, WorkspaceDiff, as_run_diff

_BARS = {"removed": "waiting", "added": "crossbar", "changed": "transfer"}
_KINDS = {"critical_ns": "time", "energy_pj": "energy"}
_MEASURES = {
    "critical_ns": ("critical path", ("ns", "µs", "ms", "s")),
    "energy_pj": ("dynamic energy", ("pJ", "nJ", "µJ", "mJ", "J")),
}


@theme.picture
def op_changes(a: DumpDiff | Dump | StrPath, b: Dump | StrPath | None = None) -> theme.Spec:
    """A bar for each op name: how many were removed, added and changed. `a` may instead be the result of `diff`."""
    if not isinstance(a, DumpDiff):
        if b is None:
            raise PimvizError("op_changes takes two dumps, or the diff of two dumps")
        a = diff_dumps(a, b)
    names = [theme.text(name) for name in a.summary["op"]]
    traces = [
        {"type": "bar", "orientation": "h", "x": a.summary[change].tolist(), "y": names, "name": change}
        | {"marker": {"color": theme.COLOURS[colour]}, "hovertemplate": f"%{{y}}: %{{x:,}} {change}<extra></extra>"}
        for change, colour in _BARS.items()
    ]
    return theme.figure(
        a.headline,
        traces,
        barmode="stack",
        height=110 + 22 * max(len(names), 2),
        xaxis={"title": {"text": "ops"}, "tickformat": ",d", **({"dtick": 1} if len(a.changes) < 10 else {})},
        yaxis={"type": "category", "autorange": "reversed"},
        legend={"traceorder": "normal"},
    )


def layers_headline(result: TraceDiff) -> str:
    """The layer whose time on the critical path changed most; or else the one whose energy did."""
    if not times_compare(result.a, result.b):
        return result.headline
    for name, worded, of in (("critical_ns", format_ns, "on the critical path"), ("energy_pj", format_pj, "energy")):
        changes = result.layers.set_index("layer")[f"change_{name}"].fillna(0)
        if changes.any():
            layer = str(changes.abs().idxmax())
            amount = f"{worded(abs(changes[layer]))} {'more' if changes[layer] > 0 else 'less'}"
            return f"{layer} changes most: it takes {amount} {of} in {result.names[1]}"
    is_known = {word: result.layers[f"change_{name}"].notna().all() for name, word in _KINDS.items()}
    same, unknown = (" or ".join(word for word in is_known if is_known[word] == wanted) for wanted in (True, False))
    parts = [same and f"no layer changes in {same}", unknown and f"one trace does not give {unknown} by layer"]
    return "; ".join(filter(None, parts)).capitalize()


@theme.picture
def compare_layers(a: Source | TraceDiff | WorkspaceDiff, b: Source | None = None) -> theme.Spec:
    """Each layer's time on the critical path and its energy, in two runs. `a` may instead be the result of `diff`."""
    result = as_run_diff(a, b)
    if result.layers.empty:
        raise PimvizError("the change by layer needs two runs that both know the layer of each instruction")
    table = result.layers.set_index("layer")
    panels = []
    for name, (title, units) in _MEASURES.items():
        both = pd.DataFrame({run: table[f"{side}_{name}"] for side, run in zip("ab", result.names, strict=True)})
        values, unit = scaled(both, units, both.max().max())
        panels.append(Panel(f"{title} ({unit})", values))
    return bars(layers_headline(result), panels)
