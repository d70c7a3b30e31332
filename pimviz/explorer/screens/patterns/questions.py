"""What the three questions of the Patterns screen share, and the selection under which a result opens."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

import pandas as pd

from pimviz.analysis.matching import MatchResult, Signature
from pimviz.core.ir import Dump, all_ops, section_at, sections_of, whole_file
from pimviz.explorer import parts
from pimviz.explorer.expression import call
from pimviz.explorer.parts import Content, go
from pimviz.explorer.scene import Scene
from pimviz.workspace import Workspace

QUESTIONS = {"find": "Find", "signature": "Signature", "instructions": "Instructions"}

FEW_STAGES = 12
"""Of more stages than this, a report holds everything only for the one that it opens on, and for the last."""


def opening_of(result: MatchResult | Signature | pd.DataFrame) -> dict[str, Any]:
    """The selection that asks again what this result answers."""
    if isinstance(result, Signature):
        own = result.patterns
        asked = {"question": "signature", "signature": os.fspath(own) if isinstance(own, str | os.PathLike) else own}
    elif isinstance(result, MatchResult):
        asked = {"question": "instructions", "description": str(result.description.path or result.name)}
    else:
        asked = {"question": "find" if "pattern" in result.attrs else "instructions"}
        asked |= {key: result.attrs.get(key) for key in ("pattern", "description")}
    return {"tab": "patterns"} | {key: value for key, value in asked.items() if value is not None}


def _op_names(dump: Dump) -> Counter[str]:
    return Counter(op.name for op in all_ops(dump))


def op_names(scene: Scene) -> Counter[str]:
    """Those of the last stage, which say what kind of source this is."""
    return scene.value(call(_op_names, scene.selecting(stage=scene.session.default_stage.name).dump))


def controls(question: str, *own: Content) -> Content:
    return parts.toolbar(parts.segments("Question", "question", QUESTIONS.items(), question), *own)


def line_link(scene: Scene, line: int, label: str | None = None) -> Content:
    """A link to a line in Source, in the stage that prints it."""
    return parts.link(label or str(line), go(tab="source", **line_patch(scene, line)))


def line_patch(scene: Scene, line: int) -> dict[str, Any]:
    """A stage that prints one function also has hits in the lines of earlier stages."""
    dump = scene.value(scene.dump)
    if line >= sections_of(dump)[0].first_line:
        return {"line": line, "value": None}
    owners = scene.value(call(_stages_by_section, scene.session.source))
    return {"stage": owners[whole_file(dump), section_at(whole_file(dump), line).index], "line": line, "value": None}


def _stages_by_section(workspace: Workspace) -> dict[tuple[Dump, int], str]:
    return {
        (whole_file(dump), part.index): name for name, dump in workspace.dumps.items() for part in sections_of(dump)
    }
