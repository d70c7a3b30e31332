"""One look for every figure, and the marks that figures share. Red is for faults alone.

A picture is built as a plain dict, a `Spec`. `@picture` makes the public function that returns it as a plotly figure;
the explorer sends the dict to the page, and so skips plotly's validation, which costs more than most pictures do.
"""

from __future__ import annotations

import functools
import html
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import plotly.graph_objects as go

P = ParamSpec("P")
Spec = dict[str, Any]

PALETTE = {
    "paper": ("#ffffff", "#111111"),
    "band": ("#f5f6f8", "#1d1e22"),
    "fill": ("#eceff2", "#26282d"),
    "line": ("#d9dde2", "#383b42"),
    "text": ("#1b1e23", "#eceef1"),
    "muted": ("#59636e", "#9ba4af"),
    "on-deep": ("#fefefe", "#fefefe"),  # text on a dark mark
    "on-bright": ("#1b1e24", "#1b1e24"),  # text on a light mark
    "crossbar": ("#1f5fbf", "#4d8df7"),
    "vector": ("#2aa88a", "#7fe0c8"),
    "transfer": ("#e69f00", "#f5b031"),  # send, receive, wait and sync
    "memory": ("#7b2d6e", "#b25aa3"),  # load, store and local copies
    "waiting": ("#b4bbc4", "#4d535c"),
    "pale": ("#b9cdea", "#2c4670"),
    "fault": ("#c8251a", "#ff7468"),
    "fault-pale": ("#fce8e6", "#3d1b18"),
    # Why a core waits.
    "front-end": ("#5a6470", "#8b949f"),
    "hazard": ("#56b4e9", "#8fd3fa"),
    "port": ("#8a6a1c", "#94742a"),
    "local-memory": ("#a58fe0", "#8f7ad0"),
    "global-memory": ("#e08fc0", "#eba3cf"),
    # The units of another simulator.
    "other-1": ("#4b4fa8", "#8a8ee8"),
    "other-2": ("#8fae3a", "#b3d05c"),
    "other-3": ("#127a8a", "#35a9ba"),
    "other-4": ("#b08968", "#c9a686"),
    # Layers, in turn. Neighbours differ in lightness too.
    "layer-0": ("#33479b", "#7f92e6"),
    "layer-1": ("#7cc3e8", "#a9dcf6"),
    "layer-2": ("#1d7a4a", "#43a974"),
    "layer-3": ("#d9c25e", "#ead97f"),
    "layer-4": ("#9a4a96", "#c071bb"),
    "layer-5": ("#6cc7b4", "#93e3d2"),
    "layer-6": ("#7d6a22", "#a8913a"),
    "layer-7": ("#c7a4e0", "#dcc2f0"),
    "layer-8": ("#1f6f8f", "#3f9cc2"),
    "layer-9": ("#efa968", "#f5c291"),
}
"""Each colour on light and on dark paper. A figure has the light one, which the page exchanges for the dark."""

COLOURS = {name: light for name, (light, _) in PALETTE.items()}
SCALE = [[0.0, COLOURS["fill"]], [1.0, COLOURS["crossbar"]]]
MONOSPACE = "ui-monospace, Menlo, Consolas, Liberation Mono, monospace"
NS_PER_S = 1e9

HATCH = {
    "color": COLOURS["fault-pale"],
    "pattern": {"shape": "/", "fgcolor": COLOURS["fault"], "bgcolor": COLOURS["fault-pale"], "size": 6},
    "line": {"width": 1, "color": COLOURS["fault"]},
}
"""The marker of a bar that is a fault. A filled scatter takes `HATCH["pattern"]` as its `fillpattern`."""

_LAYER_COLOURS = [colour for name, colour in COLOURS.items() if name.startswith("layer-")]
_TITLE_LETTERS = 80
_AXIS = {
    "automargin": True,
    "showgrid": False,
    "zeroline": False,
    "gridcolor": COLOURS["fill"],
    "linecolor": COLOURS["line"],
    "tickcolor": COLOURS["waiting"],
    "ticklen": 4,
    "tickfont": {"color": COLOURS["muted"]},
    "title": {"font": {"size": 11, "color": COLOURS["muted"]}, "standoff": 6},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "Helvetica, Arial, Liberation Sans, sans-serif", "size": 11, "color": COLOURS["text"]},
        "paper_bgcolor": COLOURS["paper"],
        "plot_bgcolor": COLOURS["paper"],
        "colorway": _LAYER_COLOURS,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "barmode": "overlay",
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": COLOURS["paper"],
            "bordercolor": COLOURS["waiting"],
            "align": "left",
            "font": {"size": 12, "color": COLOURS["text"]},
        },
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"color": COLOURS["muted"]}},
        "xaxis": _AXIS | {"ticks": "outside"},
        "yaxis": _AXIS,
    }
}


