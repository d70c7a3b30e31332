"""What changed between two dumps, by op."""

from __future__ import annotations

import plotly.graph_objects as go

from pimviz.analysis.diff.dumps import DumpDiff, diff_dumps
from pimviz.core.ir import Dump
from pimviz.plots import theme
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath

_BARS = {"removed": "waiting", "added": "crossbar", "changed": "transfer"}


def op_changes(a: DumpDiff | Dump | StrPath, b: Dump | StrPath | None = None) -> go.Figure:
    """A bar for each op name: how many were removed, added and changed. `a` may instead be the result of `diff`."""
    if not isinstance(a, DumpDiff):
        if b is None:
            raise PimvizError("op_changes takes two dumps, or the diff of two dumps")
        a = diff_dumps(a, b)
    summary = a.summary
    names = [theme.text(name) for name in summary["op"]]
    figure = theme.figure(a.headline, barmode="stack", height=180 + 22 * max(len(names), 2))
    for change, colour in _BARS.items():
        figure.add_bar(
            x=summary[change].tolist(),
            y=names,
            name=change,
            orientation="h",
            marker_color=theme.COLOURS[colour],
            hovertemplate=f"%{{y}}: %{{x:,}} {change}<extra></extra>",
        )
    return figure.update_layout(
        xaxis={"title": "ops", "tickformat": ",d", "dtick": 1 if len(a._op_changes) < 10 else None},
        yaxis={"type": "category", "autorange": "reversed", "automargin": True},
        legend_traceorder="normal",
    )
