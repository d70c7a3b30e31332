"""What a dump or a program is made of."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from pimviz.core.dialects import table
from pimviz.core.ir import Dump, all_ops
from pimviz.core.isa import Program, code_of
from pimviz.core.isa.opcodes import OP_NAMES, UNIT_NAMES, UNIT_OF
from pimviz.core.trace import Trace, events_of
from pimviz.plots import theme
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import percent, plural
from pimviz.workspace import Workspace, load

_COLOUR_OF = {
    **dict.fromkeys(["crossbar", "matrix"], "crossbar"),
    **dict.fromkeys(["transfer", "send", "receive"], "transfer"),
    **dict.fromkeys(["load", "store", "copy", "ld", "st", "lldi", "lmv"], "memory"),
    "vector": "vector",
}
_BAR_PIXELS = 19
_LONGEST_NAME = 28


class OpCount(NamedTuple):
    op: str
    times: int
    unit: str | None


def op_counts(source: Dump | Program | Trace) -> list[OpCount]:
    """The commonest first: ops as written in a dump or a program, or a trace's events."""
    if isinstance(source, Dump):
        rows, counts = table(), Counter(op.name for op in all_ops(source))
        found = [OpCount(name, count, rows[name].unit if name in rows else None) for name, count in counts.items()]
    elif isinstance(source, Program):
        by_code = np.bincount(code_of(source).records["op"])
        found = [OpCount(OP_NAMES[op], int(by_code[op]), UNIT_NAMES[UNIT_OF[op]]) for op in np.flatnonzero(by_code)]
    else:
        by_name = events_of(source).groupby("op", observed=True)["unit"].agg(["size", "first"])
        found = list(map(OpCount._make, by_name.itertuples(name=None)))
    return sorted(found, key=lambda each: (-each.times, each.op))


def noun_of(source: Dump | Program | Trace) -> str:
    return "op" if isinstance(source, Dump) else "instruction" if isinstance(source, Program) else "event"


@theme.picture
def instruction_mix(source: Dump | Program | Trace | Workspace | StrPath, *, most: int | None = None) -> theme.Spec:
    """How often each op is written. Those past the `most` commonest share a bar.

    A workspace stands for its program, or else its last dump.
    """
    if not isinstance(source, Dump | Program | Trace):
        workspace = source if isinstance(source, Workspace) else load(source)
        parts = (workspace.program, *reversed(workspace.dumps.values()))
        found = next((part for part in parts if part is not None), None) or workspace.trace
        if found is None:
            raise PimvizError("holds no dump, program or trace", workspace.path)
        source = found
    counts = op_counts(source)
    total = sum(each.times for each in counts)
    size = plural(total, noun_of(source))
    headline = f"{counts[0].op} is the commonest of {size}" if counts else size
    if most is not None and len(rest := counts[most:]) > 1:
        counts = [*counts[:most], OpCount(f"{len(rest)} others", sum(each.times for each in rest), None)]
    colours = [_COLOUR_OF.get(op) or _COLOUR_OF.get(unit or "", "waiting") for op, _, unit in counts]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [each.times for each in counts],
        "y": list(range(len(counts))),
        "width": 0.6,
        "marker": {"color": [theme.COLOURS[name] for name in colours]},
        "text": [f"{each.times:,} · {percent(each.times / total)}" for each in counts],
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "textfont": {"color": theme.COLOURS["muted"]},
        "hovertext": [f"{theme.text(each.op)}: {each.times:,}" for each in counts],
        "hoverinfo": "text",
    }
    names = [each.op if len(each.op) <= _LONGEST_NAME else f"{each.op[: _LONGEST_NAME - 1]}…" for each in counts]
    return theme.figure(
        headline,
        [bars],
        height=16 + _BAR_PIXELS * max(1, len(counts)),
        margin={"r": 100},
        xaxis={"visible": False},
        yaxis={
            "range": [len(counts) - 0.5, -0.5],
            "tickvals": bars["y"],
            "ticktext": [f"{theme.text(name)} " for name in names],
            "tickfont": {"family": theme.MONOSPACE, "color": theme.COLOURS["text"]},
        },
    )
