"""The page's script and style sheet, and plotly.js. `npm run build` makes the script from `main.js`."""

from __future__ import annotations

import functools
import zlib
from importlib import resources
from pathlib import Path

from pimviz.plots.theme import PALETTE

_HERE = Path(__file__).parent


def script() -> str:
    return (_HERE / "bundle.js").read_text(encoding="utf-8")


def style() -> str:
    """The theme's colours, then the shell's sheets, then the screens', whose rules thereby win."""
    colours = "".join(f"--pv-{name}: light-dark({light}, {dark});" for name, (light, dark) in PALETTE.items())
    sheets = [*sorted(_HERE.glob("shell/*.css")), *sorted(_HERE.glob("screens/*/*.css"))]
    return "\n".join([f".pv {{{colours}}}", *(sheet.read_text(encoding="utf-8") for sheet in sheets)])


@functools.cache
def plotly_js(level: int) -> bytes:
    """The copy that the plotly package has, compressed."""
    return zlib.compress((resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes(), level)
