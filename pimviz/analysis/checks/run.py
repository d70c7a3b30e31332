"""Running the tables of rules on whatever a user has."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pimviz.analysis.checks import dump as dump_rules
from pimviz.analysis.checks import program as program_rules
from pimviz.analysis.checks import proof, proof_of_program
from pimviz.analysis.checks.dump_subject import DumpSubject
from pimviz.analysis.checks.findings import SEVERITIES, Counts, Finding, Rule, Unchecked
from pimviz.analysis.checks.program_memory import MemorySubject
from pimviz.analysis.contents import survey
from pimviz.core.ir import Dump, read_ir, sections_of, without_collection
from pimviz.core.isa import Chip, Program, read_chip
from pimviz.core.memory import Unrolled, unroll_sections
from pimviz.core.model.programs import read_program
from pimviz.core.trace import read_trace
from pimviz.support.columns import categorical, nullable
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import plural

_COLUMNS = ["rule", "severity", "file", "line", "core", "message", "section", "pc", "count", "step", "operand", "value"]
_INTEGERS = ["line", "core", "section", "pc", "count", "step", "operand"]
_LABELS = ["rule", "severity", "file", "op"]
_UNCHECKED_COLUMNS = ["file", "line", "core", "op", "reason", "count", "section", "pc"]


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


@dataclass(frozen=True, repr=False)
class Verdict:
    """What is wrong, what could not be decided, and how many ops are proved in bounds, faulty and unchecked."""

    findings: pd.DataFrame
    unchecked: pd.DataFrame
    counts: Counts

    @cached_property
    def tally(self) -> str:
        """Such as "1 error, 0 warnings, 2 notes"."""
        found = Counter(self.findings["severity"].tolist())
        return ", ".join(plural(found[severity], severity) for severity in SEVERITIES)

    @property
    def sentence(self) -> str:
        """The tally, and then the three counts."""
        return f"{self.tally}. {self.counts.sentence}"

    def __repr__(self) -> str:
        return self.sentence


class _Part(NamedTuple):
    """The verdict on one section, or on a program."""

    findings: list[tuple[Rule, Finding]]
    counts: Counts
    unchecked: list[Unchecked]


_checked: WeakKeyDictionary[Unrolled | Program, tuple[Chip | None, _Part]] = WeakKeyDictionary()


def _apply(rules: Sequence[Rule], subject: Any) -> tuple[list[tuple[Rule, Finding]], list[Finding]]:
    """Each finding with its rule, and those that are errors."""
    found = [(rule, finding) for rule in rules for finding in rule.find(subject)]
    return found, [finding for rule, finding in found if rule.severity == "error"]


def _of_section(unrolled: Unrolled, chip: Chip | None) -> _Part:
    if unrolled not in _checked or _checked[unrolled][0] is not chip:
        subject = DumpSubject(unrolled, chip)
        found, errors = _apply(dump_rules.rules_for(unrolled), subject)
        _checked[unrolled] = chip, _Part(found, *proof.prove(subject, {each.line or 0 for each in errors}))
    return _checked[unrolled][1]


def _of_program(program: Program, chip: Chip | None) -> _Part:
    if program not in _checked or _checked[program][0] is not chip:
        subject = MemorySubject(program, chip)
        found, errors = _apply(program_rules.RULES, subject)
        _checked[program] = chip, _Part(found, *proof_of_program.prove(subject, errors))
    return _checked[program][1]


def _between_sections(dump: Dump) -> _Part:
    """The damaged lines that belong to no section."""
    inside = {problem.line for section in sections_of(dump) for problem in section.problems}
    problems = [problem for problem in dump.problems if problem.line not in inside]
    rows = proof.damaged(problems)
    found = [(dump_rules.NOT_CHECKED, dump_rules.about_problem(problem)) for problem in problems]
    return _Part(found, Counts(unchecked=len(rows)), rows)


def _column(name: str, entries: list[Any]) -> Any:
    if name in _LABELS:
        return categorical(entries, SEVERITIES if name == "severity" else None)
    return nullable(entries) if name in _INTEGERS else np.array(entries, object)


def _frame(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame({name: _column(name, [row[name] for row in rows]) for name in columns}, copy=False)


def verdict_of(dumps: Sequence[Dump], program: Program | None, chip: Chip | None) -> Verdict:
    parts: list[tuple[Path | None, int | None, _Part]] = []
    with without_collection():
        for dump in dumps:
            parts += [(dump.path, each.section.index, _of_section(each, chip)) for each in unroll_sections(dump)]
            parts.append((dump.path, None, _between_sections(dump)))
    if program is not None:
        parts.append((program.path, None, _of_program(program, chip)))
    findings, undecided = [], []
    for path, section, part in parts:
        place = {"file": path and str(path), "section": section}
        findings += [
            {"rule": rule.name, "severity": rule.severity, **place, **each._asdict()} for rule, each in part.findings
        ]
        undecided += [{**place, **each._asdict()} for each in part.unchecked]
    findings.sort(key=lambda row: (SEVERITIES.index(row["severity"]), row["file"] or "", row["line"] or 0))
    return Verdict(
        _frame(findings, _COLUMNS),
        _frame(undecided, _UNCHECKED_COLUMNS),
        Counts(*[sum(column) for column in zip(*[part.counts for *_, part in parts], strict=True)]),
    )


def verdict(source: Any, chip: Chip | StrPath | None = None) -> Verdict:
    """`check` and `unchecked` in one pass, with the three counts and their sentence."""
    dumps, program, chip = parts_of(source, chip)
    found = verdict_of(dumps, program, chip)
    for frame in (found.findings, found.unchecked):
        frame.attrs["counts"] = found.counts._asdict()
        if path := source if isinstance(source, str | os.PathLike) else getattr(source, "path", None):
            frame.attrs["source"] = str(path)
        if chip is not None and chip.path is not None:
            frame.attrs["chip"] = str(chip.path)
    return found


def check(source: Any, chip: Chip | StrPath | None = None) -> pd.DataFrame:
    """What is wrong with a dump, a program, a trace's program, a workspace, or the path of one: errors first.

    One cause gives one row, and `count` says how often it shows. The rules about capacity need a `chip`; by default
    that is the source's own, if it has one. An empty frame proves nothing of the ops that `unchecked` lists.
    """
    return verdict(source, chip).findings


def unchecked(source: Any, chip: Chip | StrPath | None = None) -> pd.DataFrame:
    """A row for each thing that `check` could not decide, with the `reason`.

    Every other op that takes or gives a memref is proved in bounds, or is faulty; `attrs["counts"]` has how many.
    `count` is 1 for an op or a damaged line of a dump, and in a program the instructions that the row stands for.
    """
    return verdict(source, chip).unchecked
