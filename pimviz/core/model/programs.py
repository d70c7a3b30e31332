"""Reading a program together with its layers, where PIMCOMP-NN's notes lie beside it."""

from __future__ import annotations

from pimviz.core import isa
from pimviz.core.model.model import compiled_of
from pimviz.support.files import StrPath


def read_program(path: StrPath) -> isa.Program:
    """The program in a JSON file (plain or gzip), or in a folder of JSON or binary files.

    The folder may also be the workspace above `pim/`, PIMCOMP-NN's, or one that holds a single program file.
    """
    return with_layers(isa.read_program(path))


def with_layers(program: isa.Program) -> isa.Program:
    """The program, which was just read from a file. The notes are read only when a `layer` column is asked for."""
    compiled = compiled_of(program)
    return program if compiled is None else compiled.attach_to(program)
