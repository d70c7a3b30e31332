"""What keeps a step from being static."""

from __future__ import annotations

from pimviz.core.memory.numbers import Unknown, first_unknown
from pimviz.core.memory.records import Operand, Site, View


def unresolved(site: Site) -> tuple[Unknown, Operand | None] | None:
    """The first thing about a site that is not static, and the operand that it belongs to, if any."""
    return unplaced(site) if site.doubt is None else (site.doubt, None)


def unplaced(site: Site) -> tuple[Unknown, Operand | None] | None:
    """As `unresolved`, but whether the site runs at all is left aside."""
    for operand in site.operands:
        view = operand.view
        if view.shape is None or (view.root is not None and view.root.origin == "unknown"):
            return Unknown(view.root.value if view.root else view.value), operand
        if found := first_unknown(
            [*view.numbers(), view.element.bytes or Unknown(view.value), operand.skip, operand.size]
        ):
            return found, operand
    found = first_unknown([site.peer, *(site.weight.numbers() if type(site.weight) is View else [site.weight])])
    return None if found is None else (found, None)
