"""The values that a dump or a lowered program computes, and where they go wrong."""

from pimviz.core.execution.divergence import Divergence, first_divergence
from pimviz.core.execution.execution import execute
from pimviz.core.execution.outputs import OutputTrace, trace_output

__all__ = ["Divergence", "OutputTrace", "execute", "first_divergence", "trace_output"]
