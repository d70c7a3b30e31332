"""Chips that look fast only because pimsim-nn's model rounds a count down to none."""

from __future__ import annotations

import weakref

from pimviz.core.isa import Chip, Program, code_of
from pimviz.core.isa.fit import MATRIX
from pimviz.core.isa.opcodes import Op

_input_bits: weakref.WeakKeyDictionary[Program, int | None] = weakref.WeakKeyDictionary()


def _opening(key: str) -> str:
    return f"`{key.removeprefix(MATRIX)}` is more than"


def _widest_input(program: Program) -> int | None:
    """In bits, or `None` for a program that reads no crossbar. It is found once for all the points of a sweep."""
    if program not in _input_bits:
        records = code_of(program).records
        _input_bits[program] = int(records["ibiw"].max()) if (records["op"] == Op.MVMUL.value).any() else None
    return _input_bits[program]


def rounded_to_none(program: Program, chip: Chip) -> str | None:
    """The warning for a chip on which a crossbar read has no steps or no scans, or `None`."""
    if (bits := _widest_input(program)) is None:
        return None
    rows, columns = chip[MATRIX + "xbar_size"]
    limits = {"dac_count": (rows, "rows of a crossbar"), "adc_count": (columns, "columns of a crossbar")}
    if bits:
        limits["dac_resolution"] = bits, "bits of an input"
    effect = "so pimsim-nn's model rounds part of each crossbar read down to nothing, and the result is too good"
    said = [f"{_opening(key)} the {most} {of}" for key, (most, of) in limits.items() if chip[MATRIX + key] > most]
    return f"{' and '.join(said)}, {effect}." if said else None


def is_too_many(key: str, cause: str) -> bool:
    """Whether a `cause` has that warning, about this key."""
    return _opening(key) in cause
