"""What must hold of a program before compiled code may trust it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pimviz.errors import PimvizError

if TYPE_CHECKING:
    from pimviz.isa.program import Program


def validate(program: Program) -> None:
    """Raise a `PimvizError` at the first thing that no chip could run."""
    if not len(program.core_ids):
        raise PimvizError("holds no core", program.path)
