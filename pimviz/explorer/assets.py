"""The page's script and style sheet, joined from the files in `web/`.

The files are ordinary ES modules. Neither a widget nor a report can load one file from another, so each is wrapped
in a function here. That takes two forms: `import { a, b as c } from "./x.js";` and `export` before a declaration.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

_WEB = Path(__file__).parent
_IMPORT = re.compile(r'^import\s*(\{[^}]*\})\s*from\s*"([^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|const|class) (\w+))", re.MULTILINE)


def script(entry: str, screens: Iterable[str]) -> str:
    """A JavaScript expression: the result of the `entry` module's `start`, given the modules of those `screens`."""
    wrapped: dict[str, str] = {}
    table = ", ".join(f"{json.dumps(name)}: {_require(name, wrapped)}" for name in sorted(set(screens)))
    call = f"{_require(entry, wrapped)}.start({{{table}}})"
    return '(() => {{\n"use strict";\nconst modules = {{}};\n{}\nreturn {};\n}})()'.format(
        "\n".join(wrapped.values()), call
    )


def _require(name: str, wrapped: dict[str, str]) -> str:
    """Add a module to `wrapped`, after those that it imports, and give the expression for its exports."""
    exports = f"modules[{json.dumps(name)}]"
    if name not in wrapped:

        def bind(found: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2]))
            return f"const {found[1].replace(' as ', ': ')} = {_require(other, wrapped)};"

        text = _IMPORT.sub(bind, (_WEB / name).read_text(encoding="utf-8"))
        names = ", ".join(found[2] for found in _EXPORT.finditer(text))
        body = _EXPORT.sub(r"\1", text)
        wrapped[name] = f"{exports} = (() => {{\n{body}\nreturn {{{names}}};\n}})();"
    return exports


def style() -> str:
    """Every style sheet. Those of the frame and the kit come first, so that a screen's rules win."""
    sheets = sorted(_WEB.rglob("*.css"), key=lambda sheet: (sheet.parent.name != "shell", sheet))
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
