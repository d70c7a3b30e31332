"""Small picks within one view of a report, such as a task of one schedule. `shell/picks.js` applies them.

An `Amendment` that a screen holds is applied to any of its views. These belong to one view, in whose `data` they are.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pimviz.explorer.expression import Expression
from pimviz.explorer.view import Amendment, Shortcut


@dataclass(frozen=True)
class Pick(Amendment):
    """An amendment that can also replace whole `figures`, by their pictures' names, and the view's `shortcuts`."""

    figures: Mapping[str, Expression[Any]] = field(default_factory=dict)
    shortcuts: Sequence[Shortcut] | None = None
    note: str | None = None
