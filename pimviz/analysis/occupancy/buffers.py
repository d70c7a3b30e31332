"""A dump's memories, ranked by their peaks, and what each holds at each step."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.occupancy.spans import Range, Spans, capacity_of
from pimviz.core.ir import Dump, cache_of
from pimviz.core.isa import Chip
from pimviz.core.memory import HOST, Unrolled, buffers, peak_memory, placement, unroll
from pimviz.core.memory.numbers import greatest_over
from pimviz.support.errors import PimvizError, PimvizWarning, quote
from pimviz.support.units import format_bytes

_SUSPECTS = 20
_NO_BUFFERS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Peak:
    """One core's memory space at its fullest; with a `layer`, only that layer's buffers count."""

    core: int
    space: str
    label: str
    live_bytes: int
    placed_bytes: int
    step: int
    unsized: int
    unfollowed: bool
    is_shared: bool
    """Whether its core has other spaces."""
    layer: str | None = None

    @property
    def is_lower_bound(self) -> bool:
        return bool(self.unsized or self.unfollowed)

    @property
    def amount(self) -> str:
        return f"{'at least ' if self.is_lower_bound else ''}{format_bytes(self.live_bytes)}"

    def headline(self, capacity: int | None) -> str:
        limit = "" if capacity is None else f" of {format_bytes(capacity)}"
        if capacity is not None and self.live_bytes > capacity:
            limit = f", {format_bytes(self.live_bytes - capacity)} over its {format_bytes(capacity)}"
        subject = self.label[0].upper() + self.label[1:] if self.layer is None else f"In {self.layer}, {self.label}"
        verb = "reaches" if self.is_lower_bound else "peaks at"
        return f"{subject} {verb} {self.amount}{limit}, at step {self.step:,}"


class Uses(NamedTuple):
    """Accesses in order of step. `buffer` is a position in their memory, and `value` one in `Memories.names`."""

    step: np.ndarray
    buffer: np.ndarray
    writes: np.ndarray
    line: np.ndarray
    value: np.ndarray


@dataclass(frozen=True, eq=False)
class Memory:
    """The buffers of a peak's memory, whose rows in the frame of `buffers` are `ids`, and its series by step."""

    peak: Peak
    ids: np.ndarray
    first: np.ndarray
    last: np.ndarray
    address: np.ndarray
    bytes: np.ndarray
    line: np.ndarray
    name: np.ndarray
    by_compiler: np.ndarray
    uses: Uses
    live: np.ndarray
    highest: np.ndarray

    @property
    def spans(self) -> Spans:
        """Step `n` covers `n - 0.5` to `n + 0.5`."""
        return Spans(self.first - 0.5, self.last + 0.5, self.address, self.address + self.bytes)

    @property
    def steps(self) -> Range:
        return -0.5, max(len(self.live), 1) - 0.5

    @property
    def origin(self) -> str:
        """Who chose the addresses."""
        if not self.by_compiler.any():
            return "placed by pimviz, not by the compiler"
        return (
            "as the compiler wrote them" if self.by_compiler.all() else "from the compiler where outlined, else placed"
        )

    def live_at(self, step: int) -> np.ndarray:
        """The largest first."""
        live = np.flatnonzero((self.first <= step) & (step <= self.last))
        return live[np.argsort(-self.bytes[live], kind="stable")]

    def idle_at_peak(self) -> int | None:
        """The largest buffer that is used before and after the peak, but not at it."""
        for buffer in self.live_at(self.peak.step)[:_SUSPECTS].tolist():
            steps = self.uses.step[self.uses.buffer == buffer]
            if len(steps) and steps[0] < self.peak.step < steps[-1] and self.peak.step not in steps:
                return buffer
        return None

    def focus(self, line: int | None, value: int | None, step: int | None) -> tuple[int, int | None]:
        """The step to show, and the buffer that `line` and `value` declare or use: the one nearest to that step."""
        near, uses = self.peak.step if step is None else step, self.uses
        if line is None and value is None:
            return near, None
        declared = ((self.line == line) | (line is None)) & ((self.name == value) | (value is None))
        tests = [(uses.line == line) & (uses.value == value), uses.value == value, uses.line == line]
        for found in [np.flatnonzero(declared), *(uses.buffer[test][::-1] for test in tests)]:
            if len(found):
                away = np.maximum(np.maximum(self.first[found] - near, near - self.last[found]), 0)
                chosen = int(found[away.argmin()])
                steps = uses.step[(uses.buffer == chosen) & (uses.line == line)]
                return (int(steps[0]) if step is None and len(steps) else near), chosen
        return near, None


