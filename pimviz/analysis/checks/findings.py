"""A rule, what it finds, and what could not be decided."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from pimviz.support.units import plural

SEVERITIES = ("error", "warning", "note")


class Finding(NamedTuple):
    """One cause, at the first place where it shows; `count` says how often it does.

    A program's place is `core` and `pc`. A dump's is `line`, `core` and `step`, with the `operand`'s position and
    the name of its `value`.
    """

    message: str
    line: int | None = None
    core: int | None = None
    pc: int | None = None
    count: int = 1  # type: ignore[assignment]
    step: int | None = None
    operand: int | None = None
    value: str | None = None


class Rule(NamedTuple):
    """A row of the table of rules. `find` takes the subject that the rules of one table share."""

    name: str
    severity: str
    summary: str
    find: Callable[[Any], Iterable[Finding]]


class Unchecked(NamedTuple):
    """Something that could not be decided. `count` says how many ops or instructions it stands for."""

    line: int | None
    core: int | None
    op: str | None
    reason: str
    count: int = 1  # type: ignore[assignment]
    pc: int | None = None


class Counts(NamedTuple):
    """The ops that take or give a memref, and the instructions that touch memory. A damaged line is one unchecked."""

    proved: int = 0
    faulty: int = 0
    unchecked: int = 0

    @property
    def sentence(self) -> str:
        """Such as "Of 61 ops on memory, 57 are proved in bounds, 2 are faulty and 2 are unchecked."."""
        proved, faulty, unchecked = (f"{count:,} {'is' if count == 1 else 'are'}" for count in self)
        total = plural(sum(self), "op")
        return f"Of {total} on memory, {proved} proved in bounds, {faulty} faulty and {unchecked} unchecked."
