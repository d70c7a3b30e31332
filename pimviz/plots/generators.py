"""Which lines of a generator each setting emits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import plotly.graph_objects as go

from pimviz.analysis.generators import Generator, read_generator
from pimviz.plots.theme import COLOURS, SCALE, figure, text
from pimviz.support.files import StrPath
from pimviz.support.units import plural

_MOST_LABELS = 64


def generator_lines(generator: Generator | StrPath, settings: Iterable[Mapping[str, float]] | None = None) -> go.Figure:
    """A row per setting and a column per source line. By default, the settings are all those worth trying."""
    generator = generator if isinstance(generator, Generator) else read_generator(generator)
    variants = generator.variants(settings)
    rows = variants.settings.drop(columns=["output_lines", "error"]).to_dict("records")
    labels = [
        " ".join(str(name) if value is True else f"{name}={value}" for name, value in row.items() if value is not False)
        for row in rows
    ]
    lines = variants.lines.reindex(range(variants.lines.index.min(), variants.lines.index.max() + 1), fill_value=False)
    sizes = variants.settings.output_lines
    never = f"; {plural(len(variants.unreached), 'line')} never" if variants.unreached else ""
    plot = figure(
        f"{plural(len(rows), 'setting')} emit from {sizes.min():,} to {sizes.max():,} lines{never}",
        height=200 + 14 * min(len(rows), _MOST_LABELS),
        xaxis={"title": "source line"},
        yaxis={"autorange": "reversed", "type": "category", "tickfont": {"size": 10}},
    )
    plot.add_heatmap(
        z=lines.to_numpy("uint8").T,
        x=lines.index.to_numpy(),
        y=[text(label or "no switch") for label in labels],
        zmin=0,
        zmax=1,
        colorscale=SCALE,
        showscale=False,
        ygap=int(len(rows) <= _MOST_LABELS),
        hovertemplate="line %{x}<br>%{y}<br>emitted: %{z}<extra></extra>",
    )
    for line in variants.unreached[:_MOST_LABELS]:
        plot.add_shape(
            type="rect",
            x0=line - 0.5,
            x1=line + 0.5,
            y0=0,
            y1=1,
            yref="paper",
            line_width=0,
            fillcolor=COLOURS["muted"],
            opacity=0.6,
            name="never emitted",
            legendgroup="never",
            showlegend=line == variants.unreached[0],
        )
    return plot
