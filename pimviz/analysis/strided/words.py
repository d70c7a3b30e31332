"""What is said of a view: its headline, the sentence below that, and the legend of its cells."""

from __future__ import annotations

from typing import NamedTuple

from pimviz.analysis.strided.cells import Fate, cells_of, geometry_of, obstacle
from pimviz.analysis.strided.subjects import Names, Subject
from pimviz.support.units import format_bytes, plural


class Terms(NamedTuple):
    """The words that differ between views that are alike. A report has one sentence for all, with slots for these."""

    value: str
    buffer: str
    op: str
    type: str
    distance: str
    elements: str
    bytes: str
    cell: str


SLOTS = Terms(*(f"{{{name}}}" for name in Terms._fields))


def terms_of(subject: Subject, names: Names) -> Terms:
    offset = subject.offset or 0
    index = "" if obstacle(subject) else geometry_of(subject).index_text(offset)
    return Terms(
        *names, amount(subject, offset), plural(offset, "element"), f"{offset * subject.unit + subject.shift:,}", index
    )


def amount(subject: Subject, elements: int) -> str:
    return format_bytes(elements * subject.unit) if subject.layout.element.bytes else plural(elements, "element")


def verbs(subject: Subject) -> tuple[str, str]:
    return ("writes", "written") if subject.writes else ("reads", "read")


def first_gap(subject: Subject) -> tuple[int, int] | None:
    """The length of the first run, and the distance from its start to that of the second."""
    found, length = geometry_of(subject), subject.layout.stretch
    return (length, found.distance(length)) if (subject.layout.runs or 0) > 1 else None


def even_runs(subject: Subject) -> tuple[int, int] | None:
    """The `first_gap`, if all runs are of that length."""
    gap = first_gap(subject)
    return gap if gap and gap[0] * (subject.layout.runs or 0) == subject.layout.size else None


def _runs_text(subject: Subject) -> str:
    runs, even = subject.layout.runs or 0, even_runs(subject)
    if runs <= 1:
        return f"one run of {amount(subject, subject.layout.size or 0)}" if runs else "empty"
    return f"{runs:,} separate runs{f' of {amount(subject, even[0])}' if even else ''}"


def _place_text(subject: Subject, terms: Terms) -> str:
    if subject.offset is None:
        return f"at an offset in {terms.buffer} that is not static"
    if subject.offset < 0:
        return f"{terms.distance} from the start of {terms.buffer}"
    return f"{terms.distance} into {terms.buffer}" if subject.offset else f"at the start of {terms.buffer}"


def fault_answer(subject: Subject, terms: Terms) -> tuple[str, str] | None:
    """The headline and the detail of the worst fault of a view that can be drawn."""
    found, (does, _) = cells_of(subject), verbs(subject)
    used, faults = found.geometry.used, found.faults
    runs = f"{terms.value} is {_runs_text(subject)}"
    flat = f"{runs}. The chip {does} one flat run of {amount(subject, used)}."

    def some(fate: Fate, one: str, many: str) -> str:
        return f"{faults[fate]:,} of {plural(used, 'element')} {one if faults[fate] == 1 else many}"

    if faults[Fate.OUTSIDE]:
        holds = f"{runs}, {_place_text(subject, terms)}, which holds {amount(subject, found.geometry.buffer_size)}."
        return f"{some(Fate.OUTSIDE, 'lies', 'lie')} outside {terms.buffer}", holds
    if subject.overrun is not None and faults[Fate.PAST]:
        taker = terms.op if subject.indexed else terms.value
        taken = f"{taker} takes {subject.overrun.text}. What lies at those addresses is other data."
        return f"{some(Fate.PAST, 'runs', 'run')} past the edge of the view's source", taken
    if subject.overrun is not None:
        where = "" if subject.overrun.line is None else f" on line {subject.overrun.line}"
        return (
            f"{terms.value} comes from a view that leaves its source",
            f"The view{where} takes {subject.overrun.text}.",
        )
    if faults[Fate.SHARED]:
        others = " and ".join(dict.fromkeys(other.name for other in subject.others))
        also = f"{some(Fate.SHARED, 'is', 'are')} also {'read' if subject.writes else 'written'} through {others}"
        return (
            also,
            f"{terms.op} may overwrite an element before it has read it. {runs}, {_place_text(subject, terms)}.",
        )
    if faults[Fate.STRAY]:
        way = ("goes to", "go to") if subject.writes else ("comes from", "come from")
        return (
            f"{some(Fate.STRAY, *way)} the wrong address",
            flat,
        )
    if found.counts[Fate.STRAY]:
        return f"{terms.op} {does} {amount(subject, found.counts[Fate.STRAY])} beyond {terms.value}", flat
    return None


def answer(subject: Subject, terms: Terms) -> tuple[str, str]:
    """The headline, and the detail below it."""
    if why := obstacle(subject):
        return f"{terms.value} cannot be drawn: {why}", f"Its type is {terms.type}." if terms.type else ""
    if fault := fault_answer(subject, terms):
        return fault
    found, (does, _), runs = geometry_of(subject), verbs(subject), _runs_text(subject)
    place = _place_text(subject, terms)
    if subject.indexed:
        verb = "is" if found.size == 1 else "starts at"
        through = f"That {verb} {terms.cell} of the buffer, reached through {terms.value}."
        return (
            f"{terms.op} {does} {runs}, {place}",
            "It is drawn at the buffer's start." if subject.offset is None else through,
        )
    verdict = "A start address and a length describe it exactly."
    if not subject.is_part_static:
        verdict = f"Which part of it {terms.op} {does} is not static, so all of it is drawn."
    elif subject.on_chip:
        verdict = f"The chip {does} exactly what is meant."
    elif (subject.layout.runs or 0) > 1:
        verdict = "An op that takes only a start address and a length would touch other bytes."
    if found.used < found.size:
        verdict = (
            f"{terms.op} {does} {amount(subject, found.used)} of it, from {amount(subject, found.first)} in. {verdict}"
        )
    if not found.is_checked:
        verdict += f" Whether it stays within {terms.buffer} is not known."
    is_whole = found.size == subject.buffer_size and subject.layout.runs == 1
    return f"{terms.value} is {runs}{': a whole buffer' if is_whole else f', {place}'}", verdict


def legend(subject: Subject) -> dict[Fate, str]:
    """The fates that the buffer's cells have, each with its count."""
    counts, (_, done) = cells_of(subject).counts, verbs(subject)
    names = {
        Fate.RIGHT: f"in the view and {done}" if subject.on_chip or counts[Fate.UNUSED] else "in the view",
        Fate.MISSED: "in the view, missed",
        Fate.STRAY: f"{done}, outside the view",
        Fate.PAST: "in the view, outside its source",
        Fate.OUTSIDE: "in the view, outside the buffer",
        Fate.SHARED: "both read and written",
        Fate.OTHER: "the other operand",
        Fate.UNUSED: "in the view, not used by this op",
    }
    return {fate: f"{name} ({counts[fate]:,})" for fate, name in names.items() if counts[fate]}
