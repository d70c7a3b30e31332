"""Memory, for a program: which real addresses are read and written, and when?

The addresses are those that Source holds, and the times those of Timeline. Only the live bytes are added here.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pimviz.core.isa import as_chip
from pimviz.core.isa.addresses import addresses
from pimviz.core.isa.footprint import footprints, live_bytes
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.screens.source_program import view as source_program
from pimviz.explorer.screens.timeline import runs
from pimviz.explorer.session import PROGRAM, Session, Stage
from pimviz.plots.addresses import COLOUR_OF_OP, MEANINGS, capacities, memory_headline
from pimviz.support.errors import PimvizError


@query("memory.program")
def summary(session: Session) -> dict[str, Any]:
    program = session.workspace.program
    if program is None:
        raise PimvizError("the trace does not hold its program")
    chip = as_chip(session.workspace.chip, program)
    found = addresses(program, chip)
    live = live_bytes(found)
    memories = footprints(found, live)
    return {
        "memories": memories.assign(headline=[memory_headline(row, chip) for row in memories.itertuples()]),
        "capacity": capacities(chip),
        "live": live,
        "starts": found.starts,
        "meanings": list(MEANINGS.items()),
        "colours": [list(MEANINGS).index(colour) for colour in COLOUR_OF_OP],
        "origin": runs.origin(session, PROGRAM),
    }


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    yield summary, {}
    yield source_program.instructions, {}
    yield source_program.operands, {}
    yield runs.events, {"run": PROGRAM}


SCREEN = Screen("memory", "screens/memory_program/memory-program.js", source_program.SCREEN.applies, _embedded)
