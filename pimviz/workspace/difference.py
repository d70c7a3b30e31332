"""What changed between two compiles: ops, peak memory, findings, and the run."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

import pimviz
from pimviz.analysis.diff.dumps import DumpDiff, diff_dumps
from pimviz.analysis.diff.headline import ratio_words
from pimviz.analysis.diff.runs import TraceDiff, layer_changes
from pimviz.analysis.diff.totals import (
    LETTERS,
    Figures,
    Names,
    records,
    side_by_side,
    totals_frame,
    totals_text,
    worse_by,
)
from pimviz.core.ir import Dump, core_ids
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural
from pimviz.workspace import Workspace
from pimviz.workspace.workspace import has_run

_FINDING_COLUMNS = ["rule", "severity", "file", "line", "core", "message"]
_LISTED_FINDINGS = 10

# What a recompile renumbers without changing the finding.
_POSITIONS = r"%[\w.$#-]+|\b(?:lines?|pc|steps?|instruction) [\d,]+"


@dataclass(frozen=True, eq=False, repr=False)
class WorkspaceDiff:
    """Workspace `b` against workspace `a`. Every change is `b` minus `a`."""

    a: Workspace
    b: Workspace
    names: Names = LETTERS

    @cached_property
    def dumps(self) -> dict[str, DumpDiff]:
        """The diff of each stage that both have, under its name in `b`."""
        pairs = paired_stages(self.a, self.b)
        return {new: diff_dumps(self.a.dumps[old], self.b.dumps[new]) for new, old in pairs.items()}

    @cached_property
    def run(self) -> TraceDiff | None:
        """The diff of the runs. Where neither side has a run, that of pimviz's lowering of each last dump."""
        sides = (self.a, self.b)
        if any(has_run(side) for side in sides):
            return TraceDiff(self.a.trace, self.b.trace, self.names) if self.a.trace and self.b.trace else None
        dumps = [_last_dump(side) for side in sides]
        if not all(dump is not None and core_ids(dump) for dump in dumps):
            return None
        try:
            programs = [pimviz.lower(dump, side.chip) for dump, side in zip(dumps, sides, strict=True)]
        except PimvizError:  # An op with no instruction: the rest can still be compared.
            return None
        old, new = map(pimviz.simulate, programs, (self.a.chip, self.b.chip))
        return TraceDiff(old, new, self.names)

    @property
    def layers(self) -> pd.DataFrame:
        """The change by layer, which is `run.layers`. It is empty where there is no run, or one names no layers."""
        return self.run.layers if self.run else layer_changes(None, None)

    @cached_property
    def ops(self) -> pd.DataFrame:
        """`stage, op, a_count, b_count, change_count`, for each dump and for the program's instructions."""
        names = {old: new for new, old in paired_stages(self.a, self.b).items()}
        return side_by_side(_op_counts(self.a, names), _op_counts(self.b, {}), ["stage", "op"], ["count"])

    @cached_property
    def peak_memory(self) -> pd.DataFrame:
        """A row for each core, with the live and placed bytes of each side's last dump and their change."""
        a, b = self._peaks
        return side_by_side(a, b, ["core"], ["live_bytes", "placed_bytes"])

    @cached_property
    def findings(self) -> pd.DataFrame:
        """The findings that only one side has, with `change`, which is "new" or "fixed". Moving is no change."""
        a, b = self._findings
        keys_a, keys_b = _finding_keys(a), _finding_keys(b)
        new, fixed = b[~keys_b.isin(keys_a)].assign(change="new"), a[~keys_a.isin(keys_b)].assign(change="fixed")
        changed = pd.concat([part for part in (new, fixed) if len(part)] or [new], ignore_index=True)
        return changed[["change", *_FINDING_COLUMNS]].astype({"change": "category"})

    @cached_property
    def totals(self) -> pd.DataFrame:
        """`quantity, a, b, change, percent`: the run's totals, then ops, peak memory and findings."""
        return pd.concat([*([self.run.totals] if self.run else []), static_totals(self)], ignore_index=True)

    @cached_property
    def equal(self) -> bool:
        """Whether both have the same stages with the same ops, the same program, and the same run."""
        programs = {side.program.digest for side in (self.a, self.b) if side.program is not None}
        return (
            len(self.a.dumps) == len(self.b.dumps) == len(self.dumps)
            and has_run(self.a) == has_run(self.b)
            and len(programs) <= 1
            and all(dump.equal for dump in self.dumps.values())
            and (self.run is None or self.run.equal)
        )

    @cached_property
    def headline(self) -> str:
        """The changes that matter most, in a sentence."""
        if self.equal:
            return "The workspaces are the same"
        parts = [self.run.headline] if self.run and not self.run.equal else []
        totals = self.totals.dropna().query("change != 0").set_index("quantity")
        if "peak_memory_bytes" in totals.index:
            before, after = (totals[side]["peak_memory_bytes"] for side in "ab")
            parts.append(f"{ratio_words(before, after, 'less', 'more')} peak memory")
        for change, severity in itertools.product(("new", "fixed"), ("error", "warning")):
            if count := self._count_findings(change, severity):
                parts.append(plural(count, f"{change} {severity}"))
        text = "; ".join(parts) or self._quiet_change()
        return text if text.startswith(self.names) else text[0].upper() + text[1:]

    def regressions(self, percent: float = 0.0) -> pd.DataFrame:
        """The rows of `totals` in which `b` is worse than `a` by more than `percent`."""
        of_run = [self.run.regressions(percent)] if self.run else []
        return pd.concat([*of_run, worse_by(static_totals(self), percent)], ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        """All of the above as plain JSON values."""
        return {
            "equal": self.equal,
            "headline": self.headline,
            **{name: records(getattr(self, name)) for name in ("totals", "ops", "layers", "peak_memory", "findings")},
            "dumps": {stage: records(dump.changes) for stage, dump in self.dumps.items()},
            "run": self.run and self.run.to_dict() | {"lowered": not has_run(self.b)},
        }

    @cached_property
    def _static_totals(self) -> pd.DataFrame:
        a, b = map(_figures, (self.a, self.b), self._peaks, self._findings)
        if new_errors := self._count_findings("new", "error"):
            a, b = {**a, "new_errors": 0}, {**b, "new_errors": new_errors}
        return totals_frame(a, b)

    @cached_property
    def _peaks(self) -> list[pd.DataFrame]:
        none = pd.DataFrame(columns=["core", "live_bytes", "placed_bytes"], dtype="int64")
        return [none if dump is None else pimviz.peak_memory(dump) for dump in map(_last_dump, (self.a, self.b))]

    @cached_property
    def _findings(self) -> list[pd.DataFrame]:
        none = pd.DataFrame(columns=_FINDING_COLUMNS)
        return [pimviz.check(side) if side.dumps or side.program is not None else none for side in (self.a, self.b)]

    def _count_findings(self, change: str, severity: str) -> int:
        return int(((self.findings["change"] == change) & (self.findings["severity"] == severity)).sum())

    def _quiet_change(self) -> str:
        """What differs, where neither the run, the peak nor an error or a warning does."""
        for stage, dump in reversed(self.dumps.items()):
            if not dump.equal:
                return f"in {stage}: {dump.headline}"
        paired = paired_stages(self.a, self.b)
        for name, side, known in ((self.names[1], self.b, paired.keys()), (self.names[0], self.a, paired.values())):
            if alone := [stage for stage in side.dumps if stage not in known]:
                return f"only {name} has the stage {alone[0]}"
        if len(self.findings):
            return f"the workspaces differ in {plural(len(self.findings), 'note')}"
        if self.run is None:
            return f"only {self.names[not has_run(self.a)]} has a run"
        return "the programs differ, but run alike"

    def __repr__(self) -> str:
        parts = [self.headline, totals_text(self.totals, self.names)]
        if self.run and not has_run(self.b):
            parts.append("Time, energy and traffic are estimates, from pimviz's own lowering of the dumps.")
        if self.run and self.run.first_difference:
            parts.append(str(self.run.first_difference))
        listed = self.findings.head(_LISTED_FINDINGS)
        lines = [f"{row.change} {row.severity} {row.rule}: {row.message}" for row in listed.itertuples()]
        if left_out := len(self.findings) - len(listed):
            lines.append(f"and {plural(left_out, 'more finding')}")
        return "\n\n".join(part for part in [*parts, "\n".join(lines)] if part)


def static_totals(result: WorkspaceDiff) -> pd.DataFrame:
    """The rows of `totals` that need no run."""
    return result._static_totals


def paired_stages(a: Workspace, b: Workspace) -> dict[str, str]:
    """For each stage of `b` that has one, its counterpart in `a`: that of the same name, or last with last."""
    pairs = {name: name for name in b.dumps if name in a.dumps}
    if a.dumps and b.dumps:
        old, new = list(a.dumps)[-1], list(b.dumps)[-1]
        if old not in pairs and new not in pairs:
            pairs[new] = old
    return pairs


def _last_dump(workspace: Workspace) -> Dump | None:
    return next(reversed(workspace.dumps.values()), None)


def _op_counts(workspace: Workspace, stage_names: dict[str, str]) -> pd.DataFrame:
    ops = {stage_names.get(stage, stage): dump.ops["name"] for stage, dump in workspace.dumps.items()}
    if workspace.program is not None:
        ops["program"] = workspace.program.instructions["op"]
    rows = [(stage, op, count) for stage, names in ops.items() for op, count in names.value_counts().items() if count]
    kinds = {"stage": "category", "op": "category", "count": "int64"}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _finding_keys(findings: pd.DataFrame) -> pd.Index:
    """What a finding is, apart from where it is. Equal findings are told apart by their order."""
    keys = findings[["rule", "severity", "core"]].astype("string").fillna("")
    keys["message"] = findings["message"].astype(str).str.replace(_POSITIONS, "", regex=True)
    keys["occurrence"] = keys.groupby(list(keys)).cumcount()
    return pd.MultiIndex.from_frame(keys)


def _figures(workspace: Workspace, peaks: pd.DataFrame, findings: pd.DataFrame) -> Figures:
    dump, program = _last_dump(workspace), workspace.program
    checked = dump is not None or program is not None
    return {
        "ops": None if dump is None else len(dump.ops),
        "instructions": None if program is None else len(program),
        "peak_memory_bytes": peaks["live_bytes"].max() if len(peaks) else None,
        "errors": (findings["severity"] == "error").sum() if checked else None,
        "warnings": (findings["severity"] == "warning").sum() if checked else None,
        "unchecked": findings.attrs["counts"]["unchecked"] if checked else None,
    }
