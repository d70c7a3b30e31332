"""A program and its accesses, together with its layers where PIMCOMP-NN's notes lie beside it."""

from __future__ import annotations

import pandas as pd

from pimviz.core import isa
from pimviz.core.isa.addresses import addresses
from pimviz.core.isa.chip import source_attrs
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


def program_accesses(program: isa.Program | StrPath, chip: isa.Chip | StrPath | None = None) -> pd.DataFrame:
    """A row for each operand whose address is known: `core, pc, op, role, space, address, bytes, stride, exact`.

    `exact` is false where the length is an estimate. A program does not hold its matrices, so without PIMCOMP-NN's
    notes beside it, `mvmul` has the lengths of the chip's whole crossbars.
    """
    read = isa.as_program(program)
    program = read if read is program else with_layers(read)
    chip = isa.as_chip(chip, program)
    frame = addresses(program, chip).frame()
    frame.attrs.update(source_attrs(program, chip))
    return frame
