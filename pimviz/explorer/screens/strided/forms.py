"""All that the screen says and draws of one view in one iteration, but for the names and the offset.

Most views of a dump share a form with many others, so a report can hold the forms of all of them.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pimviz.analysis.strided import words
from pimviz.analysis.strided.cells import FATE_NAMES, cells_of, obstacle
from pimviz.analysis.strided.subjects import Subject
from pimviz.analysis.strided.words import Terms
from pimviz.core.memory import row_major_strides
from pimviz.explorer.expression import Expression, call, given
from pimviz.explorer.parts import Content, Picture, Zoom, box, caption, code, columns, facts, row, section, slot, table
from pimviz.plots.strided import Drawing, drawing_of
from pimviz.plots.strided_blank import PARTS, hover_sentences, strided_blank
from pimviz.plots.theme import Spec
from pimviz.support.units import percent, plural

ZOOMS = ("buffer_columns", "buffer_rows", "view_columns", "view_rows", "bytes")


@dataclass(frozen=True)
class Form:
    """There is no `drawing` of a view that is empty, or not static. The script fills the `blanks`, by part."""

    headline: str
    detail: Content
    body: Content
    inspector: Content
    shown: str
    has_bytes: bool
    is_fault: bool = False
    drawing: Drawing | None = None
    blanks: Mapping[str, Expression[Spec]] | None = None
    words: Mapping[str, Any] | None = None


def is_drawn(subject: Subject) -> bool:
    return not obstacle(subject) and bool(subject.layout.size)


def form_of(subject: Subject, terms: Terms, figures: Mapping[str, Expression[Spec]] | None = None) -> Form:
    """Its pictures are those `figures`, or else blank."""
    headline, detail = words.answer(subject, terms)
    names = [name for name in (terms.type, terms.value, terms.op) if name and not name.startswith("The ")]
    pieces = re.split(f"({'|'.join(map(re.escape, names))})(?![\\w$#])", detail) if names else [detail]
    said = headline, [code(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
    has_bytes = bool(subject.layout.element.bytes)
    if not is_drawn(subject):
        return Form(*said, _dimensions(subject), _facts(subject, terms), "nothing drawn", has_bytes)
    drawing = drawing_of(subject)
    blanks = {part: call(strided_blank, given(subject, repr(subject), str), headline, part) for part in PARTS}
    return Form(
        *said,
        _body(subject, terms, drawing, figures or blanks),
        _facts(subject, terms),
        f"all {plural(drawing.geometry.buffer_size, 'element')}",
        has_bytes,
        words.fault_answer(subject, terms) is not None,
        drawing,
        blanks,
        {"hover": hover_sentences(subject), "fates": {int(fate): name for fate, name in FATE_NAMES.items()}},
    )


def blank_form(subject: Subject, terms: Terms) -> Expression[Form]:
    """The form with blank pictures, which is made once for all views that are alike."""
    return call(form_of, given(subject, repr(subject), str), given(terms, repr(terms), str))


def _body(subject: Subject, terms: Terms, drawing: Drawing, figures: Mapping[str, Expression[Spec]]) -> Content:
    """The script tells each zoom what its whole is, since that follows the choice of dimensions and the offset."""
    geometry = drawing.geometry
    notes = {
        "buffer": f"{geometry.grid[1]:,} elements to a row"
        if geometry.wrapped
        else drawing.buffer.arrangements[0].label,
        "view": f"offset meant, and below it the offset {words.verbs(subject)[1]}"
        if drawing.has_wrong
        else "each element's offset",
    }
    grids = [
        [
            caption(PARTS[name], notes[name] if len(sheet.arrangements) == 1 else None, slot(f"{name} dims")),
            slot(f"{name} cuts"),
            Picture(
                PARTS[name],
                figures[name],
                zooms=[
                    Zoom(f"{name}_{side}", (-0.5, max(sheet.shape, default=1) - 0.5), 6, axis + suffix)
                    for side, axis in (("columns", "x"), ("rows", "y"))
                ],
            ),
        ]
        for name, sheet, suffix in (("buffer", drawing.buffer, ""), ("view", drawing.view, "2"))
    ]
    whole = (0, geometry.buffer_size * geometry.unit)
    total = "" if subject.buffer_size is None else f" of {whole[1]:,}"
    note = [f"from the start of {terms.buffer}; ", slot("range"), f"{total} shown ", slot("bytes")]
    return [
        columns(grids[0], [grids[1], _dimensions(subject)], shares=(1.5, 1), least_width=300),
        Picture(
            PARTS["addresses"],
            figures["addresses"],
            PARTS["addresses"],
            note,
            [Zoom("bytes", whole, 8 * geometry.unit, "x3")],
        ),
    ]


def _number(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


def _dimensions(subject: Subject) -> Content:
    shape, breaking = subject.layout.shape, subject.layout.breaking_dimension() if subject.layout.size else None
    if not shape:
        return None
    flat = [None] * len(shape) if None in shape else row_major_strides(shape)
    rows = [
        row(
            f"{dim} ✕" if (breaks := bool(breaking and breaking[0] == dim)) and subject.on_chip else dim,
            *map(_number, (size, stride)),
            "any" if size == 1 else _number(flat[dim]),
            style=("pv-breaking pv-fault" if subject.on_chip else "pv-breaking") if breaks else None,
        )
        for dim, (size, stride) in enumerate(zip(shape, subject.layout.strides, strict=True))
    ]
    return box("pv-dimensions", table(["dim", "size>", "stride>", "if contiguous>"], rows))


def _facts(subject: Subject, terms: Terms) -> Content:
    layout = subject.layout
    shape = (
        "unranked" if layout.shape is None else "×".join("?" if size is None else str(size) for size in layout.shape)
    )
    offset = terms.elements + (f" · {terms.bytes} B" if layout.element.bytes else "")
    pairs = [
        ("type", f"{shape or 'scalar'} {layout.element}{f', {subject.space}' if subject.space else ''}"),
        ("offset", "not static; drawn at 0" if subject.offset is None else offset),
    ]
    if not obstacle(subject):
        even = [words.amount(subject, each) for each in words.even_runs(subject) or ()]
        pairs.append(("runs", _number(layout.runs) + (" × {}, {} apart".format(*even) if even else "")))
    if is_drawn(subject) and subject.buffer_size:
        pairs.append(("covers", f"{percent(cells_of(subject).covered)} of its buffer"))
    return section(terms.value if terms.value.startswith("The ") else ["View ", code(terms.value)], facts(pairs))
