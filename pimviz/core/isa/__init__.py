"""Instructions, program files and the chip description."""

from pimviz.core.isa.chip import Chip, as_chip, default_chip, read_chip
from pimviz.core.isa.code import Code, assemble
from pimviz.core.isa.detect import file_kind, program_folder
from pimviz.core.isa.layers import Layers
from pimviz.core.isa.program import Program, attach_layers, code_of, has_layers, layers_of, program_from_cores
from pimviz.core.isa.reading import as_program, read_program

__all__ = [
    "Chip",
    "Code",
    "Layers",
    "Program",
    "as_chip",
    "as_program",
    "assemble",
    "attach_layers",
    "code_of",
    "default_chip",
    "file_kind",
    "has_layers",
    "layers_of",
    "program_folder",
    "program_from_cores",
    "read_chip",
    "read_program",
]
