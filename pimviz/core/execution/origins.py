"""Follows one element of an output back through the steps that it comes from."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.dialects import Kind
from pimviz.core.execution.runs import source_positions
from pimviz.core.execution.script import Script
from pimviz.core.execution.storage import Storage, integers
from pimviz.core.lowering.selection import is_elementwise
from pimviz.core.memory import NONE, Place


class Link(NamedTuple):
    """A step that the element depends on, through the bytes at `offsets` in the buffer of `access`.

    That is its destination or, for a send, its source, of which `positions` are the bytes in the message. `astray`
    is an access in which the chip's address for those bytes is not the one that was meant, or `NONE`.
    """

    step: int
    access: int
    positions: np.ndarray
    offsets: np.ndarray
    astray: int
    missed: bool = False
    """The step was meant to write those bytes, and the chip's flat run passed them by."""


class Origins:
    """`links`, the latest first, and in `wanted` a 1 for each byte that they need and that no step wrote."""

    def __init__(self, script: Script, flat: bool, output: Place, index: tuple[int, ...]) -> None:
        self.script, self.single, self.meant = script, script.single[flat], script.single[False]
        self.wanted = Storage(script.unrolled, 0)
        self.links: list[Link] = []
        self._in_message: np.ndarray | None = None
        width = output.layout.element.bytes or 1
        start = output.byte_offset + width * sum(
            at * (by or 0) for at, by in zip(index, output.layout.strides, strict=True)
        )
        self.wanted[output.buffer][start : start + width] = 1

        first, writes = integers(script.unrolled.steps.first_access), integers(script.unrolled.accesses.writes)
        for step in integers(script.order.rows[::-1]):
            if self._in_message is not None:  # A send comes straight before its receive.
                self._follow_send(step, first[step], self._in_message)
                continue
            written = [
                a for a in range(first[step], first[step + 1]) if writes[a] and self.wanted.buffer[a] in self.wanted
            ]
            if written:
                self._follow(step, written)

    def _follow(self, step: int, written: list[int]) -> None:
        hits = []
        for access in written:
            positions = np.flatnonzero(self.wanted.read(access, self.single[access]))
            offsets = self.wanted.offsets(access, self.single[access], positions)
            self.wanted[self.wanted.buffer[access]][offsets] = 0
            if (
                self.single[access]
                and not self.meant[access]
                and len(missed := np.flatnonzero(self.wanted.read(access, False)))
            ):
                self.links.append(Link(step, access, missed, self.wanted.offsets(access, False, missed), access, True))
            if len(positions):
                hits.append((access, positions, offsets))
        for access, positions, offsets in hits:
            reads = self._reads(step, access, positions)
            astray = [each for each, at in [*reads, (access, positions)] if self._is_astray(each, at)]
            self.links.append(Link(step, access, positions, offsets, astray[0] if astray else NONE))
            if not self.wanted[self.wanted.buffer[access]].any():
                self.wanted.release(self.wanted.buffer[access])
            for read, at in reads:
                self._want(read, at)

    def _follow_send(self, step: int, access: int, positions: np.ndarray) -> None:
        offsets = self.wanted.offsets(access, self.single[access], positions)
        self.links.append(
            Link(step, access, positions, offsets, access if self._is_astray(access, positions) else NONE)
        )
        self._want(access, positions)
        self._in_message = None

    def _want(self, access: int, positions: np.ndarray) -> None:
        mask, offsets = (
            self.wanted[self.wanted.buffer[access]],
            self.wanted.offsets(access, self.single[access], positions),
        )
        mask[offsets[offsets < len(mask)]] = 1

    def _is_astray(self, access: int, positions: np.ndarray) -> bool:
        if self.meant[access] or not self.single[access]:
            return False
        meant, on_chip = (self.wanted.offsets(access, flat, positions) for flat in (False, True))
        return not np.array_equal(meant, on_chip)

    def _reads(self, step: int, written: int, positions: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Each access that the written bytes at `positions` come from, with the positions in it."""
        site, first = self.script.site(step), self.script.accesses(step).start
        assert site.row is not None
        if site.row.kind is Kind.RECEIVE:
            self._in_message = positions
            return []
        if site.row.kind is Kind.COPY:
            return [(first, positions)]
        sources = [first + position for position in source_positions(site)]
        elements = self._elements(step, sources, np.unique(positions // self._width(written)))
        return [
            (source, (each[:, None] * self._width(source) + np.arange(self._width(source))).ravel())
            for source, each in zip(sources, elements, strict=True)
            if len(each)
        ]

    def _elements(self, step: int, sources: list[int], results: np.ndarray) -> list[np.ndarray]:
        """The elements of each source that these elements of the result depend on. For an unknown meaning, all."""
        site, shapes = self.script.site(step), [self._shape(source) for source in sources]
        row, sizes = site.row, [math.prod(shape) for shape in shapes]
        assert row is not None and row.compute is not None
        if is_elementwise(row) and len(set(sizes)) == 1:
            return [results] * len(sources)
        numbered = [np.arange(size).reshape(shape) for size, shape in zip(sizes, shapes, strict=True)]
        if is_elementwise(row):
            return [np.unique(each.flat[results]) for each in np.broadcast_arrays(*numbered)]
        if row.instruction in ("concat", "transpose"):  # They only move elements, so they can move their numbers.
            starts = np.cumsum([0, *sizes])
            moved = row.compute(*map(np.add, numbered, starts), **site.keywords or {}).ravel()[results]
            return [
                moved[(start <= moved) & (moved < start + size)] - start
                for start, size in zip(starts, sizes, strict=False)
            ]
        if row.instruction in ("mvmul", "mvmul_transposed") and row.takes_weight and len(sources) == 1:
            weight: Any = self.script.unrolled.weights[self.script.unrolled.step_weight[step]].layout.shape
            if row.instruction == "mvmul":
                return [numbered[0].reshape(-1, weight[0])[np.unique(results // math.prod(weight[1:]))].ravel()]
            columns = numbered[0].reshape(weight[-1], -1)
            return [columns[:, np.unique(results % columns.shape[1])].ravel()]
        return [each.ravel() for each in numbered]

    def _width(self, access: int) -> int:
        return self.wanted.layouts[self.wanted.layout[access]].element.bytes or 1

    def _shape(self, access: int) -> Any:
        layout, size = self.wanted.layouts[self.wanted.layout[access]], self.wanted.bytes[access]
        return layout.shape if size == layout.bytes else (size // self._width(access),)
