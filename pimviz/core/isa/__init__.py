"""Instructions, program files and the chip description."""

from pimviz.core.isa.chip import Chip, as_chip, default_chip, read_chip
from pimviz.core.isa.detect import file_kind, program_folder
from pimviz.core.isa.program import Program, assemble
from pimviz.core.isa.reading import as_program, read_program

__all__ = [
    "Chip",
    "Program",
    "as_chip",
    "as_program",
    "assemble",
    "default_chip",
    "file_kind",
    "program_folder",
    "read_chip",
    "read_program",
]
