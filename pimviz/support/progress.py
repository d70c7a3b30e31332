"""Progress of long work: a bar in a terminal or a notebook, or reports to whoever is watching."""

from __future__ import annotations

import html
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

Report = Callable[[float], object]
Watcher = Callable[[str, float], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Within the block, progress goes to `watcher(label, fraction)` and no bar is drawn."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def progress(label: str, total: float, unit: str = "") -> Iterator[Callable[[float], None]]:
    """Gives a function to call with how much of `total` is done. Work of under a second shows nothing."""
    if (watcher := _watcher.get()) is not None:
        yield lambda done: watcher(label, done / total if total else 1.0)
        return
    began = time.monotonic()
    drawn: list[Report] = []
    with ExitStack() as afterwards:

        def report(done: float) -> None:
            if not drawn and time.monotonic() - began >= _QUIET_SECONDS:
                bar = _notebook_bar if _is_in_notebook() else _terminal_bar
                drawn.append(afterwards.enter_context(bar(label, total, unit, done)))
            for draw in drawn:
                draw(done)

        yield report


def _is_in_notebook() -> bool:
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


@contextmanager
def _terminal_bar(label: str, total: float, unit: str, done: float) -> Iterator[Report]:
    from tqdm import tqdm

    with tqdm(
        desc=label, total=total, initial=done, unit=unit, unit_scale=total > 1e4, leave=False, disable=None
    ) as bar:
        yield lambda done: bar.update(done - bar.n)


@contextmanager
def _notebook_bar(label: str, total: float, unit: str, done: float) -> Iterator[Report]:
    """Plain output that is emptied at the end. A widget would leave "model not found" in the saved notebook."""
    from IPython.display import display

    handle, last_drawn = display({"text/plain": label}, raw=True, display_id=True), -math.inf

    def draw(done: float) -> None:
        nonlocal last_drawn
        if time.monotonic() - last_drawn >= _REDRAW_SECONDS:
            last_drawn, share = time.monotonic(), done / total if total else 1.0
            bar = f'{html.escape(label)} <progress value="{share:.3f}"></progress> {share:.0%}'
            handle.update({"text/html": bar, "text/plain": f"{label}: {share:.0%}"}, raw=True)

    try:
        yield draw
    finally:
        handle.update({"text/plain": ""}, raw=True)
