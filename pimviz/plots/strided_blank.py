"""The styles, words and axes of a strided view's figure, which `strided.py` fills with arrays."""

from __future__ import annotations

from pimviz.analysis.strided import words
from pimviz.analysis.strided.cells import Fate, geometry_of
from pimviz.analysis.strided.subjects import Subject
from pimviz.plots import spans, theme
from pimviz.plots.theme import COLOURS, Spec

PARTS = {"buffer": "In the buffer", "view": "In the view", "addresses": "In address order"}

_COLOURS = {
    Fate.EMPTY: "fill",
    Fate.UNUSED: "waiting",
    Fate.OTHER: "transfer",
    Fate.MISSED: "pale",
    Fate.RIGHT: "crossbar",
}
_PATTERNS = {Fate.STRAY: "/", Fate.PAST: "\\", Fate.OUTSIDE: "x", Fate.SHARED: "+"}
_INKS = {"right": "paper", "unused": "text", "faulty": "fault", "upper": "text", "lower": "fault"}
_LANE = 0.48
_DOMAINS = {"xaxis": [0, 0.51], "xaxis2": [0.56, 1], "yaxis": [0.36, 1], "yaxis2": [0.36, 1], "yaxis3": [0, 0.22]}
"""Where each part lies in the figure of all three."""


def hover_sentences(subject: Subject) -> dict[str, str]:
    return {
        "buffer": f"{{0}}\n{'byte' if subject.layout.element.bytes else 'offset'} {{1}}",
        "view": "{0}\nlies at {1}",
    }


def strided_blank(subject: Subject, headline: str, part: str | None) -> Spec:
    makers = {"buffer": _buffer, "view": _view, "addresses": _strip}
    traces: list[Spec] = []
    layout: Spec = {"annotations": []}
    for name in makers if part is None else [part]:
        more, own = makers[name](subject)
        traces, layout = (
            traces + more,
            layout | own | {"annotations": layout["annotations"] + own.get("annotations", [])},
        )
    if part is None:
        for axis, domain in _DOMAINS.items():
            layout[axis]["domain"] = domain
        for axis, title in (("xaxis", PARTS["buffer"]), ("xaxis2", PARTS["view"])):
            layout[axis]["title"] = {"text": title}
        layout |= {"height": 520, "margin": {"l": 8, "r": 16, "t": 8, "b": 8}, "legend": {"y": 0.35, "yanchor": "top"}}
    return theme.figure(headline, traces, showlegend=part in (None, "buffer"), **layout)


def _marker(fate: Fate) -> Spec:
    if fate in _COLOURS:
        return {"color": COLOURS[_COLOURS[fate]], "line": {"width": 0}}
    return theme.HATCH | {"pattern": theme.HATCH["pattern"] | {"shape": _PATTERNS[fate]}}  # type: ignore[operator]


def _grid(subject: Subject, name: str, suffix: str) -> tuple[list[Spec], Spec]:
    axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
    hover = {"hoverinfo": "all", "hovertemplate": spans.hover_template(hover_sentences(subject)[name])}
    cells = spans.bin_trace([COLOURS[_COLOURS.get(fate, "fault")] for fate in Fate if fate], **hover)
    traces = [cells | {"uid": f"{name}-cells"}]
    area = {"fill": "toself", "fillcolor": COLOURS["fault-pale"]}
    for fate in _PATTERNS:
        traces.append(
            spans.line_trace(f"{name}-fault{fate:d}", "paper", 1.5, **area, fillpattern=_marker(fate)["pattern"])
        )
        traces.append(
            spans.line_trace(f"{name}-runs{fate:d}", "paper", 0, **area, fillpattern=_marker(fate)["pattern"])
        )
        traces += [spans.line_trace(f"{name}-pale{fate:d}", "paper", 2, **area)] if name == "view" else []
    traces.append(spans.line_trace(f"{name}-seams", "paper", 3))
    side = {"ticks": "", "constrain": "domain", "tickangle": 0, "ticklabelstandoff": 2}
    layout = {
        f"xaxis{suffix}": side | {"side": "top", "constraintoward": "left", "anchor": axes["yaxis"]},
        f"yaxis{suffix}": side | {"scaleanchor": axes["xaxis"], "constraintoward": "top", "anchor": axes["xaxis"]},
    }
    return [trace | axes for trace in traces], layout | {"height": 300}


