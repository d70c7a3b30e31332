"""Instructions, program files and the chip description."""

from pimviz.isa.chip import Chip, as_chip, default_chip, read_chip
from pimviz.isa.detect import file_kind, program_folder
from pimviz.isa.program import Program, assemble
from pimviz.isa.reading import as_program, read_program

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
