"""Numbers with their units, as people read them."""

from __future__ import annotations

import math


def _scaled(value: float, base: int, units: tuple[str, ...]) -> str:
    step = 0
    while abs(value) >= base and step < len(units) - 1:
        value, step = value / base, step + 1
    value = math.nextafter(value, 2 * value)  # A tie rounds away from zero, as in the page.
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{number} {units[step]}"


def format_bytes(count: float) -> str:
    """`55296` gives "54 KiB"."""
    return _scaled(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB"))


def format_ns(ns: float) -> str:
    """`41000` gives "41 µs"."""
    return _scaled(ns, 1000, ("ns", "µs", "ms", "s"))


def format_pj(pj: float) -> str:
    """`2093` gives "2.09 nJ"."""
    return _scaled(pj, 1000, ("pJ", "nJ", "µJ", "mJ", "J"))


def percent(share: float) -> str:
    """`0.256` gives "26%". A part is never rounded to "0%" or "100%"."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{math.floor(100 * share + 0.5)}%"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """`plural(1200, "core")` gives "1,200 cores"."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
