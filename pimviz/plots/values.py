"""Expected against actual values, as heat maps."""

from __future__ import annotations

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from pimviz.core.execution import Divergence, OutputTrace, first_divergence
from pimviz.core.execution.data import Inputs
from pimviz.core.execution.grids import Grid
from pimviz.core.execution.mismatch import comparison_of
from pimviz.core.ir import Dump
from pimviz.plots import theme
from pimviz.support.files import StrPath


def divergence(source: Divergence | OutputTrace | Dump | StrPath | None, inputs: Inputs = None) -> go.Figure:
    """What was expected, what the chip gives, and where they differ.

    `source` is a result of `first_divergence` or `trace_output`, or a dump to run with `inputs`.
    """
    found = source if isinstance(source, Divergence | OutputTrace | None) else first_divergence(source, inputs)
    if found is None:
        return theme.figure("No values differ", xaxis_visible=False, yaxis_visible=False, height=140)
    grid = Grid.of(found.expected_values.shape)
    binned = grid.bin_rows * grid.bin_columns > 1
    titles = ["Expected" if isinstance(found, Divergence) else "Reference", "Actual", "Wrong elements"]
    figure = theme.figure(found.headline, height=520 if grid.wide else 420, margin_t=90)
    shape = {"rows": 3, "shared_xaxes": True} if grid.wide else {"cols": 3, "shared_yaxes": True}
    make_subplots(subplot_titles=titles, figure=figure, **shape)

    place = {
        "x0": (grid.bin_columns - 1) / 2,
        "dx": grid.bin_columns,
        "y0": (grid.bin_rows - 1) / 2,
        "dy": grid.bin_rows,
    }
    hover = "row %{y}, column %{x}<br>%{z:.6g}<extra></extra>"
    maps = [
        go.Heatmap(z=grid.means(values), coloraxis="coloraxis", name=title, hovertemplate=hover, **place)
        for title, values in zip(titles, (found.expected_values, found.actual_values), strict=False)
    ]
    red = [[0, theme.COLOURS["fill"]], [1, theme.COLOURS["fault"]]]
    wrong = grid.counts(comparison_of(found).wrong)
    maps.append(
        go.Heatmap(
            z=wrong, zmin=0, zmax=1, colorscale=red, showscale=False, name=titles[2], hovertemplate=hover, **place
        )
    )
    for number, heat_map in enumerate(maps, 1):
        figure.add_trace(heat_map, row=number if grid.wide else 1, col=1 if grid.wide else number)

    def whole_ticks(length: int) -> dict[str, int]:
        return {"dtick": 1} if length <= 8 else {}

    figure.update_annotations(font_size=12)
    figure.update_yaxes(autorange="reversed", **whole_ticks(grid.rows))
    figure.update_xaxes(**whole_ticks(grid.columns))
    figure.update_yaxes(title_text=_dimensions(0, grid.split), col=1)
    figure.update_xaxes(title_text=_dimensions(grid.split, len(grid.shape)), row=3 if grid.wide else 1)
    bar = f"mean of<br>{grid.bin_rows}×{grid.bin_columns}" if binned else "value"
    return figure.update_layout(coloraxis={"colorscale": theme.SCALE, "colorbar": {"title": bar, "thickness": 12}})


def _dimensions(start: int, stop: int) -> str:
    return "" if stop <= start else f"dim {start}" if stop == start + 1 else f"dims {start}–{stop - 1}"
