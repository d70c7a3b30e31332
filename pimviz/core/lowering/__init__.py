"""From a bufferized dump to a program."""

from pimviz.core.lowering.assembly import lower
from pimviz.core.lowering.program import LoweredProgram, lowering_of

__all__ = ["LoweredProgram", "lower", "lowering_of"]
