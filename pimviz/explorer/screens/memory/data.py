"""One memory of a dump, packed for the script."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.occupancy.buffers import memories_of
from pimviz.core.ir import Dump
from pimviz.explorer.wire import Differences
from pimviz.plots import theme
from pimviz.plots.memory import HOVER, ORIGINS, WRITERS, Subject


def shared(dump: Dump) -> dict[str, Any]:
    """What the memories' codes stand for, and where each line's buffers are."""
    memories = memories_of(dump)
    labelled = memories.frame.select_dtypes("category")
    return {
        "categories": {name: column.cat.categories for name, column in labelled.items()} | {"name": memories.names},
        "labels": {name: label for name in memories.names if (label := theme.text(name)) != name},
        "opNames": memories.ops.categories,
        "homes": memories.homes,
        "places": [(peak.core, peak.space) for peak in memories.ranked()],
        "colours": list(WRITERS),
        "hover": HOVER,
        "origins": ORIGINS,
    }


def packed(subject: Subject) -> dict[str, Any]:
    """`buffers` has the columns of the frame of that name, with codes in place of text."""
    memories, memory = subject.memories, subject.memory
    own = memories.unrolled.core_steps(memory.peak.core)
    return {
        "peak": memory.peak,
        "top": subject.top,
        "steps": memory.steps,
        "addresses": subject.addresses,
        "buffers": {name: _column(column, memory.ids) for name, column in memories.columns.items()},
        "kinds": subject.kinds,
        "byCompiler": memory.by_compiler,
        "uses": memory.uses._asdict() | {name: Differences(getattr(memory.uses, name)) for name in ("step", "buffer")},
        "live": memory.live,
        "highest": memory.highest,
        "lines": memories.unrolled.steps.line[own],
        "ops": memories.ops.codes[memories.unrolled.steps.site[own]],
    }


def _column(column: Any, ids: np.ndarray) -> Any:
    return column.codes[ids] if isinstance(column, pd.Categorical) else Differences(np.asarray(column[ids], np.int64))
