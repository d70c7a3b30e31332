"""Every way to look at a view: as an op uses it, or on its own where no op does."""

from __future__ import annotations

from typing import NamedTuple

from pimviz.core.memory.records import Operand, Site, View
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.unrolled import Unrolled


class ViewUse(NamedTuple):
    """`site` is an index into `Unrolled.sites`. It, `at` and `operand` are `None` for a view that no step uses."""

    view: View
    site: int | None = None
    at: Site | None = None
    operand: Operand | None = None

    @property
    def scope(self) -> Scope:
        return self.at.scope if self.at else self.view.scope

    @property
    def name(self) -> str:
        return (self.operand or self.view).value.name

    @property
    def line(self) -> int:
        return self.at.op.line if self.at else self.view.value.line

    @property
    def on_chip(self) -> bool:
        """Whether the op gets only a start address and a length."""
        return bool(self.at and self.at.row and self.at.row.on_chip)

    def interest(self) -> int:
        """How much there is to see, up to 7: separate runs count most, then use by the chip, then being a part."""
        return 4 * ((self.view.layout().runs or 0) > 1) + 2 * self.on_chip + (self.view.window is not None)


def view_uses(unrolled: Unrolled) -> list[ViewUse]:
    """In the order of their lines. An operand that is both read and written counts once, as written."""
    used = {
        (index, operand.position): ViewUse(operand.view, index, site, operand)
        for index, site in enumerate(unrolled.sites)
        for operand in site.operands
    }
    touched = {use.operand.value for use in used.values() if use.operand}
    alone = [ViewUse(view) for value, view in unrolled.views.items() if value not in touched]
    return sorted([*used.values(), *alone], key=lambda use: use.line)
