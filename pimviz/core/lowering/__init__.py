"""From a bufferized dump to a program."""

from pimviz.core.lowering.assembly import lower
from pimviz.core.lowering.program import LoweredProgram

__all__ = ["LoweredProgram", "lower"]
