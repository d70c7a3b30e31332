"""One look for every figure. A colour means the same here as in the explorer, and red is for faults alone."""

from __future__ import annotations

import html
from typing import Any

import plotly.graph_objects as go

COLOURS = {
    "crossbar": "#1f5fbf",
    "vector": "#2aa88a",
    "transfer": "#e69f00",  # send, receive, wait and sync
    "memory": "#7b2d6e",  # load, store and local copies
    "waiting": "#9aa3ad",
    "fault": "#c8251a",
    "text": "#1b1e23",
    "muted": "#59636e",
    "fill": "#eceff2",
    "pale": "#b9cdea",
    "line": "#d9dde2",
    # Why a core waits.
    "front-end": "#59636e",
    "hazard": "#56b4e9",
    "port": "#8a6a1c",
    "local-memory": "#a58fe0",
    "global-memory": "#e08fc0",
    # The units of another simulator.
    "other-1": "#4b4fa8",
    "other-2": "#8fae3a",
    "other-3": "#127a8a",
    "other-4": "#b08968",
}
SCALE = [[0.0, COLOURS["fill"]], [1.0, COLOURS["crossbar"]]]


def text(label: object) -> str:
    """Users' text for a title, tick or hover label. plotly would read it as markup, or as a template."""
    return html.escape(str(label), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def figure(headline: str, **layout: Any) -> go.Figure:
    """An empty figure in the theme, under a headline that is plain text."""
    result = go.Figure(
        layout={
            "template": "simple_white",
            "title": {"text": f"<b>{text(headline)}</b>", "x": 0.01, "font": {"size": 16}},
            "font": {"family": "system-ui, Helvetica, Arial, sans-serif", "size": 12, "color": COLOURS["text"]},
            "margin": {"l": 70, "r": 20, "t": 80, "b": 50},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        }
    )
    return result.update_layout(**layout)