class Memories:
    """All memories of an unrolled dump. Once this is made, the cost of one memory is that of its own core."""

    def __init__(self, dump: Dump, unrolled: Unrolled) -> None:
        self.unrolled = unrolled
        self.frame = buffers(dump, unrolled.section.index)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PimvizWarning)  # A peak that is a lower bound is worded "at least".
            self._peaks = peak_memory(dump, unrolled.section.index, by_space=True)
        self._ids = {(core, space): ids for core, space, ids in unrolled.memories()}
        self._rankings: dict[str | None, list[Peak]] = {}
        self._places: dict[tuple[str | None, int, str | None], int] = {}
        self._layers = self.frame["layer"].cat.codes.to_numpy()
        self._name = self.frame["name"].cat.codes.to_numpy()
        self._line = self.frame["line"].to_numpy()
        self._by_compiler = (self.frame["placed_by"] == "compiler").to_numpy()
        used = [operand.value.name for operand in unrolled.operands]
        self.names: list[str] = list(dict.fromkeys([*self.frame["name"].cat.categories, *used]))
        self._codes = {name: code for code, name in enumerate(self.names)}
        self._used = np.array([self._codes[name] for name in used], np.int64)

    def code(self, name: str | None) -> int | None:
        """A value's position in `names`, or -1."""
        return None if name is None else self._codes.get(name, -1)

    def capacity(self, chip: Chip | None) -> int | None:
        return capacity_of(chip) if self.unrolled.cores else None

    @cached_property
    def columns(self) -> dict[str, Any]:
        """The arrays of `frame`, which are much quicker to take rows from."""
        return {name: self.frame[name].array for name in self.frame.columns}

    @cached_property
    def ops(self) -> pd.Categorical[str]:
        """The name of each site's op."""
        return pd.Categorical([site.op.name for site in self.unrolled.sites])

    @cached_property
    def layers(self) -> list[str]:
        """Those that have a buffer in some memory."""
        return [name for name in self.frame["layer"].cat.categories if self.ranked(name)]

    def ranked(self, layer: str | None = None) -> list[Peak]:
        """The fullest first."""
        if layer not in self._rankings:
            peaks = self._whole_peaks() if layer is None else self._peaks_of(layer)
            self._rankings[layer] = sorted(peaks, key=lambda peak: -peak.live_bytes)
            for place, peak in enumerate(self._rankings[layer]):
                self._places.setdefault((layer, peak.core, None), place)
                self._places[layer, peak.core, peak.space] = place
        return self._rankings[layer]

    def place(self, core: int | None, space: str | None, layer: str | None) -> int | None:
        """The position in `ranked` of the fullest memory that fits."""
        ranked = self.ranked(layer)
        if core is not None:
            return self._places.get((layer, core, space))
        return next((at for at, peak in enumerate(ranked) if space in (None, peak.space)), None)

    def find(self, core: int | None, space: str | None, layer: str | None) -> Peak:
        if (place := self.place(core, space, layer)) is not None:
            return self.ranked(layer)[place]
        what = "" if layer is None else f" of the layer {quote(layer)}"
        what += "" if space is None else f" in {quote(space)}"
        if core is None:
            raise PimvizError(f"no op touches a buffer of known size{what}", self.unrolled.path)
        raise PimvizError(f"{self.unrolled.core_label(core)} touches no buffer{what}", self.unrolled.path)

    @cached_property
    def homes(self) -> pd.DataFrame:
        """Each `line` that declares or uses a buffer, with the `place` in `ranked` of each memory where it does."""
        found = self.unrolled.accesses
        place = np.full(len(self.frame) + 1, -1)
        for at, peak in enumerate(self.ranked()):
            place[self._ids.get((peak.core, peak.space), _NO_BUFFERS)] = at
        lines = np.concatenate([self._line, self.unrolled.steps.line[found.step]]).astype(np.int64)
        places = np.concatenate([place[:-1], place[found.buffer]])
        pairs = np.sort(pd.unique((lines << 32 | places)[places >= 0]))
        return pd.DataFrame({"line": pairs >> 32, "place": pairs & 0xFFFFFFFF})

    def home(self, line: int, core: int | None, place: int) -> int:
        """That place in `ranked`; but if the line's buffers are elsewhere on the core, the first place that has one."""
        places = self.homes.loc[self.homes["line"] == line, "place"].tolist()
        return (
            place if place in places else next((at for at in places if core in (None, self.ranked()[at].core)), place)
        )

    def memory(self, peak: Peak) -> Memory:
        unrolled, ids = self.unrolled, self._ids_of(peak.core, peak.space, peak.layer)
        found, steps = unrolled.accesses, unrolled.core_steps(peak.core)
        rows = np.arange(*unrolled.steps.first_access[[steps.start, steps.stop]])
        rows = rows[np.isin(found.buffer[rows], ids, kind="sort")]
        uses = Uses(
            found.step[rows] - steps.start,
            np.searchsorted(ids, found.buffer[rows]),
            found.writes[rows],
            unrolled.steps.line[found.step[rows]],
            self._used[found.operand[rows]],
        )
        first, last, size = (part[ids] for part in self._lifetimes)
        address, live = unrolled.addresses[ids], self._live(peak.core, ids)
        highest = greatest_over(address + size, first, last + 1, len(live))
        labels = self._line[ids], self._name[ids], self._by_compiler[ids]
        return Memory(peak, ids, first, last, address, size, *labels, uses, live, highest)

    @property
    def _lifetimes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = self.unrolled.buffers
        return found.first_step, found.last_step, found.bytes

    def _live(self, core: int, ids: np.ndarray) -> np.ndarray:
        first, last, size = (part[ids] for part in self._lifetimes)
        steps = self.unrolled.core_steps(core)
        return placement.live_bytes(size, first, last, max(steps.stop - steps.start, 1))

    def _ids_of(self, core: int, space: str, layer: str | None) -> np.ndarray:
        ids = self._ids.get((core, space), _NO_BUFFERS)
        return ids if layer is None else ids[self._layers[ids] == self.frame["layer"].cat.categories.get_loc(layer)]

    @cached_property
    def longest_label(self) -> int:
        return max((len(peak.label) for peak in self.ranked()), default=0)

    def _whole_peaks(self) -> list[Peak]:
        shared, peaks = self._peaks["core"].duplicated(keep=False), []
        for row, is_shared in zip(self._peaks.to_dict("records"), shared, strict=True):
            core, space = row["core"], row["space"]
            if core == HOST:
                label = f"space {space}" if is_shared else "memory"
            else:
                label = self.unrolled.core_label(core) + (f", {space}" if is_shared else "")
            figures = [row[name] for name in ("live_bytes", "placed_bytes", "step", "unsized", "unfollowed")]
            peaks.append(Peak(core, space, label, *figures, is_shared))  # type: ignore[call-arg]
        return peaks

    def _peaks_of(self, layer: str) -> list[Peak]:
        own = self.frame.loc[self.frame["layer"] == layer, ["core", "space", "bytes"]]
        unsized = own["bytes"].isna().groupby([own["core"], own["space"]], observed=True).sum().to_dict()
        peaks = []
        for peak in self.ranked():
            if (key := (peak.core, peak.space)) in unsized and (len(ids := self._ids_of(*key, layer)) or unsized[key]):
                live = self._live(peak.core, ids)
                most, step = int(live.max()), int(live.argmax())
                peaks.append(replace(peak, live_bytes=most, step=step, unsized=int(unsized[key]), layer=layer))
        return peaks


def memories_of(dump: Dump) -> Memories:
    unrolled, cache = unroll(dump), cache_of(dump)
    if "memories" not in cache or cache["memories"].unrolled is not unrolled:
        cache["memories"] = Memories(dump, unrolled)
    return cache["memories"]
