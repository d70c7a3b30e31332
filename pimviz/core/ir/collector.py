"""Keeping Python's cycle collector from going over a large dump again and again."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 100_000
_aged_after: set[int] = set()
"""The counts of full collections after which objects were aged."""


@contextmanager
def without_collection() -> Iterator[None]:
    """For work that makes many objects and frees none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            _age_new_objects()
            gc.enable()


def _age_new_objects() -> None:
    """Moves many new objects to the oldest generation at once, which saves two passes over them.

    They then do not count towards the next full collection. So this is done only once between two of those, or a
    loop that reads dumps would never free any.
    """
    if gc.get_count()[0] < _MANY_OBJECTS or gc.get_freeze_count():
        return
    if (full_collections := gc.get_stats()[-1]["collections"]) not in _aged_after:
        _aged_after.add(full_collections)
        gc.freeze()
        gc.unfreeze()
