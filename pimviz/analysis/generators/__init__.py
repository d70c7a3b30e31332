"""What a C++ code generator emits for one setting of its parameters, worked out from its text alone."""

from pimviz.analysis.generators.generator import Generator, Variants, is_generator, read_generator, specialize
from pimviz.analysis.generators.parameters import Parameter

__all__ = ["Generator", "Parameter", "Variants", "is_generator", "read_generator", "specialize"]
