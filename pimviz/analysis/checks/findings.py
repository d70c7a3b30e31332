"""A rule, and what it finds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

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
