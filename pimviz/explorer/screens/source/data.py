"""A dump's text and structure, and a program's instructions, packed for the page. The strip reads them too."""

from __future__ import annotations

import bisect
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import pimviz
from pimviz.analysis.diff.dumps import alignment_of, pass_diff, tally
from pimviz.analysis.timing import line_costs
from pimviz.core.dialects import table
from pimviz.core.ir import Dump, all_values, line_numbers, sections_of, whole_file
from pimviz.core.ir.stages import pass_before
from pimviz.core.isa import Chip, Program, code_of, layers_of
from pimviz.core.isa.addresses import addresses
from pimviz.core.isa.opcodes import FIELD_RANGES, FIELDS_OF, OP_NAMES, UNIT_NAMES, UNIT_OF, Op, uses_field
from pimviz.core.isa.resolver.operands import HAS_OPERAND, IS_GLOBAL
from pimviz.core.memory import unroll
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.scene import Scene
from pimviz.explorer.wire import Differences

_PAGE_LINES = 20_000
_LONGEST_TYPE = 300
_SHAPES_OPERANDS = ("xbar_size", "cell_precision")


@dataclass(frozen=True)
class DumpData:
    """`text.js` and `structure.js` unpack these."""

    lines: tuple[int, int]
    page_lines: int
    pages: list[Expression[Any]]
    structure: Expression[Any]
    findings: Expression[Any] | None


@dataclass(frozen=True)
class ProgramData:
    """`program.js` unpacks these."""

    instructions: Expression[Any]
    operands: Expression[Any]
    findings: Expression[Any]


def dump_data(scene: Scene) -> DumpData:
    numbers = line_numbers(scene.value(scene.dump))
    pages = [call(_lines, scene.dump, first) for first in range(0, len(numbers), _PAGE_LINES)]
    findings = call(_findings, scene.findings) if scene.is_held_in_full else None
    structure = call(_structure, scene.dump, call(_outline, scene.alike.dump))
    return DumpData((numbers[0], numbers[-1]), _PAGE_LINES, pages, structure, findings)


def program_data(scene: Scene) -> ProgramData:
    """Of the run's program. A point of a sweep shares the base run's addresses, unless its crossbars differ."""
    is_reshaped = any(key.endswith(_SHAPES_OPERANDS) for key in scene.get("changes", {}))
    operands = call(_operands, scene.program, (scene if is_reshaped else scene.selecting(changes=None)).chip)
    findings = call(_findings, call(pimviz.check, scene.program, scene.chip))
    return ProgramData(call(_instructions, scene.program), operands, findings)


def _lines(dump: Dump, first: int) -> list[str]:
    return [dump.line(number) for number in line_numbers(dump)[first : first + _PAGE_LINES]]


def _findings(findings: pd.DataFrame) -> pd.DataFrame:
    return findings[["rule", "severity", "line", "core", "pc", "value", "message"]]


def _structure(dump: Dump, outline: dict[str, Any]) -> dict[str, Any]:
    """The `outline` of the stage's text, at the stage's own lines, and what the log says of the stage."""
    first = line_numbers(dump)[0]
    return outline | {
        **{name: outline[name] | {"line": Differences(outline[name]["line"] + first)} for name in ("ops", "values")},
        "after": pass_before(dump),
        "problems": [(problem.line, problem.message) for problem in dump.problems],
        "skipped": dump.skipped_lines,
        "pass": _pass_changes(dump),
    }


