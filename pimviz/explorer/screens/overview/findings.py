"""Overview's findings, each a link to the screen that shows it best, and what could not be checked."""

from __future__ import annotations

import pandas as pd

from pimviz.explorer import parts as ui
from pimviz.explorer.parts import Content, Part
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.overview.survey import MOST_ROWS, Record, Survey
from pimviz.support.units import plural

_SIGNS = {"error": "✕", "warning": "▲", "note": "•"}
_TAB_OF_RULE = {
    **dict.fromkeys(["non-contiguous-operand", "out-of-bounds", "offset-view", "overlapping-operands"], "strided"),
    **dict.fromkeys(["memory-overflow", "dead-write", "overlapping-buffers"], "memory"),
}


def _findings(found: Survey) -> list[Record]:
    records = [record | {"stage": stage} for stage, each in found.verdicts.items() for record in each.findings]
    return sorted(records, key=lambda record: list(_SIGNS).index(record["severity"]))


def _place(record: Record) -> str:
    if record["line"] is not None:
        return f"line {record['line']}"
    return ", ".join(f"{key} {record[key]:,}" for key in ("core", "pc") if record[key] is not None)


def _go(scene: Scene, finding: Record) -> Part:
    if finding["line"] is None:
        tab = {"deadlock": "timeline", "crossbar-overflow": "crossbars"}.get(finding["rule"], "source")
    else:
        tab = _TAB_OF_RULE.get(finding["rule"], "source") if scene.has_memrefs else "source"
    patch = {key: finding[key] for key in ("stage", "line", "pc", "step", "value", "operand")}
    core = finding["core"] if finding["core"] is not None and finding["core"] >= 0 else None
    return ui.go(tab=tab, core=core, typed=None, **patch)


def first_error(scene: Scene, found: Survey) -> tuple[str, Part] | None:
    """A headline, and a link to that error."""
    count = sum(each.errors for each in found.verdicts.values())
    if not count:
        return None
    first = _findings(found)[0]
    what = first["rule"].replace("-", " ").replace("non ", "non-") + (f" at {_place(first)}" if _place(first) else "")
    return f"{plural(count, 'error')}{'; the first' if count > 1 else ''}: {what}", ui.link(
        "Show it", _go(scene, first)
    )


def _left_out(frames: list[pd.DataFrame], call: str) -> Content:
    count = sum(max(0, len(frame) - MOST_ROWS) for frame in frames)
    return count > 0 and ui.paragraph(ui.muted(f"{count:,} more are in ", ui.code(call), "."))


def findings_section(scene: Scene, found: Survey) -> Content:
    if not found.verdicts:
        return None
    findings, rows = _findings(found), []
    for finding in findings:
        name, go = ui.strong(f"{_SIGNS[finding['severity']]} {finding['rule']}"), _go(scene, finding)
        name = {"error": ui.fault(name), "note": ui.muted(name)}.get(finding["severity"], name)
        rows.append(
            ui.row(name, ui.prose(finding["message"]), ui.link(_place(finding), go), click=go, style="pv-finding")
        )
    serious = sum(finding["severity"] != "note" for finding in findings)
    verdicts = {stage: each.verdict for stage, each in found.verdicts.items()}
    labelled = list(verdicts) != [scene.stage.name]
    return ui.section(
        "Findings",
        [ui.paragraph(labelled and ui.muted(f"{stage}: "), each.sentence) for stage, each in verdicts.items()],
        rows and ui.table(["rule", "what, and what would fix it", "where>"], rows, limit=min(8, max(serious, 3))),
        _left_out([each.findings for each in verdicts.values()], "pimviz.check"),
    )


def unchecked_section(found: Survey) -> Content:
    frames = [each.verdict.unchecked for each in found.verdicts.values()]
    rows = []
    for record in [record | {"stage": stage} for stage, each in found.verdicts.items() for record in each.unchecked]:
        go = ui.go(tab="source", value=None, **{key: record[key] for key in ("stage", "line", "core", "pc")})
        cells = [ui.code(record["op"]), ui.prose(record["reason"]), f"{record['count']:,}", ui.link(_place(record), go)]
        rows.append(ui.row(*cells, click=go, style="pv-finding"))
    table = ui.table(["op", "why", "times>", "where>"], rows, limit=6)
    return rows and ui.section("Not understood, so not checked", table, _left_out(frames, "pimviz.unchecked"))
