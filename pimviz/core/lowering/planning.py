"""Sorts the steps of a dump into those that share a template, and makes each template once."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.ir.types import Type
from pimviz.core.isa.chip import Chip
from pimviz.core.lowering import selection
from pimviz.core.lowering.groups import Groups, as_multiplied
from pimviz.core.lowering.host import Host, HostView
from pimviz.core.lowering.reach import extents, single_runs
from pimviz.core.lowering.templates import MAX_OPERATIONS, Address, NoInstruction, Region, Template, packed, too_many
from pimviz.core.memory import HOST, NONE, Unrolled
from pimviz.support.errors import PimvizError

_APART, _SAME, _OVERLAPS = range(3)


class Plan(NamedTuple):
    """`template`, `first_group` and `weight_bits` have an entry for each step."""

    templates: list[Template]
    elements: list[tuple[Type, Type]]
    groups: dict[int, Groups]
    template: np.ndarray
    first_group: np.ndarray
    weight_bits: np.ndarray


@contextmanager
def _at(unrolled: Unrolled, step: int) -> Iterator[None]:
    try:
        yield
    except NoInstruction as error:
        op = unrolled.sites[unrolled.steps.site[step]].op
        raise PimvizError(f"{op.name} {error}", unrolled.path, op.line) from None


def _numbered(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each distinct row of the columns, and the first row that has each number."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column)
        numbers = pd.factorize(numbers * len(distinct) + codes)[0]
    return numbers, np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


class Planner:
    def __init__(self, unrolled: Unrolled, host: Host, chip: Chip, flat: bool) -> None:
        self.unrolled, self.host, self.chip = unrolled, host, chip
        self.single = single_runs(unrolled, flat)
        self.on_host = unrolled.buffers.core[unrolled.accesses.buffer] == HOST
        self.overlap = self._overlaps()
        self.elements: dict[tuple[Type, Type], int] = {}

    def plan(self) -> Plan:
        steps = self.unrolled.steps
        for step in sorted(_numbered(steps.site, steps.core == HOST)[1].tolist(), key=steps.line.__getitem__):
            self._require_instruction(step)
        groups = {core: Groups(self.chip) for core in self.unrolled.cores}
        use, first_uses = _numbered(steps.core, steps.site, self.unrolled.step_weight)
        placed = np.zeros((len(first_uses), 2), np.int32)
        for number, step in enumerate(first_uses.tolist()):
            with _at(self.unrolled, step):
                if (weight := self._weight(step)) is not None:
                    placed[number] = groups[steps.core[step]].first_of(weight), weight.layout.element.bits  # type: ignore[attr-defined]

        template, firsts = _numbered(self._kinds()[steps.site], self._operand_lists(), self._weight_shapes())
        templates, total = [], 0
        for step, repeats in zip(firsts.tolist(), np.bincount(template).tolist(), strict=True):
            with _at(self.unrolled, step):
                templates.append(self._template(step))
                total += repeats * templates[-1].length
                if total > MAX_OPERATIONS:
                    raise too_many()
        return Plan(templates, list(self.elements), groups, template, *placed[use].T)

    def _require_instruction(self, step: int) -> None:
        row = self.unrolled.sites[self.unrolled.steps.site[step]].row
        assert row is not None
        with _at(self.unrolled, step):
            selection.require_instruction(row)
            if self.unrolled.steps.core[step] == HOST:
                raise NoInstruction("is outside every core, so there is nothing to run its instruction")

    def _overlaps(self) -> np.ndarray:
        """How each access lies to the last of its step, which is the destination if there is one."""
        accesses = self.unrolled.accesses
        low, high = extents(self.unrolled, self.single)
        last = self.unrolled.steps.first_access[accesses.step + 1] - 1
        meets = (accesses.buffer == accesses.buffer[last]) & (low < high[last]) & (low[last] < high)
        same = (low == low[last]) & (high == high[last]) & self.single & self.single[last]
        return np.where(meets & accesses.writes[last] & ~accesses.writes, np.where(same, _SAME, _OVERLAPS), _APART)

    def _kinds(self) -> np.ndarray:
        kinds = [f"{site.op.name} {site.keywords}" for site in self.unrolled.sites]
        return pd.factorize(np.array(kinds, object))[0]

    def _weight_shapes(self) -> np.ndarray:
        shapes = [str(place.layout.shape) for place in self.unrolled.weights]
        return pd.factorize(np.array([*shapes, ""], object))[0][self.unrolled.step_weight]

    def _operand_lists(self) -> np.ndarray:
        """A number for each step, equal where the operands differ in nothing but where they start."""
        accesses, first = self.unrolled.accesses, self.unrolled.steps.first_access
        flags = self.overlap * 4 + self.on_host * 2 + self.single
        operand = _numbered(accesses.layout, accesses.bytes, np.where(self.single, 0, accesses.skip), flags)[0]
        numbers, counts, taken = np.zeros(len(first) - 1, np.int64), np.diff(first), 1
        longer, position = np.flatnonzero(counts), 0
        while len(longer):
            extended, distinct = _numbered(numbers[longer], operand[first[longer] + position])
            numbers[longer] = taken + extended
            taken, position = taken + len(distinct), position + 1
            longer = longer[counts[longer] > position]
        return numbers

    def _weight(self, step: int) -> HostView | None:
        row, weight = self.unrolled.sites[self.unrolled.steps.site[step]].row, self.unrolled.step_weight[step]
        if row is None or row.instruction not in ("mvmul", "mvmul_transposed"):
            return None
        return as_multiplied(None if weight == NONE else self.host.weights[weight], row.instruction != "mvmul")

    def _region(self, access: int, position: int) -> Region:
        accesses = self.unrolled.accesses
        layout, size = self.unrolled.layouts[accesses.layout[access]], int(accesses.bytes[access])
        start = Address(position, 0, bool(self.on_host[access]))
        if self.single[access]:  # Its start already includes what a copy skips.
            shape = layout.shape if size == layout.bytes else (size // (layout.element.bytes or 1),)
            return Region(start, packed(shape, layout.element), size)
        skip = int(accesses.skip[access])
        if skip < 0 or skip + size > (layout.bytes or 0):
            raise NoInstruction(f"takes bytes {skip:,} to {skip + size:,} of a strided view that has {layout.bytes:,}")
        return Region(start, layout, size, skip)

    def _template(self, step: int) -> Template:
        site = self.unrolled.sites[self.unrolled.steps.site[step]]
        assert site.row is not None
        template, sources, dests = Template(self.elements), [], []
        for position, operand in enumerate(site.operands):
            access = int(self.unrolled.steps.first_access[step]) + position
            region, overlap = self._region(access, position), self.overlap[access]
            if operand.writes:
                dests.append(region)
                continue
            if overlap == _OVERLAPS or (overlap == _SAME and not selection.is_elementwise(site.row)):
                region = template.staged(region)
            sources.append((site.row.sources.index(operand.name) if operand.name in site.row.sources else 0, region))
        weight = self._weight(step)
        ordered = [region for _, region in sorted(sources, key=lambda source: source[0])]
        rows = self.chip["core_config.matrix_config.xbar_size"][0]
        selection.select(
            template, selection.Step(site.row, ordered, dests, site.keywords or {}, weight and weight.layout, rows)
        )
        return template
