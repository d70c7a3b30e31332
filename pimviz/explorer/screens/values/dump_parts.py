"""What the Values screen says of a dump: the first wrong op, and the way back from an element."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.execution import Divergence
from pimviz.core.execution.elements import differ, number_text
from pimviz.core.execution.mismatch import comparison_of
from pimviz.core.execution.outputs import NEVER_WRITTEN, Compared
from pimviz.core.execution.script import Script
from pimviz.core.memory import HOST, unroll
from pimviz.explorer import parts as ui
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.values.elements import LISTED
from pimviz.support.units import plural

_LISTED_OPS, _MOST_OPEN, _MOST_ROWS = 12, 200, 2000


def line_link(line: int, label: ui.Content = None) -> ui.Part:
    return ui.link(label or line, ui.go(tab="source", line=line, value=None))


def _strided(line: int, core: int, step: int, operand: str, position: int | None = None) -> dict[str, Any]:
    return {"line": line, "core": core, "step": step, "value": operand or None, "operand": position, "typed": None}


def _operand(script: Script, found: Divergence) -> Any:
    return script.unrolled.operands[script.unrolled.accesses.operand[comparison_of(found).access]]


def to_strided(script: Script, found: Divergence) -> dict[str, Any]:
    """The selection of the strided operand."""
    return _strided(found.line, found.core, found.step, found.operand, _operand(script, found).position)


def cause(script: Script, found: Divergence, outputs: Sequence[Compared]) -> ui.Content:
    """With what comes of it in these outputs."""
    runs = script.unrolled.layouts[script.unrolled.accesses.layout[comparison_of(found).access]].runs
    verb = "writes" if _operand(script, found).writes else "reads"
    said = f" is {runs:,} separate runs, and the chip {verb} one flat run."
    wrong, size = sum(int(each.wrong.sum()) for each in outputs), sum(each.wrong.size for each in outputs)
    share = f"{wrong:,} of {plural(size, 'output element')} {'is' if wrong == 1 else 'are'}"
    end = f" In the end {'every output element is' if wrong == size else share} wrong."
    return [ui.code(found.operand), said, bool(outputs) and (end if wrong else " The wrong values reach no output.")]


def first_wrong_op(script: Script, found: Divergence) -> ui.Part:
    strided = ui.link(ui.code(found.operand), ui.go(tab="strided", **to_strided(script, found)), "Its strided view")
    facts = [
        ("op", ui.code(found.op)),
        ("line", line_link(found.line)),
        ("core", f"{script.unrolled.core_name(found.core)}, step {found.step:,}"),
        ("iteration", ui.code(found.iteration)) if found.iteration else None,
        ("strided", strided),
        ("wrong", f"{found.wrong:,} of {plural(found.actual_values.size, 'element')}"),
    ]
    return ui.section(ui.fault("✕ First wrong op"), ui.facts(facts))


def errors(scene: Scene) -> list[tuple[str, int | None]]:
    """The rule and the line of each error that `check` finds."""
    found = scene.value(scene.findings).query("severity == 'error'")
    return [
        (rule, None if pd.isna(line) else int(line)) for rule, line in zip(found["rule"], found["line"], strict=True)
    ]


def other_errors(scene: Scene, divergence: Divergence | None) -> ui.Content:
    rows = [
        ui.row(ui.fault(f"✕ {rule}"), line and line_link(line))
        for rule, line in errors(scene)
        if divergence is None or line != divergence.line
    ]
    title = "Other errors" if divergence else "Errors"
    return bool(rows) and ui.section(title, ui.table(["rule", "line>"], rows[:_MOST_ROWS], LISTED))


def way_back(scene: Scene, ops: pd.DataFrame) -> ui.Content:
    """The ops that an element comes from. A long list opens far enough to show the op to blame."""
    has_values = "on_chip" in ops
    is_parted = has_values and bool(differ(ops["as_written"].to_numpy(), ops["on_chip"].to_numpy()).any())
    names = unroll(scene.value(scene.dump)).core_name

    def row(op: Any) -> ui.Part:
        at = _strided(op.line, op.core, op.step, op.operand)
        fault = op.fault and [" ", ui.link(ui.fault(op.fault), ui.go(tab="strided", **at), "Its strided view")]
        values: list[ui.Content] = [number_text(op.on_chip)] if has_values else []
        if is_parted:
            meant = number_text(op.as_written)
            values = [
                meant,
                ui.fault(values[0]) if differ(np.array(op.as_written), np.array(op.on_chip)) else meant,
            ]
        return ui.row(
            [line_link(op.line), op.fault and ui.fault(" ✕")],
            [ui.code(op.op), fault, op.iteration and [" ", ui.muted(op.iteration)]],
            "host" if op.core == HOST else f"{names(op.core)} · {op.step:,}",
            [ui.code(op.buffer, op.element), op.elements > 1 and ui.muted(f" and {op.elements - 1:,} more")],
            *values,
            click=ui.go(line=op.line, core=op.core, step=op.step, value=None),
            selected=(op.line, op.step) == (scene.get("line"), scene.get("step")),
        )

    faulty = np.flatnonzero(ops["fault"] != "")
    is_listed = np.arange(len(ops)) < _MOST_ROWS
    is_listed[faulty[-_LISTED_OPS:]] = True
    rows = [row(op) for op in ops[is_listed].rename(columns={"index": "element"}).itertuples()]
    headings = [
        "line",
        "op",
        "core · step",
        "element",
        *(["as written>", "on the chip>"] if is_parted else ["value>"] * has_values),
    ]
    limit = max(_LISTED_OPS, min(_MOST_OPEN, int(faulty.max(initial=0)) + 1))
    rest = len(ops) - len(rows)
    return [
        bool(rows) and ui.table(headings, rows, limit),
        rest > 0 and ui.muted(f"The CSV has {plural(rest, 'more op')}."),
    ]


def sources(frame: pd.DataFrame) -> ui.Part:
    rows = [
        ui.row(
            [line_link(line, ui.code(buffer)), " ", (ui.fault if origin == NEVER_WRITTEN else ui.muted)(origin)],
            f"{count:,}",
        )
        for origin, buffer, line, count in frame[["origin", "buffer", "line", "elements"]].itertuples(index=False)
    ]
    return ui.section("It starts from", ui.table(["buffer", "elements>"], rows, LISTED))
