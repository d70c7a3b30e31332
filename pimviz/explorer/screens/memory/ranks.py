"""The layout of both Memory screens: a ranking of memories beside the pictures of one."""

from __future__ import annotations

from collections.abc import Callable

from pimviz.explorer.parts import Content, Patch, box, go, link, muted
from pimviz.plots.rankings import PAGE, page_of


def beside(ranks: Content, charts: Content, is_wide: bool = False) -> Content:
    return box(
        "pv-memory" + " pv-long-names" * is_wide,
        ranks and box("pv-column pv-ranks", ranks),
        box("pv-column pv-charts", charts),
    )


def page_links(place: int, count: int, patch_of: Callable[[int], Patch]) -> Content:
    """Links to the first memory on the page before this one's, and on the page after it."""
    rows = page_of(place, count)
    return [
        rows.start > 0 and link(muted(f"↑ {rows.start:,} higher"), go(**patch_of(rows.start - PAGE))),
        rows.stop < count and link(muted(f"↓ {count - rows.stop:,} more"), go(**patch_of(rows.stop))),
    ]
