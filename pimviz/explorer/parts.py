"""The pieces of a screen: text, tables, controls and pictures. `shell/render.js` turns each into elements.

Content is text, a number, a part, or a list of these; `None` and `False` are left out. Text never becomes markup.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pimviz.explorer.expression import Expression

Content = Any
Patch = Mapping[str, Any]
"""A change of the selection. `None` clears a key."""

Target = str | tuple[str, str]
"""The key of the selection that a control sets; or a key that holds a dict, and the entry of that dict.
While the selection lacks that dict, it starts from the one in the control's patch."""


@dataclass(frozen=True)
class Part:
    kind: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Zoom:
    """The selection's `key` holds the span of an axis that is in sight, or nothing for the `whole` span.

    `scale` is how many of the key's units make one of the axis. With `wheel=False` the axis zooms only with Alt held.
    """

    key: str
    whole: tuple[float, float]
    least: float
    axis: str = "x"
    scale: float = 1.0
    wheel: bool = True


@dataclass(frozen=True)
class Picture:
    """A figure of `pimviz.plots`, under a caption. `name` says what it shows, and is unique on its screen.

    It is as high as its figure; or, given `least_height`, it takes the room that the screen has left. A click on a
    mark applies the mark's patch (see `theme.selects`), and a click beside all marks applies `cleared`.
    """

    name: str
    figure: Expression[Any]
    caption: Content = None
    note: Content = None
    zooms: Sequence[Zoom] = ()
    least_height: int | None = None
    cleared: Patch | None = None
    leads: Mapping[str, Patch] | None = None
    """More of a mark's patch, by its `customdata`, where only the screen can know it."""
    shift_key: str | None = None
    """A click with Shift sets this key to the mark's `customdata`, and does no more."""


def pictures_in(content: Content) -> list[Picture]:
    if isinstance(content, Part):
        return pictures_in(content.arguments)
    if isinstance(content, list | tuple):
        return [found for each in content for found in pictures_in(each)]
    return [content] if isinstance(content, Picture) else []


def _part(kind: str, *arguments: Any) -> Part:
    return Part(kind, arguments)


def go(**patch: Any) -> Part:
    """What a click does: it changes the selection."""
    return _part("go", patch)


def act(work: Expression[Callable[[dict[str, Any]], Patch | None]]) -> Part:
    """What a click does: it calls `work` with the selection, applies the patch that it gives, and redraws."""
    return _part("act", work)


def code(*text: Content) -> Part:
    return _part("code", text)


def prose(text: str) -> Content:
    """A message, with what stands between backquotes set as code."""
    pieces = text.split("`")
    return [code(piece) if at % 2 else piece for at, piece in enumerate(pieces)] if len(pieces) % 2 else text


def strong(*text: Content) -> Part:
    return _part("strong", text)


def muted(*text: Content) -> Part:
    return _part("muted", text)


def fault(*text: Content) -> Part:
    return _part("fault", text)


def paragraph(*text: Content) -> Part:
    return _part("paragraph", text)


def error_box(message: str) -> Part:
    return _part("errorBox", message)


def caption(title: Content, *note: Content) -> Part:
    return _part("caption", title, *note)


def section(title: Content, *content: Content) -> Part:
    return _part("section", title, content)


def folded(title: Content, *content: Content) -> Part:
    """Content that a click on its title shows."""
    return _part("folded", title, content)


def box(style: str, *content: Content, inline: bool = False, title: str | None = None) -> Part:
    """An element of the classes in `style`, for a screen's own style sheet."""
    return _part("box", style, content, inline, title)


def toolbar(*items: Content) -> Part:
    return _part("toolbar", items)


def spacer() -> Part:
    return _part("spacer")


def columns(*contents: Content, shares: Sequence[float] = (), least_width: int = 300) -> Part:
    """Contents side by side, in proportion to `shares`; or one below the other where that would be too narrow."""
    return _part("columns", contents, shares, least_width)


def later(content: Expression[Content], meanwhile: str) -> Part:
    """Slow text and tables, which the page asks for once the rest is drawn."""
    return _part("later", content, meanwhile)


def slot(name: str) -> Part:
    """The place of an element that the screen's script makes, such as a listing."""
    return _part("slot", name)


def swatch(colour: str) -> Part:
    """A sample of a colour of the theme, by name; "hatch" is the pattern of a fault."""
    return _part("swatch", colour)


def legend(entries: Iterable[tuple[str, Content]]) -> Part:
    return _part("legend", list(entries))


def facts(pairs: Iterable[tuple[Content, Content] | None]) -> Part:
    """Labels on the left, and values on the right."""
    return _part("facts", list(pairs))


def row(*cells: Content, click: Part | None = None, selected: bool = False, style: str | None = None) -> Part:
    return _part("row", cells, click, selected, style)


def table(headings: Sequence[str], rows: Iterable[Part], limit: int = 200) -> Part:
    """A heading that ends in ">" sets its column to the right. Rows past `limit` wait behind a link."""
    return _part("table", headings, list(rows), {"limit": limit})


def card(*content: Content, click: Part | None = None) -> Part:
    return _part("card", content, click)


def link(label: Content, click: Part, title: str | None = None) -> Part:
    return _part("link", label, click, title)


def button(label: Content, click: Part, title: str | None = None) -> Part:
    return _part("button", label, click, title)


def show_in(*tabs: str, **patch: Any) -> Part:
    """A link to each of those tabs that the source has. `patch` goes into the selection on the way."""
    return _part("showIn", tabs, patch)


def picker(label: str, key: Target, options: Iterable[tuple[Any, str]], value: Any, **also: Any) -> Part:
    """A drop-down list of `(value, text)`. A choice sets `key`, and applies the patch `also`."""
    return _part("picker", label, key, list(options), value, also)


def segments(label: str, key: Target, options: Iterable[tuple[Any, str]], value: Any, **also: Any) -> Part:
    """As `picker`, but a row of buttons."""
    return _part("segments", label, key, list(options), value, also)


def slider(label: str, key: Target, values: range, value: int, text: Content, **also: Any) -> Part:
    """A slider that sets `key` to one of `values`, with `text` beside it."""
    return _part("slider", label, key, [values.start, values.step, len(values)], value, text, also)


def text_box(label: str, key: Target, value: str | None, placeholder: str = "", lines: int = 1, **also: Any) -> Part:
    """Enter sets `key` to the text, or clears it if there is none. With several `lines` it takes Shift+Enter."""
    return _part("textBox", label, key, value or "", placeholder or label, lines, also)
