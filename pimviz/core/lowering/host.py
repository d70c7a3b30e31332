"""Where a dump's inputs, constants and outputs lie in global memory."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pimviz.core.ir.dense import Dense
from pimviz.core.memory import HOST, MISSING, NONE, Layout, Place, Unrolled, row_major_strides
from pimviz.support.errors import PimvizError
from pimviz.support.units import format_bytes

ALIGNMENT = 16
MAX_ADDRESS = 2**31 - 1
"""The most that a register holds."""


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


class HostView(NamedTuple):
    """A static view of global memory, with the name and line of its buffer, and a constant's `data` if it has any."""

    name: str
    line: int
    address: int
    layout: Layout
    data: Dense | None = None


@dataclass(frozen=True, repr=False)
class Host:
    """The host's buffers, end to end in `size` bytes. `addresses` maps a buffer to its start.

    `weights` follows `Unrolled.weights`, with `None` for one that is not a static view of the host's memory.
    """

    path: Path | None
    size: int
    addresses: dict[int, int]
    inputs: list[HostView]
    outputs: list[HostView]
    constants: list[HostView]
    weights: list[HostView | None]


def lay_out_host(unrolled: Unrolled) -> Host:
    """Raises `PimvizError` at an input or output that is not static, or at the buffer that passes `MAX_ADDRESS`."""
    buffers, path = unrolled.buffers, unrolled.path
    addresses, constants, size = {}, [], 0
    for buffer in np.flatnonzero((buffers.core == HOST) & (buffers.bytes != MISSING)).tolist():
        declared = unrolled.declarations[buffers.declaration[buffer]]
        addresses[buffer] = size
        if declared.origin == "global":
            layout = Layout(declared.type.shape, row_major_strides(declared.type.shape or ()), declared.type.element)
            constants.append(HostView(f"@{declared.symbol}", declared.line, size, layout, declared.data))
        size += aligned(int(buffers.bytes[buffer]))
        if size > MAX_ADDRESS:
            cause = f"the host's buffers come to {format_bytes(size)} here, which is more than a register can address"
            raise PimvizError(cause, path, declared.line)

    def view(place: Place) -> HostView | None:
        reach, width = place.layout.reach(), place.layout.element.bytes
        if place.buffer not in addresses or place.byte_offset == MISSING or reach is None or width is None:
            return None
        low, high = (place.byte_offset + end * width for end in reach)
        if low < 0 or high > buffers.bytes[place.buffer]:
            return None
        declared = unrolled.declarations[buffers.declaration[place.buffer]]
        name = f"@{declared.symbol}" if declared.symbol else declared.value.name
        return HostView(name, declared.line, addresses[place.buffer] + place.byte_offset, place.layout)

    def views(places: list[Place], noun: str) -> list[HostView]:
        found = []
        for number, place in enumerate(places):
            if (each := view(place)) is None:
                known = place.buffer != NONE
                source = unrolled.declarations[buffers.declaration[place.buffer]] if known else unrolled.entry
                cause = f"{noun} {number} is not a view of static shape that lies within a buffer of the host"
                raise PimvizError(cause, path, source.line if source else None)
            found.append(each)
        return found

    inputs, outputs = views(unrolled.inputs, "input"), views(unrolled.outputs, "output")
    return Host(path, size, addresses, inputs, outputs, constants, [view(place) for place in unrolled.weights])