def _buffer(subject: Subject) -> tuple[list[Spec], Spec]:
    traces, layout = _grid(subject, "buffer", "")
    entries = [
        spans.legend_entry(name, "fill") | {"marker": _marker(fate)} for fate, name in words.legend(subject).items()
    ]
    texts = {"lies": "{0}", "meant": "meant: {0}", "fetched": f"{words.verbs(subject)[1]}: {{0}}"}
    frames = [
        spans.line_trace(f"{name}-frame", width=2, dash="3px,2px" if name == "fetched" else "solid") for name in texts
    ]
    callout = {"ax": 0, "arrowhead": 0, "arrowwidth": 1, "arrowcolor": COLOURS["text"], "bgcolor": COLOURS["paper"]}
    layout["annotations"] = [callout | {"name": name, "text": text} for name, text in texts.items()]
    layout |= {"margin": {"l": 22, "r": 2, "t": 20, "b": 34}, "legend": {"y": 0, "yanchor": "top"}}
    return traces + entries + frames, layout


def _view(subject: Subject) -> tuple[list[Spec], Spec]:
    traces, layout = _grid(subject, "view", "2")
    number = {"type": "scatter", "mode": "text", "hoverinfo": "skip", "showlegend": False}
    more = [
        number | {"uid": f"view-{name}", "textfont": {"size": 10, "color": COLOURS[ink]}} for name, ink in _INKS.items()
    ]
    more.append(spans.line_trace("view-frame", width=2))
    return traces + [trace | {"xaxis": "x2", "yaxis": "y2"} for trace in more], layout | {
        "margin": {"l": 16, "r": 2, "t": 20, "b": 4}
    }


def _strip(subject: Subject) -> tuple[list[Spec], Spec]:
    lanes, unit = (
        ["as written", "on the chip"][: 1 + subject.on_chip],
        "bytes" if subject.layout.element.bytes else "elements",
    )
    hover: Spec = {"hovertemplate": f"{unit} %{{base:,}}–%{{customdata:,}}<extra></extra>"}
    traces = [
        spans.box_trace(f"strip{fate:d}", "fill", width=_LANE, marker=_marker(fate), **hover) for fate in Fate if fate
    ]
    gap, run = words.first_gap(subject), words.amount(subject, geometry_of(subject).used)
    clear: Spec = {"marker": {"color": theme.tint("paper", 0)}, "width": _LANE, "hoverinfo": "skip"}
    start = "from the first element" if not subject.first else f"from element {subject.first:,}"
    traces.append(
        spans.box_trace(
            "run", "fill", **clear, y=[1], text=[f"one run of {run} {start}"], textfont={"color": COLOURS["text"]}
        )
    )
    if gap is not None:
        skips: Spec = {
            "text": [f"skips {words.amount(subject, gap[1] - gap[0])}"],
            "textfont": {"color": COLOURS["muted"]},
        }
        traces.append(spans.box_trace("skips", "fill", **clear, y=[0], **skips, insidetextanchor="middle"))
    traces.append(spans.line_trace("thread", width=2, y=[-_LANE / 2, _LANE / 2, 1 - _LANE / 2, 1 + _LANE / 2]))
    names = {
        "tickvals": list(range(len(lanes))),
        "ticktext": lanes,
        "tickfont": {"color": COLOURS["text"]},
        "ticklabelstandoff": 4,
    }
    layout = {
        "height": 22 + 54 * len(lanes) + 6 * (len(lanes) == 1),
        "margin": {"l": 76, "r": 16, "t": 2, "b": 38},
        "uniformtext": {"minsize": 10, "mode": "hide"},
        "xaxis3": {
            "anchor": "y3",
            "tick0": 0,
            "tickformat": ",d",
            "tickangle": 0,
            "title": {"text": f"{unit} from the buffer's start"},
        },
        "yaxis3": {"anchor": "x3", "range": [len(lanes) - 0.7, -0.3], **names},
    }
    return [trace | {"xaxis": "x3", "yaxis": "y3"} for trace in traces], layout
