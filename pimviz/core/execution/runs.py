"""One run of a dump, step by step, with numpy."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pimviz.core.dialects import Kind
from pimviz.core.execution.data import Loaded, outputs_in
from pimviz.core.execution.elements import UNWRITTEN, Codec, codec, numbers_in
from pimviz.core.execution.script import Script
from pimviz.core.execution.storage import Storage, integers
from pimviz.core.memory import HOST, NONE, Layout, Site
from pimviz.support.errors import PimvizError
from pimviz.support.progress import progress

_STEPS_A_REPORT = 8192

Action = Callable[[int, int, Any], None]
"""Does a step, given its index, its first access, and which accesses are one run."""


def source_positions(site: Site) -> list[int]:
    """The site's accesses that `compute` takes, in the order that it takes them."""
    assert site.row is not None
    reads = [(operand.name, position) for position, operand in enumerate(site.operands) if not operand.writes]
    return [position for source in site.row.sources for name, position in reads if name == source]


def _form_of(layout: Layout) -> tuple[Codec, Any, Any]:
    return codec(layout.element), layout.bytes, layout.shape


class Run:
    """A run as written, or with `flat` as the chip does it. `message` is what the last send sent."""

    def __init__(self, script: Script, loaded: Loaded, flat: bool = False) -> None:
        self.script, self.flat, self.memory = script, flat, loaded.memory.copy()
        unrolled = script.unrolled
        self.storage = Storage(unrolled, UNWRITTEN)
        for buffer, address in script.host.addresses.items():
            self.storage[buffer] = self.memory[address : address + unrolled.buffers.bytes[buffer]]
        self.message = np.empty(0, np.uint8)
        self._single = {way: integers(single) for way, single in script.single.items()}
        self._first, self._site = integers(unrolled.steps.first_access), integers(unrolled.steps.site)
        self._weight = integers(unrolled.step_weight)
        self._weights: dict[int, np.ndarray] = {}
        self._actions = [self._action(site) for site in unrolled.sites]
        self._form = functools.cache(lambda index: _form_of(unrolled.layouts[index]))

    def finish(self) -> list[np.ndarray]:
        """Does every step, and gives the outputs."""
        for _ in self.steps(np.zeros(len(self._site), bool)):
            pass
        return self.outputs()

    def outputs(self) -> list[np.ndarray]:
        return outputs_in(self.script.host, self.memory)

    def steps(self, watched: np.ndarray) -> Iterator[int]:
        """Does every step but those that are `watched`, which it hands to the caller to `do`."""
        order, is_watched, (dying, first_dying) = self.script.order, integers(watched), self._deaths()
        with progress("Computing values", len(order.rows), "steps") as report:
            for start in range(0, len(order.rows), _STEPS_A_REPORT):
                for step in order.rows[start : start + _STEPS_A_REPORT].tolist():
                    if is_watched[step]:
                        yield step
                    else:
                        self.do(step, self.flat)
                    for buffer in dying[first_dying[step] : first_dying[step + 1]]:
                        self.storage.release(buffer)
                report(start)
        if order.fault is not None:
            raise order.fault

    def do(self, step: int, flat: bool) -> None:
        try:
            self._actions[self._site[step]](step, self._first[step], self._single[flat])
        except PimvizError as error:
            raise self.script.fault_at(step, f"cannot be computed: {error.cause}") from error.__cause__

    def numbers(self, access: int, data: np.ndarray) -> np.ndarray:
        """An access's bytes as numbers: in its view's shape, or in a row where it takes only a part of the view."""
        coder, whole, shape = self._form(self.storage.layout[access])
        if len(data) == whole:
            return coder.decode(data).reshape(shape)
        return coder.decode(data[: len(data) - len(data) % coder.stored.itemsize])

    def _deaths(self) -> tuple[Any, Any]:
        """The local buffers by the step that last touches them, and where each step's begin in that list."""
        unrolled = self.script.unrolled
        last = np.full(len(unrolled.buffers), NONE)
        np.maximum.at(last, unrolled.accesses.buffer, unrolled.accesses.step)
        last[unrolled.buffers.core == HOST] = NONE
        dying = np.argsort(last, kind="stable")
        return integers(dying), integers(np.searchsorted(last[dying], np.arange(len(unrolled.steps) + 1)))

    def _action(self, site: Site) -> Action:
        kind = site.row and site.row.kind
        if kind is Kind.COPY:
            return self._copy
        if kind is Kind.SEND:
            return self._send
        return self._receive if kind is Kind.RECEIVE else self._computer(site)

    def _copy(self, step: int, first: int, single: Any) -> None:
        data = self.storage.read(first, single[first])
        if len(data) != self.storage.bytes[first + 1]:
            raise PimvizError(
                f"its source has {len(data):,} bytes and its destination {self.storage.bytes[first + 1]:,}"
            )
        self.storage.write(first + 1, single[first + 1], data)

    def _send(self, step: int, first: int, single: Any) -> None:
        self.message = self.storage.read(first, single[first]).copy()

    def _receive(self, step: int, first: int, single: Any) -> None:
        self.storage.write(first, single[first], self.message)

    def _computer(self, site: Site) -> Action:
        row, storage = site.row, self.storage
        dests = [position for position, operand in enumerate(site.operands) if operand.writes]
        if row is None or row.compute is None or not dests:
            return lambda step, first, single: None
        compute, sources, keywords = row.compute, source_positions(site), site.keywords or {}
        # An instruction sums in its output's type, so that products of i8 can go to i32.
        types = {operand.view.element for operand in site.operands}
        widens = row.instruction is not None and len(types) > 1

        def action(step: int, first: int, single: Any) -> None:
            operands = [self.numbers(first + k, storage.read(first + k, single[first + k])) for k in sources]
            if row.takes_weight:
                operands.append(self._weight_of(step))
            if widens:
                dtype = self._form(storage.layout[first + dests[0]])[0].dtype
                operands = [each.astype(np.promote_types(each.dtype, dtype), copy=False) for each in operands]
            for operand in operands:
                operand.setflags(write=False)  # They are the buffers themselves.
            try:
                results = compute(*operands, **keywords)
                results = [results] if len(dests) == 1 else results
                data = [self._encoded(first + k, result) for k, result in zip(dests, results, strict=True)]
            except PimvizError:
                raise
            except Exception as error:  # A user's `compute` may raise anything.
                shapes = " and ".join(str(operand.shape) for operand in operands[:8])
                raise PimvizError(f"on the shapes {shapes} it raised {type(error).__name__}: {error}") from error
            for k, each in zip(dests, data, strict=True):
                storage.write(first + k, single[first + k], each if len(dests) == 1 else each.copy())

        return action

    def _encoded(self, access: int, result: Any) -> np.ndarray:
        coder, size = self._form(self.storage.layout[access])[0], self.storage.bytes[access]
        if result is None:
            raise PimvizError("its `compute` returned nothing")
        data, width = coder.encode(result), coder.stored.itemsize
        if len(data) != size:
            raise PimvizError(f"it gives {len(data) // width:,} elements, but its destination has {size // width:,}")
        return data

    def _weight_of(self, step: int) -> np.ndarray:
        index = self._weight[step]
        if index not in self._weights:
            if index == NONE or (view := self.script.host.weights[index]) is None:
                raise PimvizError("its weight is not a static view of a constant or an argument")
            self._weights[index] = numbers_in(self.memory, view.address, view.layout)
        return self._weights[index]
