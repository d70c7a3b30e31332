"""Values as JSON gives them: telling whole numbers, and naming a value that is not what was needed."""

from __future__ import annotations

from typing import Any

from pimviz.support.errors import quote


def is_whole(value: Any, least: int, most: int) -> bool:
    """Whether it is a whole number in this range. Many writers spell 3 as 3.0."""
    return type(value) in (int, float) and least <= value <= most and value == int(value)


def described(value: Any) -> str:
    """For a message, in which the text "8" must not look like the number."""
    if isinstance(value, str):
        return f"the text {quote(value)}"
    return "null" if value is None else quote(value)
