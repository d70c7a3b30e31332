"""Progress of long work: a bar in a terminal or a notebook, or reports to whoever is watching."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, float], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_QUIET_SECONDS = 1.0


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
    from tqdm.auto import tqdm

    with tqdm(
        desc=label, total=total, unit=unit, unit_scale=total > 1e4, delay=_QUIET_SECONDS, leave=False, disable=None
    ) as bar:

        def report(done: float) -> None:
            bar.update(done - bar.n)

        yield report
