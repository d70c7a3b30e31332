"""Running the tables of rules on whatever a user has."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from pimviz.analysis.checks import dump as dump_rules
from pimviz.analysis.checks import program as program_rules
from pimviz.analysis.checks.dump_subject import DumpSubject
from pimviz.analysis.checks.findings import SEVERITIES, Rule
from pimviz.analysis.checks.program_memory import MemorySubject
from pimviz.analysis.contents import survey
from pimviz.core.ir import Dump, read_ir, without_collection
from pimviz.core.isa import Chip, Program, read_chip, read_program
from pimviz.core.memory import Unrolled, unroll_sections
from pimviz.core.trace import read_trace
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath

_COLUMNS = ["rule", "severity", "file", "line", "core", "message", "section", "pc", "count", "step", "operand", "value"]
_INTEGERS = ["line", "core", "section", "pc", "count", "step", "operand"]

_checked: WeakKeyDictionary[Unrolled, tuple[Chip | None, list[dict[str, Any]]]] = WeakKeyDictionary()


def parts_of(source: Any, chip: Chip | StrPath | None) -> tuple[list[Dump], Program | None, Chip | None]:
    """The dumps and the program that a source holds, and the chip: the one given, or else the source's own."""
    chip = chip if chip is None or isinstance(chip, Chip) else read_chip(chip)
    if isinstance(source, str | os.PathLike):
        contents = survey(Path(source))
        chip = chip or (read_chip(contents.chip) if contents.chip else None)
        if contents.dumps or contents.program:
            program = read_program(contents.program) if contents.program else None
            return [read_ir(path) for path in contents.dumps], program, chip
        if contents.trace is None:
            raise PimvizError("is not a dump, a program or a workspace, so there is nothing to check", source)
        source = read_trace(contents.trace)
    if isinstance(source, Dump):
        return [source], None, chip
    if isinstance(source, Program):
        return [], source, chip
    # A workspace or a trace. Both lie above this package.
    dumps, program = list(getattr(source, "dumps", {}).values()), getattr(source, "program", None)
    if not dumps and program is None:
        raise PimvizError(
            f"this {type(source).__name__} has no dump and no program to check", getattr(source, "path", None)
        )
    return dumps, program, chip or source.chip


def _apply(rules: Sequence[Rule], subject: Any, path: Path | None, section: int | None) -> Iterator[dict[str, Any]]:
    place = {"file": path and str(path), "section": section}
    for rule in rules:
        for finding in rule.find(subject):
            yield {"rule": rule.name, "severity": rule.severity, **place, **finding._asdict()}


def _of_section(unrolled: Unrolled, chip: Chip | None) -> list[dict[str, Any]]:
    if unrolled not in _checked or _checked[unrolled][0] is not chip:
        rows = _apply(
            dump_rules.rules_for(unrolled), DumpSubject(unrolled, chip), unrolled.path, unrolled.section.index
        )
        _checked[unrolled] = chip, list(rows)
    return _checked[unrolled][1]


def findings_of(dumps: Sequence[Dump], program: Program | None, chip: Chip | None) -> pd.DataFrame:
    with without_collection():
        rows = [row for dump in dumps for unrolled in unroll_sections(dump) for row in _of_section(unrolled, chip)]
    if program is not None:
        rows += _apply(program_rules.RULES, MemorySubject(program, chip), program.path, None)
    rows.sort(key=lambda row: (SEVERITIES.index(row["severity"]), row["file"] or "", row["line"] or 0))
    kinds: dict[str, Any] = {"rule": "category", "file": "category", "severity": pd.CategoricalDtype(list(SEVERITIES))}
    return pd.DataFrame(rows, columns=_COLUMNS).astype(kinds | dict.fromkeys(_INTEGERS, "Int64"))


def check(source: Any, chip: Chip | StrPath | None = None) -> pd.DataFrame:
    """What is wrong with a dump, a program, a trace's program, a workspace, or the path of one: errors first.

    One cause gives one row, and `count` says how often it shows. The rules about capacity need a `chip`; by default
    that is the source's own, if it has one.
    """
    dumps, program, chip = parts_of(source, chip)
    findings = findings_of(dumps, program, chip)
    if path := source if isinstance(source, str | os.PathLike) else getattr(source, "path", None):
        findings.attrs["source"] = str(path)
    if chip is not None and chip.path is not None:
        findings.attrs["chip"] = str(chip.path)
    return findings
