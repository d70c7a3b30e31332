"""What a dump or a program is made of."""

from __future__ import annotations

from collections import Counter

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pimviz.core.dialects import table
from pimviz.core.ir import Dump
from pimviz.core.isa import Program
from pimviz.core.isa.opcodes import OP_NAMES, UNIT_NAMES, UNIT_OF
from pimviz.core.trace import Trace
from pimviz.plots.theme import COLOURS, figure, text
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import plural
from pimviz.workspace import Workspace, load

_COLOUR_OF = {
    **dict.fromkeys(["crossbar", "matrix"], "crossbar"),
    **dict.fromkeys(["transfer", "send", "receive"], "transfer"),
    **dict.fromkeys(["load", "store", "copy", "ld", "st", "lldi", "lmv"], "memory"),
    "vector": "vector",
}


def op_counts(source: Dump | Program | Trace) -> pd.DataFrame:
    """`op, count, colour`, the commonest first: ops as written in a dump or a program, or a trace's events."""
    if isinstance(source, Dump):
        rows, counts = table(), Counter(op.name for op in source._walk())
        found = [(name, count, rows[name].unit if name in rows else None) for name, count in counts.items()]
    elif isinstance(source, Program):
        by_code = np.bincount(source._code["op"])
        found = [(OP_NAMES[code], by_code[code], UNIT_NAMES[UNIT_OF[code]]) for code in np.flatnonzero(by_code)]
    else:
        by_name = source.events.groupby("op", observed=True)["unit"].agg(["size", "first"])
        found = list(by_name.itertuples(name=None))
    coloured = [(op, count, _COLOUR_OF.get(op) or _COLOUR_OF.get(unit or "", "waiting")) for op, count, unit in found]
    frame = pd.DataFrame(coloured, columns=["op", "count", "colour"]).astype({"count": np.int64})
    return frame.sort_values(["count", "op"], ascending=[False, True], ignore_index=True)


def instruction_mix(source: Dump | Program | Trace | Workspace | StrPath) -> go.Figure:
    """How often each op is written. A workspace stands for its program, or else its last dump."""
    if not isinstance(source, Dump | Program | Trace):
        workspace = source if isinstance(source, Workspace) else load(source)
        parts = (workspace.program, *reversed(workspace.dumps.values()))
        found = next((part for part in parts if part is not None), None) or workspace.trace
        if found is None:
            raise PimvizError("holds no dump, program or trace", workspace.path)
        source = found
    counts = op_counts(source)
    total = plural(int(counts["count"].sum()), "op" if isinstance(source, Dump) else "instruction")
    headline = f"{counts['op'][0]} is the commonest of {total}" if len(counts) else total
    result = figure(headline, height=140 + 22 * len(counts), xaxis_title="count", yaxis_autorange="reversed")
    names, colours = [text(op) for op in counts["op"]], [COLOURS[colour] for colour in counts["colour"]]
    return result.add_bar(y=names, x=counts["count"], orientation="h", marker_color=colours)
