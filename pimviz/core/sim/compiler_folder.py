"""The chip that PIMCOMP-NN's folder is run on, in a workspace and in a sweep alike."""

from __future__ import annotations

import contextlib

from pimviz.core.isa.chip import Chip, is_as_filed, one_round, with_cores_of_layout
from pimviz.core.model import Compiled
from pimviz.support.errors import PimvizError


def chip_as_run(compiled: Compiled, chip: Chip) -> Chip:
    """The chip in latency mode. The compiler's own also gets the cores that the compiler used."""
    if compiled.files.mapping and chip.path == compiled.files.chip and is_as_filed(chip):
        with contextlib.suppress(PimvizError):  # Whatever needs the mapping shows its error.
            chip = with_cores_of_layout(chip, int(compiled.mapping["core"].max()) + 1)
    return one_round(chip)
