"""Signatures: named patterns that together say whether a dump still has a certain shape."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pimviz.analysis.matching.joins import Hit, search
from pimviz.analysis.matching.patterns import Pattern, parse_pattern
from pimviz.core.ir import Dump, as_dump, sections_of
from pimviz.support import files
from pimviz.support.columns import nullable
from pimviz.support.errors import PimvizError, quote

_MAX_FILE_BYTES = 1 << 20
_COLUMNS = ["name", "required", "found", "count", "line", "pattern"]
_BOX = "%box = memref.subview -> memref<1x2x8400xf32, strided<[*, 8400, 1], offset: 16800>>"

DETECTION_TAIL: dict[str, Any] = {
    "nonzero_box_subview": _BOX,
    "direct_pim_use": f"{_BOX}\npim.vvadd|pim.vvsub|pim.vvmul|pim.concat(..., %box, ...)",
    "optional": {"subview_used_as_destination": f"{_BOX}\npim.vv*(..., %box)"},
    "final_output_concat_4_80_to_84": (
        "pim.concat(_: memref<1x4x8400xf32>, _: memref<1x80x8400xf32>, ...) {axis = 1} -> memref<1x84x8400xf32>"
    ),
    "contains_output_shape_1x84x8400": "memref<1x84x8400xf32>",
}
"""The tail of a YOLO model, as Raptor's detection-tail script looks for it."""


@dataclass(frozen=True, repr=False)
class Signature:
    """`checks` has a row per pattern: `name, required, found, count, line` (of the first hit) and `pattern`.

    `holds`, which is also its truth value, says that every required pattern was found. The command prints `text`.
    """

    holds: bool
    checks: pd.DataFrame
    text: str
    dump: Dump
    patterns: Mapping[str, Any] | files.StrPath | None

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return self.text


def signature(source: Dump | files.StrPath, patterns: Mapping[str, Any] | files.StrPath | None = None) -> Signature:
    """Check a dump against a signature; by default, the detection tail of a YOLO model.

    `patterns` maps a name to a pattern, or is a TOML file that does. Those under `optional` are only reported.
    """
    rules = _rules(DETECTION_TAIL if patterns is None else patterns)
    dump = as_dump(source)
    hits = {name: [hit for part in sections_of(dump) for hit in search(part, parsed)] for name, _, _, parsed in rules}
    if patterns is None:
        boxes = hits["nonzero_box_subview"]
        for name in ("direct_pim_use", "subview_used_as_destination"):
            hits[name] = [hit for hit in hits[name] if hit.found[0] is boxes[0].found[0]]
    rows = [
        (name, required, bool(hits[name]), len(hits[name]), hits[name][0].found[-1].line if hits[name] else None, text)
        for name, required, text, _ in rules
    ]
    columns: dict[str, Any] = dict(zip(_COLUMNS, map(list, zip(*rows, strict=True)), strict=True))
    checks = pd.DataFrame(columns | {"line": nullable(columns["line"])})
    holds = all(hits[name] for name, required, *_ in rules if required)
    lines = _script_lines(dump, hits, holds) if patterns is None else _plain_lines(dump, hits, holds)
    return Signature(holds, checks, "\n".join(lines), dump, patterns)


def _rules(patterns: Mapping[str, Any] | files.StrPath) -> list[tuple[str, bool, str, Pattern]]:
    path = patterns if isinstance(patterns, str | os.PathLike) else None
    try:
        table = tomllib.loads(files.read_text(path, _MAX_FILE_BYTES)) if path is not None else patterns
    except (ValueError, RecursionError) as error:
        raise PimvizError(f"is not valid TOML: {error}", path) from error
    if not isinstance(table, Mapping) or not table:
        raise PimvizError("a signature maps one or more names to patterns", path)
    rules = []
    for key, entry in table.items():
        optional = key == "optional" and isinstance(entry, Mapping)
        for name, text in entry.items() if optional else [(key, entry)]:
            try:
                rules.append((name, not optional, text, parse_pattern(text)))
            except PimvizError as error:
                where = f", line {error.line}, column {error.column}" if error.line else ""
                raise PimvizError(error.cause, path, place=f"pattern {quote(name)}{where}") from error
    if not any(required for _, required, *_ in rules):
        raise PimvizError("a signature needs a pattern that is not optional", path)
    return rules


def _script_lines(dump: Dump, hits: Mapping[str, list[Hit]], holds: bool) -> list[str]:
    boxes, uses, *others = hits.values()
    lines = [f"nonzero_box_subview: {bool(boxes)}", *(dump.line(box.found[0].line) for box in boxes[:1])]
    lines.append(f"direct_pim_use_count: {len(uses)}")
    for use in uses:
        number = use.found[1].line
        lines += [f"line {number}: {dump.line(number).strip()}", dump.line(number)]
    lines += [f"{name}: {bool(found)}" for name, found in zip(list(hits)[2:], others, strict=True)]
    return [*lines, f"structurally_equivalent_to_yolo_tail: {holds}"]


def _plain_lines(dump: Dump, hits: Mapping[str, list[Hit]], holds: bool) -> list[str]:
    lines = []
    for name, found in hits.items():
        lines.append(f"{name}: {bool(found)}")
        lines += [f"line {one.line}: {dump.line(one.line).strip()}" for hit in found[:1] for one in hit.found]
    return [*lines, f"signature_holds: {holds}"]
