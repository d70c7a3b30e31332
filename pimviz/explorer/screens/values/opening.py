"""Where the explorer opens on a result of `first_divergence` or `trace_output`."""

from __future__ import annotations

from typing import Any

import numpy as np

from pimviz.core.execution import Divergence, LayerDivergence, OutputTrace
from pimviz.core.execution.mismatch import comparison_of
from pimviz.core.ir import Dump
from pimviz.core.isa.detect import checkout_of
from pimviz.workspace import Workspace, load


def opened_on(found: Divergence | OutputTrace | LayerDivergence) -> tuple[Dump | Workspace, dict[str, Any]]:
    """The source of a result, and the selection that shows it."""
    element = int(np.ravel_multi_index(found.index, found.actual_values.shape)) if found.index else 0
    if isinstance(found, Divergence):
        return found.dump, {"tab": "values", "line": found.line, "core": found.core, "step": found.step}
    if isinstance(found, OutputTrace):
        return found.dump, {"tab": "values", "output": found.output, "element": element}
    comparison = comparison_of(found)
    assert comparison.files is not None
    at = {"tab": "values", "layer": found.layer, "element": element} | (
        {"skip_dropped": True} if comparison.skip_dropped else {}
    )
    return load(checkout_of(comparison.files.output), model=comparison.files.onnx), at