def _outline(dump: Dump) -> dict[str, Any]:
    """Ops, values, operands and lines, numbered from 0 within the stage."""
    ops, values, uses, first_line = dump.ops, dump.values, dump.uses, line_numbers(dump)[0]
    first_op, rows = ops.index[0], table()
    types = [
        text if len(text) < _LONGEST_TYPE else f"{text[:_LONGEST_TYPE]}… ({number})"
        for number, text in enumerate(values["type"].cat.categories)
    ]
    return {
        "ops": {
            "line": ops["line"].to_numpy() - first_line,
            "length": ops["end_line"].to_numpy() - ops["line"].to_numpy(),
            "name": ops["name"],
            "layer": ops["layer"],
            "core": ops["core"].to_numpy(np.int64, na_value=-1),
            "parent": Differences(ops["parent"].to_numpy(np.int64, na_value=first_op - 1) - first_op),
        },
        "units": {name: rows[name].unit for name in ops["name"].cat.categories if name in rows and rows[name].unit},
        "values": {
            "name": values["name"],
            "line": values["line"].to_numpy() - first_line,
            "type": {"codes": values["type"].cat.codes.to_numpy(), "names": types},
            "op": Differences(values["op"].to_numpy() - first_op),
        },
        "uses": {
            "op": Differences(uses["op"].to_numpy() - first_op),
            "value": Differences(uses["value"].to_numpy() - (values.index[0] if len(values) else 0)),
        },
    }


def _pass_changes(dump: Dump) -> dict[str, Any] | None:
    """What the pass changed. A removed op is marked at the line that now follows its place."""
    found = pass_diff(whole_file(dump), sections_of(dump)[0].index) if whole_file(dump) is not dump else None
    if found is None or found.equal:
        return None if found is None else {"tally": None, "changes": []}
    aligned = alignment_of(found)
    place_of = {line: place for place, line in enumerate(aligned.lines_a)}
    anchors = sorted(
        (place_of.get(a, 0), b) for x, y in aligned.pairs for a, b in ((x.line, y.line), (x.end_line, y.end_line))
    )
    rows = []
    for change in aligned.changes:
        if change.b is not None:
            rows.append((change.b.line, change.change, change.what))
        elif change.a is not None:
            after = bisect.bisect(anchors, (place_of.get(change.a.line, 0), 0))
            line = anchors[after][1] if after < len(anchors) else aligned.lines_b[-1]
            rows.append((line, change.change, dump.line(change.a.line).strip()[:200]))
    return {"tally": tally(found), "changes": sorted(rows, key=lambda row: row[0])}


def aliases(dump: Dump) -> Differences:
    """For each value, the value that declares its buffer, or -1."""
    views = unroll(dump).views
    numbers = {value: number for number, value in enumerate(all_values(dump))}
    roots = (views[value].root if value in views else None for value in numbers)
    return Differences(np.array([numbers.get(root.value, -1) if root else -1 for root in roots], np.int64))


def costs(scene: Scene) -> Expression[pd.DataFrame] | None:
    """Time and energy by line, from pimviz's own lowering."""
    if not scene.can_lower:
        return None
    program = call(pimviz.lower, scene.dump, scene.session.part("chip")).named("program")
    return call(line_costs, call(pimviz.simulate, program, scene.chip).named("trace"))


def _instructions(program: Program) -> dict[str, Any]:
    """A column holds only the entries of the ops that have that field, so most of a program is its op codes."""
    code = code_of(program).records
    columns = {name: code[name] for name in FIELD_RANGES} | {"rs2": code["rs2"] | code["unread_rs2"]}
    return {
        "cores": program.core_ids.tolist(),
        "starts": code_of(program).starts,
        "kinds": [{"name": OP_NAMES[op], "unit": UNIT_NAMES[UNIT_OF[op]], "fields": FIELDS_OF[op]} for op in Op],
        "op": np.ascontiguousarray(code["op"]),
        "fields": {name: column[uses_field(name)[code["op"]]] for name, column in columns.items()},
    }


def _operands(program: Program, chip: Chip | None) -> dict[str, Any]:
    """The operand that is written, and the two that are read."""
    found = addresses(program, chip)
    columns = []
    for operand, has in enumerate(HAS_OPERAND.T):
        given = has[found.ops]
        entries = {name: getattr(found, name)[given, operand] for name in ("address", "bytes", "quality")}
        columns.append({"has": has, "global": IS_GLOBAL[:, operand], **entries})
    columns[1]["stride"] = found.stride[HAS_OPERAND[found.ops, 1]]
    return {"operands": columns}


def instruction_layers(program: Program) -> dict[str, Any] | None:
    """The layer of each instruction, as a categorical column."""
    layers = layers_of(program)
    return None if layers is None else {"codes": layers.codes, "names": layers.names}
