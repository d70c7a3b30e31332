"""Overview: what is this, and what should I look at first?

Its parts are separate queries, so that one that is slow or fails leaves the others standing.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pimviz import __version__
from pimviz.core.ir import Dump
from pimviz.core.isa import Chip
from pimviz.core.memory import unroll
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.screens.memory import view as memory
from pimviz.explorer.screens.strided.view import has_memrefs
from pimviz.explorer.screens.timeline.runs import origin
from pimviz.explorer.screens.values import view as values
from pimviz.explorer.session import PROGRAM, Session, Stage
from pimviz.plots.activities import run_summary
from pimviz.plots.overview import op_counts
from pimviz.support.errors import PimvizError
from pimviz.support.files import read_text
from pimviz.support.units import format_bytes, format_ns, plural
from pimviz.workspace import Workspace

_LONGEST_REPORT = 100_000
_LONGEST_SETTING = 200


@query("overview.inputs")
def inputs(session: Session) -> dict[str, Any]:
    """What is true of the whole source."""
    workspace, contents = session.workspace, session.workspace._contents
    try:
        chip = _describe_chip(workspace.chip)
    except PimvizError as error:
        chip = {"error": str(error)}
    return {
        "version": __version__,
        "files": [_describe_file(path) for path in _input_files(session)],
        "about": _about(workspace),
        "passedOver": [path.name for path in contents.passed_over],
        "chip": chip,
        "stages": [(name, len(dump._walk())) for name, dump in workspace.dumps.items()],
        "reports": [(path.name, _report_text(path)) for path in contents.reports],
    }


def _about(workspace: Workspace) -> str | None:
    """The headline of a source that has no stages."""
    if (graph := vars(workspace).get("graph")) is not None:
        return f"A task graph of {plural(len(graph.tasks), 'task')} and {plural(len(graph.edges), 'edge')}"
    if (generator := vars(workspace).get("generator")) is not None:
        return f"A generator with {plural(sum(each.used for each in generator.parameters.values()), 'parameter')}"
    return None


def _input_files(session: Session) -> list[Path]:
    """The workspace's own, then those that it is held against."""
    old = session.baseline
    others = old._unchanged_files() if isinstance(old, Workspace) else [getattr(old, "path", None)]
    files = [*session.workspace._unchanged_files(), *others, *values.given_files(session)]
    return [path for path in dict.fromkeys(files) if path is not None and path.is_file()]


def _describe_file(path: Path) -> tuple[str, int, str]:
    with path.open("rb") as file:
        return path.name, path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest()


def _describe_chip(chip: Chip | None) -> dict[str, Any] | None:
    if chip is None or chip.assumed:
        return None
    rows, columns = chip["core_config.matrix_config.xbar_size"]
    facts = {
        "cores": f"{chip['core_cnt']:,}",
        "clock": format_ns(chip["core_config.period"]),
        "reorder buffer": f"{chip['core_config.rob_size']:,}",
        "crossbars a core": f"{chip['core_config.matrix_config.xbar_array_count']:,} of {rows}×{columns}",
        "local memory": format_bytes(chip["core_config.local_memory_config.memory_size"]),
        "mode": "latency" if chip["sim_config.sim_mode"] else "throughput",
    }
    return {"name": chip.path and chip.path.name, "facts": list(facts.items()), "assumptions": chip.assumptions}


def _report_text(path: Path) -> str:
    try:
        text = read_text(path)
    except PimvizError as error:
        return str(error)
    left_out = len(text) - _LONGEST_REPORT
    return text if left_out <= 0 else f"{text[:_LONGEST_REPORT]}\n… and {left_out:,} more characters"


@query("overview.contents")
def contents(session: Session, stage: str) -> dict[str, Any]:
    """What one stage is made of, and what was not understood or was assumed."""
    if stage != PROGRAM:
        dump = session.dump(stage)
        cores = len(set(dump._core_ids().values()))
        return {"cores": cores, "noun": "op", "mix": op_counts(dump), "doubts": _doubts(session, stage, dump)}
    program = session.workspace.program
    if program is None:
        trace = session.trace(PROGRAM)
        return {"cores": len(trace.cores), "noun": "event", "mix": op_counts(trace), "doubts": []}
    settings = {key: json.dumps(value, default=str) for key, value in program.config.items()}
    return {
        "cores": len(program.core_ids),
        "noun": "instruction",
        "mix": op_counts(program),
        "doubts": [(None, text) for text in program.assumptions],
        "config": [
            (key, text[:_LONGEST_SETTING]) for key, text in settings.items() if not key.startswith("array_group")
        ],
    }


def _doubts(session: Session, stage: str, dump: Dump) -> list[tuple[int | None, str]]:
    """The line and text of each; ops that are missing from the table are counted by name."""
    doubts: list[tuple[int | None, str]] = [(problem.line, problem.message) for problem in dump.problems]
    if skipped := dump.skipped_lines:
        doubts.append((skipped[0], f"{len(skipped):,} of the lines are other output, not IR, and were skipped"))
    if has_memrefs(session, session.stage(stage)):
        alike: dict[str, list[int]] = {}
        for gap in unroll(dump).gaps:
            if gap.op.problem is None:
                alike.setdefault(gap.message, []).append(gap.op.line)
        doubts += [(lines[0], text + (f" ({len(lines):,} ops)" if lines[1:] else "")) for text, lines in alike.items()]
    return doubts


@query("overview.findings")
def findings(session: Session, stage: str) -> dict[str, Any]:
    is_checkable = stage != PROGRAM or session.workspace._has_program
    return {"rows": session.findings(stage).drop(columns="file") if is_checkable else {}, "checked": is_checkable}


@query("overview.run")
def totals(session: Session, run: str) -> dict[str, Any]:
    trace = session.trace(run)
    return {
        "summary": run_summary(trace) if len(trace.events) else None,
        "origin": origin(session, run),
        "own": run == PROGRAM,
        "mode": trace.mode,
        "stuck": len(trace.stuck),
        "latency": trace.latency_ns,
        "length": trace.length_ns,
        "energy": trace.energy_pj,
        "power": trace.power_mw,
        "outputs": trace.outputs,
    }


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    yield inputs, {}
    if stage.name is not None:
        yield contents, {"stage": stage.name}
        yield findings, {"stage": stage.name}
    if stage.run is not None:
        yield totals, {"run": stage.run}
    if has_memrefs(session, stage):
        yield memory.summary, {"stage": stage.name}


def _applies(session: Session, stage: Stage) -> bool:
    workspace = session.workspace
    parts = (workspace.chip, workspace.graph, workspace.generator, workspace.sweep) if stage.kind == "none" else [stage]
    return any(part is not None for part in parts)


SCREEN = Screen("overview", "screens/overview/overview.js", _applies, _embedded)
