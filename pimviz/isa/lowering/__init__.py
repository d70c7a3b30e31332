"""From a bufferized dump to a program."""

from pimviz.isa.lowering.assembly import lower
from pimviz.isa.lowering.program import LoweredProgram

__all__ = ["LoweredProgram", "lower"]
