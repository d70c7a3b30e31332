"""Which bytes the accesses of a dump reach, as written and on the chip. Lowering and executing both start here."""

from __future__ import annotations

import numpy as np

from pimviz.core.dialects import Kind
from pimviz.core.memory import Layout, Unrolled
from pimviz.support.errors import PimvizError

_FARTHEST = 1 << 60  # Sums of a few of these still fit in 64 bits.


def _byte_reach(layout: Layout) -> list[int]:
    return [end * (layout.element.bytes or 0) for end in layout.reach() or (0, 0)]


def require_exact(unrolled: Unrolled) -> None:
    """Raise a `PimvizError` at an op that is not static, or that has an operand which is not a run of bytes."""
    unrolled.require_static()
    for site in unrolled.sites:
        if site.row is None or site.row.kind not in (Kind.COMPUTE, Kind.COPY, Kind.SEND, Kind.RECEIVE):
            continue
        accessed = {operand.position for operand in site.operands}
        for position, name in enumerate(site.row.names_for(len(site.op.operands)) or ()):
            if site.row.role(name) != "none" and position not in accessed:
                cause = f"{site.op.name} takes a memref as its {name}, which {site.op.operands[position].name} is not"
                raise PimvizError(cause, unrolled.path, site.op.line)
    accesses = unrolled.accesses
    vast = np.array([max(each.bytes or 0, *map(abs, _byte_reach(each))) > _FARTHEST for each in unrolled.layouts], bool)
    far = np.maximum.reduce([np.abs(accesses.view_offset), np.abs(accesses.skip), accesses.bytes]) > _FARTHEST
    for access in np.flatnonzero(vast[accesses.layout] | far | (accesses.bytes < 0))[:1]:
        name, line = unrolled.operands[accesses.operand[access]].value.name, unrolled.steps.line[accesses.step[access]]
        cause = f"{name} is out of bounds: its size is negative, or it reaches beyond any memory"
        raise PimvizError(cause, unrolled.path, int(line))


def single_runs(unrolled: Unrolled, flat: bool) -> np.ndarray:
    """Whether each access is one run: as written, or with `flat` as the chip does it."""
    contiguous = np.array([bool(layout.contiguous) for layout in unrolled.layouts], bool)[unrolled.accesses.layout]
    on_chip = np.array([flat and site.row is not None and site.row.on_chip for site in unrolled.sites], bool)
    return contiguous | on_chip[unrolled.steps.site[unrolled.accesses.step]]


def extents(unrolled: Unrolled, single: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first byte of its buffer that each access reaches, and one past the last. `single` is from `single_runs`."""
    accesses = unrolled.accesses
    low, high = np.array(list(map(_byte_reach, unrolled.layouts)), np.int64).reshape(-1, 2)[accesses.layout].T
    low, high = np.where(single, accesses.skip, low), np.where(single, accesses.skip + accesses.bytes, high)
    return accesses.view_offset + low, accesses.view_offset + high
