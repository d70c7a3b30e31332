"""The values that a dump or a lowered program computes, and where they go wrong."""

from pimviz.sim.values.divergence import Divergence, first_divergence
from pimviz.sim.values.execution import execute
from pimviz.sim.values.outputs import OutputTrace, trace_output

__all__ = ["Divergence", "OutputTrace", "execute", "first_divergence", "trace_output"]
