"""Signature: whether a stage still has a certain shape, check by check."""

from __future__ import annotations

import math
from typing import Any

import pimviz
from pimviz.analysis.matching import Signature
from pimviz.explorer import parts
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.parts import Content, code, go, muted, paragraph, section
from pimviz.explorer.scene import Scene, typed_path
from pimviz.explorer.screens.patterns.questions import FEW_STAGES, controls, line_link
from pimviz.explorer.view import View
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural
from pimviz.workspace import Workspace

_MOST_HELD_STAGES = 300


def _patterns(scene: Scene) -> Any:
    own = scene.get("signature")
    return scene.session.file(typed_path(own)) if isinstance(own, str) else own


def result_of(scene: Scene) -> Expression[Signature]:
    return call(pimviz.signature, scene.dump, patterns=_patterns(scene))


def _holding(workspace: Workspace, patterns: Any) -> dict[str, bool]:
    return {stage: pimviz.signature(dump, patterns).holds for stage, dump in workspace.dumps.items()}


def _stage_list(scene: Scene) -> Content:
    if not 1 < len(scene.session.stages) <= (math.inf if scene.live else _MOST_HELD_STAGES):
        return None
    holding = scene.value(call(_holding, scene.session.source, _patterns(scene)))
    rows = [
        parts.row(name, "holds" if holds else muted("no"), click=go(stage=name), selected=name == scene.stage.name)
        for name, holds in holding.items()
    ]
    return len(rows) > 1 and section("Stages", parts.table(["stage", "signature>"], rows, 4 * FEW_STAGES))


def view(scene: Scene) -> View:
    own = scene.get("signature")
    path = own if isinstance(own, str) else None
    head = controls(
        "signature", scene.live and parts.text_box("Signature file", "signature", path, "the path of your own, in TOML")
    )
    made, is_full = result_of(scene), scene.is_held_in_full
    try:
        result = scene.value(made)
    except PimvizError as error:
        return View(headline="This signature cannot be checked", body=[head, parts.error_box(str(error))])
    rows, required = [], []
    columns = [result.checks[name].tolist() for name in ("name", "required", "found", "count", "line", "pattern")]
    for name, is_required, found, count, line, pattern in zip(*columns, strict=True):
        required += [found] * is_required
        words = str(name).replace("_", " ")
        label = [
            parts.strong(words) if found else words,
            not is_required and muted(" · optional"),
            parts.box("pv-check", pattern),
        ]
        search = parts.link(f"{count:,}", go(question="find", pattern=pattern, hit=None), "Search for this pattern")
        hits = search if scene.live or (found and is_full) else f"{count:,}"
        rows.append(
            parts.row(parts.strong("✓") if found else muted("–"), label, hits, found and line_link(scene, line))
        )
    if own is None:
        question = "Does a reduced model still end as YOLO does? The uses are those of the first box view."
        hint = paragraph(muted("For one of your own: "), code("explore(signature(dump, patterns))"))
        about, shape = section("The detection tail", paragraph(question), hint), "the shape of a YOLO detection tail"
    else:
        about, shape = (
            section("Your signature", paragraph("It holds where every required pattern is found.")),
            "the signature's shape",
        )
    stage = f"Stage {scene.stage.name}" if str(scene.stage.name)[:1].isdigit() else scene.stage.name
    return View(
        headline=f"{stage} {'has' if result.holds else 'does not have'} {shape}",
        detail=f"{sum(required):,} of {plural(len(required), 'required pattern')} found.",
        body=[head, parts.box("pv-checks", parts.table(["", "check", "hits>", "first at line>"], rows))],
        inspector=[about, is_full and _stage_list(scene)],
        note="Read from the dump · all checks shown",
        frame=made.attribute("checks"),
    )
