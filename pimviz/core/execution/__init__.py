"""The values that a dump, a lowered program or a compiled network computes, and where they go wrong."""

from pimviz.core.execution.divergence import Divergence
from pimviz.core.execution.execution import execute, first_divergence, trace_output, verify
from pimviz.core.execution.network.divergence import LayerDivergence
from pimviz.core.execution.outputs import OutputTrace

__all__ = ["Divergence", "LayerDivergence", "OutputTrace", "execute", "first_divergence", "trace_output", "verify"]
