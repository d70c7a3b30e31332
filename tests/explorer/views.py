"""Reading an explorer's view with no browser."""

from pimviz.explorer import answers
from pimviz.explorer.parts import Part, Picture
from pimviz.explorer.session import session_of


def view_of(explorer):
    return answers.shown(session_of(explorer), explorer.selection)[1]


def parts_in(content, *kinds):
    """Every part of these kinds, however deep."""
    if isinstance(content, Part) and content.kind in kinds:
        yield content
    if isinstance(content, Part | list | tuple):
        for each in getattr(content, "arguments", content):
            yield from parts_in(each, *kinds)


def text_of(content):
    """The words of some content, joined by spaces."""
    if isinstance(content, Picture):
        return text_of([content.caption, content.note])
    if isinstance(content, Part):
        wording = {"row": slice(0, 1), "box": slice(1, 2), "slot": slice(0), "showIn": slice(0), "swatch": slice(0)}
        return text_of(content.arguments[wording.get(content.kind, slice(None))])
    if isinstance(content, list | tuple):
        return " ".join(" ".join(map(text_of, content)).split())
    return str(content) if isinstance(content, str | int | float) and not isinstance(content, bool) else ""