def picture(build: Callable[P, Spec]) -> Callable[P, go.Figure]:
    """The public form of a function that builds a `Spec`. The builder itself is its `spec`."""

    @functools.wraps(build)
    def draw(*arguments: P.args, **keywords: P.kwargs) -> go.Figure:
        return as_figure(build(*arguments, **keywords))

    draw.spec = build  # type: ignore[attr-defined]
    return draw


def as_figure(spec: Spec) -> go.Figure:
    import plotly.graph_objects as go  # A report or a first screen never needs it.

    return go.Figure(spec)


def figure(headline: str, data: Iterable[Spec], **layout: Any) -> Spec:
    """A figure in the theme, under a headline that is plain text. The page shows the headline itself instead."""
    return {"data": list(data), "layout": {"template": _TEMPLATE, "title": title(headline), **layout}}


def title(headline: str, letters: int = _TITLE_LETTERS) -> Spec:
    """The headline in lines of at most so many letters."""
    lines = textwrap.wrap(headline, letters)
    raised = 18 * len(lines) + 1 if lines[1:] else 0  # With `automargin`, plotly draws several lines too high.
    return {
        "text": "<br>".join(f"<b>{text(line)}</b>" for line in lines),
        "font": {"size": 14},
        "x": 0,
        "xanchor": "left",
        "y": 1,
        "yanchor": "top",
        "yref": "container",
        "automargin": True,
        "pad": {"l": 8, "t": 10 + raised, "b": 6 - raised},
    }


def text(label: object) -> str:
    """Users' text for a title, tick or hover label. plotly would read it as markup, or as a template."""
    return html.escape(str(label), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def tint(name: str, opacity: float) -> str:
    """A colour of the theme, partly transparent."""
    return "rgba({},{},{},{:.3g})".format(*bytes.fromhex(COLOURS[name][1:]), opacity)


def layer_colour(position: int) -> str:
    """The colour of the layer at this position in the model's order."""
    return _LAYER_COLOURS[position % len(_LAYER_COLOURS)]


def selects(*keys: str, **also: Any) -> Spec:
    """A trace's `meta`: a click on a mark sets `keys` to the mark's `customdata`, and applies the patch `also`.

    With one key, `customdata` has a value for each mark; with several, a row. NaN and `None` clear a key.
    """
    return {"selects": list(keys), "also": also}


def boxes(
    x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike, marker: str | Spec, hover: Sequence[str] | None = None
) -> Spec:
    """Rectangles as one trace of bars, in a colour or with a whole `marker`. `hover` is markup: see `text`."""
    left, right, low, high = np.broadcast_arrays(*(np.atleast_1d(np.asarray(end, float)) for end in (x0, x1, y0, y1)))
    return {
        "type": "bar",
        "orientation": "h",
        "base": left.copy(),
        "x": right - left,
        "y": (low + high) / 2,
        "width": np.abs(high - low),
        "marker": {"color": marker, "line": {"width": 0}} if isinstance(marker, str) else marker,
        "showlegend": False,
        **({"hoverinfo": "skip"} if hover is None else {"hoverinfo": "text", "hovertext": list(hover)}),
    }


def outline(x0: float, x1: float, y0: float, y1: float, axes: tuple[str, str] = ("x", "y")) -> Spec:
    """The shape that marks what is selected."""
    corners = {"x0": float(x0), "x1": float(x1), "y0": float(y0), "y1": float(y1)}
    return {"type": "rect", "xref": axes[0], "yref": axes[1], **corners, "line": {"color": COLOURS["text"], "width": 2}}


def legend_key(name: str, colour: str) -> Spec:
    """A trace that only puts a square of a colour of the theme into the legend."""
    marker = {"symbol": "square", "size": 11, "color": COLOURS[colour]}
    return {"type": "scatter", "mode": "markers", "name": name, "x": [None], "y": [None], "marker": marker}


def time_axis(from_ns: float, to_ns: float) -> Spec:
    """An axis in seconds, so that plotly labels it in ns, µs or ms at any zoom. Divide times by `NS_PER_S`."""
    span = [from_ns / NS_PER_S, to_ns / NS_PER_S]
    return {"range": span, "exponentformat": "SI", "minexponent": 0, "ticksuffix": "s", "tickangle": 0}
