"""Source, for a dump: what does this line define and use? The strip under every screen reads the same answers."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from typing import Any

import numpy as np

from pimviz.analysis.diff.passes import pass_diff
from pimviz.analysis.timing import line_costs
from pimviz.core.dialects import table
from pimviz.core.ir import Dump
from pimviz.core.memory import unroll
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.screens.strided.view import has_memrefs
from pimviz.explorer.session import Session, Stage
from pimviz.explorer.wire import Differences

PAGE_LINES = 20_000
"""`web/source/text.js` has the same number."""

_MAX_ANALYSED_STAGES = 12
"""Of a log with more stages, a report holds findings, aliases and times only for the stage that it opens on."""


@query("source.lines")
def lines(session: Session, stage: str, page: int) -> dict[str, Any]:
    dump = session.dump(stage)
    return {"lines": [dump.line(number) for number in dump._line_numbers[page * PAGE_LINES : (page + 1) * PAGE_LINES]]}


@query("source.structure")
def structure(session: Session, stage: str) -> dict[str, Any]:
    """Ops, values and operands, numbered from 0 within the stage."""
    dump = session.dump(stage)
    ops, values, uses = dump.ops, dump.values, dump.uses
    first_op, rows = ops.index[0], table()
    names = ops["name"].cat.categories
    return {
        "file": dump.path and dump.path.name,
        "title": dump._parts[0].title,
        "ops": {
            "line": Differences(ops["line"].to_numpy()),
            "length": (ops["end_line"] - ops["line"]).to_numpy(),
            "name": ops["name"],
            "core": ops["core"].to_numpy(np.int64, na_value=-1),
            "parent": Differences(ops["parent"].to_numpy(np.int64, na_value=first_op - 1) - first_op),
        },
        "units": {name: rows[name].unit for name in names if name in rows and rows[name].unit},
        "values": {
            "name": values["name"],
            "line": Differences(values["line"].to_numpy()),
            "type": values["type"].cat.rename_categories(_short_types(values["type"].cat.categories)),
            "op": Differences(values["op"].to_numpy() - first_op),
        },
        "uses": {
            "op": Differences(uses["op"].to_numpy() - first_op),
            "value": Differences(uses["value"].to_numpy() - (values.index[0] if len(values) else 0)),
        },
        "problems": [(problem.line, problem.message) for problem in dump.problems],
        "skipped": dump.skipped_lines,
        "pass": _pass_changes(dump),
    }


def _short_types(texts: Any) -> list[str]:
    return [text if len(text) < 300 else f"{text[:300]}… ({number})" for number, text in enumerate(texts)]


def _pass_changes(dump: Dump) -> dict[str, Any] | None:
    """What the pass changed. A removed op is marked at the line that now follows its place."""
    found = pass_diff(dump._whole, dump._parts[0].index) if dump._whole is not dump else None
    if found is None:
        return None
    place_of = {line: place for place, line in enumerate(found._lines_a)}
    anchors = sorted(
        (place_of.get(a, 0), b) for x, y in found._op_pairs for a, b in ((x.line, y.line), (x.end_line, y.end_line))
    )
    rows = []
    for change in found._op_changes:
        if change.b is not None:
            rows.append((change.b.line, change.change, change.what))
        elif change.a is not None:
            after = bisect.bisect(anchors, (place_of.get(change.a.line, 0), 0))
            line = anchors[after][1] if after < len(anchors) else found._lines_b[-1]
            rows.append((line, change.change, dump.line(change.a.line).strip()[:200]))
    return {"tally": None if found.equal else found._tally, "changes": sorted(rows, key=lambda row: row[0])}


@query("source.findings")
def findings(session: Session, stage: str) -> dict[str, Any]:
    return {"rows": session.findings(stage)[["rule", "severity", "line", "core", "pc", "value", "message"]]}


@query("source.aliases")
def aliases(session: Session, stage: str) -> dict[str, Any]:
    """For each value, the value that declares its buffer, or -1."""
    dump = session.dump(stage)
    views = unroll(dump).views if has_memrefs(session, session.stage(stage)) else {}
    numbers = {value: number for number, value in enumerate(dump._all_values())}
    roots = (views[value].root if value in views else None for value in numbers)
    return {"buffer": Differences(np.array([numbers.get(root.value, -1) if root else -1 for root in roots], np.int64))}


@query("source.costs")
def costs(session: Session, stage: str) -> dict[str, Any]:
    """Time and energy by line, from pimviz's own lowering."""
    run = session.lowered_run(stage)
    if run is None:
        return {"rows": None}
    trace = session.trace(run)
    return {"rows": line_costs(trace), "assumed": trace.chip is not None and trace.chip.assumed}


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    assert stage.name is not None
    for page in range(-(-len(session.dump(stage.name)._line_numbers) // PAGE_LINES)):
        yield lines, {"stage": stage.name, "page": page}
    yield structure, {"stage": stage.name}
    opens_here = stage in (session.default_stage, session.stage(session.selection.get("stage")))
    if opens_here or len(session.stages) <= _MAX_ANALYSED_STAGES:
        yield from ((each, {"stage": stage.name}) for each in (findings, aliases, costs))


SCREEN = Screen("source", "screens/source/source.js", lambda session, stage: stage.kind == "dump", _embedded)
