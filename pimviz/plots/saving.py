"""Saving a figure at the size that it will have in print."""

from __future__ import annotations

import copy
import html
import math
import re
import struct
import zlib
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pimviz.plots import theme
from pimviz.plots.greys import apart_in_grey
from pimviz.plots.paper_bars import legend_height
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath, replacing

if TYPE_CHECKING:
    import plotly.graph_objects as go

WIDTHS_MM = {"column": 85.0, "page": 178.0}

_LEAST_PIXELS = 11
"""The smallest type of a saved figure. It is printed at `_LEAST_POINTS`, which sets the scale of all else."""
_LEAST_POINTS = 7.05  # 7, with room for rounding a page to whole pixels
_MM_PER_INCH = 25.4
_CSS_DPI = 96
_PNG_DPI = 600
_WIDTH_RANGE_MM = (30, 1000)
_TITLE_LETTER_PIXELS = 8
_TITLE_LINE_PIXELS = 20
_AXIS_PIXELS = 30
_LEGEND_PIXELS = 245
"""The width of the row of a legend that `legend_height` counts on."""
_PNG_HEADER_BYTES = 33
_NO_MARGINS = "<style>@page { margin: 0 } img { display: block }</style>"
"""Without it, a PDF has margins, which shrink the figure and cut off its foot."""
_INSTALL = 'in a clone of pimviz, run pip install ".[figures]"'


def save(figure: go.Figure, path: StrPath, width: str | float = "column", *, title: bool = False) -> Path:
    """Write the figure as SVG, PNG or PDF, by the suffix, and give the path. No type in it is smaller than 7 pt.

    `width` is "column" (85 mm), "page" (178 mm) or millimetres. A paper gives a figure a caption, so its `title` is
    left out unless asked for. This needs kaleido, and Chrome or Chromium.
    """
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("svg", "png", "pdf"):
        raise PimvizError("the name of a figure must end in .svg, .png or .pdf", path)
    if not hasattr(figure, "to_plotly_json"):
        raise PimvizError(f"expected a plotly figure, not a {type(figure).__name__}")
    mm = WIDTHS_MM.get(width) if isinstance(width, str) else width
    if not isinstance(mm, Real) or not _WIDTH_RANGE_MM[0] <= mm <= _WIDTH_RANGE_MM[1]:
        sizes = "{} to {}".format(*_WIDTH_RANGE_MM)
        raise PimvizError(f'the width must be "column", "page" or {sizes} millimetres, not {quote(width)}')
    inches = float(mm) / _MM_PER_INCH
    spec = for_print(figure, int(inches * 72 * _LEAST_PIXELS / _LEAST_POINTS), title)
    pixels, height = spec["layout"]["width"], spec["layout"]["height"]
    with replacing(path) as temporary:
        temporary.touch()  # A path that cannot be written is refused before a browser starts.
        scale = inches * (_PNG_DPI if kind == "png" else _CSS_DPI) / pixels
        image = _rendered(spec, {"format": kind, "width": pixels, "height": height, "scale": scale})
        if kind == "svg":
            size = f'width="{mm:g}mm" height="{mm * height / pixels:.2f}mm"'
            image = re.sub(rb'width="[\d.]+" height="[\d.]+"', size.encode(), image, count=1)
        temporary.write_bytes(_with_resolution(image) if kind == "png" else image)
    return Path(path)


def for_print(figure: go.Figure, pixels: int, title: bool) -> theme.Spec:
    """The figure laid out at this width, with all its type raised to the least size, and readable in grey."""
    spec = _with_least_type(copy.deepcopy(figure.to_plotly_json()))
    spec["data"] = apart_in_grey(spec["data"])
    layout = spec["layout"]
    layout |= {"width": pixels, "height": layout.get("height", round(0.66 * pixels))}
    layout["height"] = min(layout["height"], _most_height(spec, pixels))
    layout["uniformtext"] = {"minsize": _LEAST_PIXELS, "mode": "hide"}  # plotly would shrink the text of a small bar.
    across = layout.get("xaxis", {})
    if "ticktext" in across and "tickvals" in across:  # Even on end, each label needs the height of its type.
        every = math.ceil(len(across["ticktext"]) * (_LEAST_PIXELS + 1) / (pixels - 2 * _AXIS_PIXELS))
        if every > 1:
            across |= {name: figure.layout.xaxis[name][::every] for name in ("tickvals", "ticktext")}
    heading = layout.pop("title", {})
    if title and heading.get("text"):
        words = html.unescape(re.sub("<[^>]*>", "", heading["text"].replace("<br>", " ")))
        layout["title"] = theme.title(words, pixels // _TITLE_LETTER_PIXELS)
        layout["height"] += _TITLE_LINE_PIXELS * (layout["title"]["text"].count("<br>") + 2)
    return spec


def _most_height(spec: theme.Spec, pixels: int) -> float:
    """What a figure can fill at this width, if it is one picture whose marks keep their shape."""
    x, y = (spec["layout"].get(axis, {}) for axis in ("xaxis", "yaxis"))
    if y.get("scaleanchor") != "x" or "yaxis2" in spec["layout"] or "range" not in x or "range" not in y:
        return math.inf
    across, down = (abs(axis["range"][1] - axis["range"][0]) for axis in (x, y))
    keys = [trace["name"] for trace in spec["data"] if "name" in trace and trace.get("showlegend", True)]
    return round(pixels * down / (across or 1)) + _AXIS_PIXELS + legend_height(keys, pixels / _LEGEND_PIXELS)


def _with_least_type(value: Any, key: str = "") -> Any:
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        return [_with_least_type(item) for item in value]
    if not isinstance(value, dict):
        return value
    raised = {name: _with_least_type(item, name) for name, item in value.items()}
    if key.endswith("font") and isinstance(raised.get("size"), Real):
        raised["size"] = max(raised["size"], _LEAST_PIXELS)
    return raised


def _rendered(spec: theme.Spec, options: dict[str, Any]) -> bytes:
    try:
        import kaleido
        from kaleido import errors
    except ImportError:
        raise PimvizError(f"saving a figure needs kaleido 1.0 or later: {_INSTALL}") from None
    page = kaleido.PageGenerator(mathjax=False)  # It would fetch MathJax from the network.
    page.header += _NO_MARGINS
    try:
        return bytes(kaleido.calc_fig_sync(spec, opts=options, kopts={"page_generator": page}))
    except (errors.ChromeNotFoundError, errors.BrowserFailedError) as error:
        cause = "saving a figure needs Chrome or Chromium: install one, run plotly_get_chrome, or set BROWSER_PATH"
        raise PimvizError(cause) from error


def _with_resolution(png: bytes) -> bytes:
    """With a `pHYs` chunk, which tells LaTeX and word processors the size."""
    per_metre = round(_PNG_DPI / _MM_PER_INCH * 1000)
    chunk = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
    whole = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:_PNG_HEADER_BYTES] + whole + png[_PNG_HEADER_BYTES:]
