"""A section of a dump, unrolled."""

from __future__ import annotations

from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from pimviz.core.dialects import Kind, table
from pimviz.core.ir import Dump, as_dump, cache_of, sections_of, without_collection
from pimviz.core.ir.model import Op, Section, Value
from pimviz.core.ir.types import MemRefType, TensorType
from pimviz.core.memory import allocations, assembly, control, indexed, integers, step_ops, transfers, view_ops
from pimviz.core.memory import walk as walking
from pimviz.core.memory.layouts import Layout
from pimviz.core.memory.model import HOST, NONE, Accesses, Buffers, Place, Steps
from pimviz.core.memory.numbers import (
    MISSING,
    Number,
    Unknown,
    column,
    distinct_codes,
    groups_by,
    spread,
)
from pimviz.core.memory.placement import place_all
from pimviz.core.memory.records import Operand, Site, View
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.stated import stated_view
from pimviz.core.memory.unknowns import unresolved
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import plural

_HANDLERS: dict[Kind, walking.Handler] = {
    **control.HANDLERS,
    **dict.fromkeys([Kind.COPY, Kind.SEND, Kind.RECEIVE], step_ops.move),
    Kind.COMPUTE: step_ops.compute,
    Kind.INDEXED: indexed.indexed,
    Kind.TRANSFER: transfers.transfer,
    Kind.STRUCTURED: step_ops.structured,
    Kind.ALLOCATE: allocations.allocate,
    Kind.GLOBAL: allocations.global_behind,
    Kind.VIEW: view_ops.make_view,
    Kind.INTEGER: integers.evaluate,
}


def _distinct(number: Number) -> list[int]:
    return [number] if type(number) is int else np.unique(number).tolist()


class Unrolled:
    """What one section does to memory. The walk is done at once; each set of arrays is built on first use."""

    def __init__(self, dump: Dump, section: Section, limit: int) -> None:
        self.path = dump.path
        self.section = section
        self.rows = table()
        walk = walking.Walk(section, self.rows, _HANDLERS, limit)
        try:
            with np.errstate(divide="raise", over="ignore"), without_collection():
                walk.run(section.block)
        except PimvizError as error:
            error.file = error.file or (str(dump.path) if dump.path else None)
            raise
        self.symbols = walk.symbols
        self.sites = walk.sites
        self.declarations = walk.declarations
        gaps = {(gap.op, gap.kind): gap for gap in walk.gaps}.values()
        self.gaps = [gap for gap in gaps if gap.kind != "assumed"]
        self.assumptions = [gap for gap in gaps if gap.kind == "assumed"]
        self.requirements = walk.requirements
        self.blocks = walk.blocks
        self._returned, self._repeats = walk.returned, walk.repeats
        self.inputs = [view.place() for view in walk.inputs]
        self.outputs = [view.place() for view in walk.outputs]
        self._views, self._top, self._cores = walk.views, walk.top, walk.cores
        self._known = walk.known
        self._layouts = assembly.LayoutTable()

    def __repr__(self) -> str:
        return f"<unrolled: {plural(len(self.steps), 'step')} on {plural(len(self.cores), 'core')}>"

    @property
    def entry(self) -> Op | None:
        return self.symbols.entry

    @cached_property
    def views(self) -> dict[Value, View]:
        """Every memref value's view, in text order. An alias, such as a destination's result, shares its view."""
        return {
            value: self._views.get(value) or stated_view(value, self._top)
            for value in self.section.values
            if type(value.type) is MemRefType or (value.type is None and value in self._views)
        }

    def number(self, value: Value) -> tuple[Number, Scope]:
        """An integer value, and the scope for whose iterations it is given."""
        held = self._known.get(value)
        return held if type(held) is tuple else (held if type(held) is int else Unknown(value), self._top)

    @cached_property
    def operands(self) -> list[Operand]:
        return list(chain.from_iterable(column(self.sites, "operands")))

    @cached_property
    def _sites_by_op(self) -> dict[Op, list[Site]]:
        found: dict[Op, list[Site]] = {}
        for site in self.sites:
            found.setdefault(site.op, []).append(site)
        return found

    def sites_of(self, op: Op) -> list[Site]:
        """One site for an op that is a step; more if its function is called from several places."""
        return self._sites_by_op.get(op, [])

    @cached_property
    def core_ops(self) -> dict[int, Op]:
        """Each core's first op."""
        return {core: op for op, ids, _ in reversed(self._cores) for core in _distinct(ids)}

    @cached_property
    def cores(self) -> list[int]:
        return sorted(self.core_ops)

    @cached_property
    def _core_names(self) -> dict[int, str]:
        return {HOST: "host"} | {number: name for name, number in self.symbols.cores.ids.items()}

    def core_name(self, core: int) -> str:
        """What the dump calls a core: "3", "(0, 2)" or "host"."""
        return self._core_names.get(core) or str(core)

    def core_label(self, core: int) -> str:
        """For a sentence: "core 3", "core (0, 2)" or "the host"."""
        return "the host" if core == HOST else f"core {self.core_name(core)}"

    @cached_property
    def steps(self) -> Steps:
        return assembly.order_steps(self.sites)

    def core_steps(self, core: int) -> slice:
        """Where a core's steps lie in `steps`."""
        key = np.int32(core)
        return slice(int(self.steps.core.searchsorted(key)), int(self.steps.core.searchsorted(key, "right")))

    def steps_of_kind(self, kind: Kind) -> np.ndarray:
        chosen = np.array([site.row is not None and site.row.kind is kind for site in self.sites], bool)
        return np.flatnonzero(chosen[self.steps.site])

    @cached_property
    def accesses(self) -> Accesses:
        return assembly.list_accesses(self.sites, self.operands, self.steps, self._layouts)

    @cached_property
    def layouts(self) -> list[Layout]:
        _ = self.accesses  # which fills the table
        return list(self._layouts.ids)

    @cached_property
    def buffers(self) -> Buffers:
        found = assembly.list_buffers(self.declarations, self.steps, self.accesses, self._returned)
        if self._repeats:
            is_global = np.array([each.origin == "global" for each in self.declarations], bool)
            assembly.hold_repeated(self._repeats, self.sites, self.steps, self.accesses, found, is_global)
        return found

    @cached_property
    def spaces(self) -> pd.Categorical[str]:
        """Each buffer's memory space. Where a dump spells one as both `1` and `1 : i32`, the first spelling stands."""
        spelled, first = column(self.declarations, "space"), dict[str, str]()
        names = {space: first.setdefault(space.partition(" : ")[0], space) for space in dict.fromkeys(spelled)}
        return pd.Categorical(list(map(names.__getitem__, spelled)))[self.buffers.declaration]

    @cached_property
    def _memories(self) -> dict[int, list[tuple[int, str, np.ndarray]]]:
        buffers, spaces = self.buffers, self.spaces
        ids = np.flatnonzero((buffers.first_step != MISSING) & (buffers.bytes != MISSING))
        names, codes = spaces.categories.tolist(), spaces.codes
        found: dict[int, list[tuple[int, str, np.ndarray]]] = {}
        for group in groups_by(buffers.core[ids].astype(np.int64) * len(names) + codes[ids], ids):
            core = int(buffers.core[group[0]])
            found.setdefault(core, []).append((core, names[codes[group[0]]], group))
        return found

    def memories(self, core: int | None = None) -> list[tuple[int, str, np.ndarray]]:
        """Each core and space, or those of one core, with its buffers that are live there and have a known size."""
        if core is not None:
            return self._memories.get(core, [])
        return [memory for memories in self._memories.values() for memory in memories]

    @cached_property
    def addresses(self) -> np.ndarray:
        """Each buffer's address: the compiler's, or else one that is placed above all of those in its memory."""
        buffers = self.buffers
        if buffers.bytes.clip(0).sum(dtype=float) + buffers.given_address.max(initial=0) >= -MISSING / 2:
            raise PimvizError("its buffers hold more bytes than 64 bits can address", self.path)
        alignments = np.array(column(self.declarations, "alignment"), np.int64)[buffers.declaration]
        memories = [ids for core, _, ids in self.memories() if core != HOST or not self.cores]
        on_host = (buffers.core == HOST) & (buffers.bytes != MISSING) & bool(self.cores)
        return place_all(buffers, alignments, memories, np.flatnonzero(on_host))

    @cached_property
    def partner(self) -> np.ndarray:
        """For each step, the other end of its channel: the k-th send from a to b pairs with b's k-th receive from a."""
        steps, ends = self.steps, []
        for kind, (own, other) in ((Kind.SEND, ("source", "target")), (Kind.RECEIVE, ("target", "source"))):
            at = self.steps_of_kind(kind)
            at = at[steps.peer[at] != MISSING]
            frame = pd.DataFrame({own: steps.core[at].astype(np.int64), other: steps.peer[at], kind.value: at})
            ends.append(frame.assign(turn=frame.groupby(["source", "target"]).cumcount()) if len(at) else None)
        partner = np.full(len(steps), NONE, np.int32)
        if ends[0] is not None and ends[1] is not None:
            pairs = ends[0].merge(ends[1], on=["source", "target", "turn"])
            partner[pairs["send"]], partner[pairs["receive"]] = pairs["receive"], pairs["send"]
        return partner

    @cached_property
    def _weights(self) -> tuple[list[Place], np.ndarray, dict[int, list[int]]]:
        ids: dict[Place, int] = {}
        by_core: dict[int, dict[int, None]] = {core: {} for core in self.cores}

        def number(view: object) -> int | np.ndarray:
            if type(view) is not View:
                return NONE
            if np.ndarray not in map(type, view.numbers()):
                return ids.setdefault(view.place(), len(ids))
            codes = distinct_codes(view.numbers())
            firsts = np.unique(codes, return_index=True)[1]
            return np.array([ids.setdefault(view.place(at), len(ids)) for at in firsts], np.int64)[codes]

        for _, cores, weights in self._cores:
            for weight in weights:
                for core, each in np.nditer([cores, number(weight)], ["zerosize_ok"]):
                    by_core[int(core)][int(each)] = None
        used = spread([number(site.weight) for site in self.sites], self.steps.site, self.steps.iteration)
        at = np.flatnonzero(used != NONE)
        for key in pd.unique(self.steps.core[at].astype(np.int64) * len(ids) + used[at]).tolist():
            by_core.setdefault(key // len(ids), {})[key % len(ids)] = None
        return list(ids), used, {core: [each for each in held if each != NONE] for core, held in by_core.items()}

    @property
    def weights(self) -> list[Place]:
        return self._weights[0]

    @property
    def step_weight(self) -> np.ndarray:
        """For each step, an index into `weights`, or `NONE`."""
        return self._weights[1]

    @property
    def core_weights(self) -> dict[int, list[int]]:
        """For each core, indices into `weights`: those that its op lists, and then any other that it uses."""
        return self._weights[2]

    def require_static(self) -> None:
        """Raise a `PimvizError` at the first op whose effect on memory is not known exactly."""
        faults = []
        for op, kind, message in self.gaps:
            if kind != "unknown" or op.regions or self.sites_of(op):
                faults.append((op.line, message + ("; `register_op` adds it" if "op table" in message else "")))
        for site in self.sites:
            if any(type(value.type) is TensorType for value in site.op.operands):
                faults.append((site.op.line, f"{site.op.name} works on tensors: this dump is not bufferized"))
            elif site.scope.count and (found := unresolved(site)):
                cause = found[0].cause.name if found[0].cause else "a branch"
                faults.append((site.op.line, f"{site.op.name} depends on {cause}, {found[0].why}"))
        if faults:
            line, message = min(faults, key=lambda fault: fault[0])
            raise PimvizError(message, self.path, line)


def _unroll(dump: Dump, section: Section, limit: int) -> Unrolled:
    key = ("unrolled", section.index, limit)
    if key not in cache_of(dump) or cache_of(dump)[key].rows is not table():
        cache_of(dump)[key] = Unrolled(dump, section, limit)
    return cache_of(dump)[key]


def unroll(dump: Dump | StrPath, section: int | None = None) -> Unrolled:
    """One section, unrolled: by default the last that touches memory. Cached until the op table changes."""
    dump = as_dump(dump)
    if section is not None:
        chosen = [part for part in sections_of(dump) if part.index == section] or (
            sections_of(dump)[-1:] if section == -1 else []
        )
        if not chosen:
            raise PimvizError(f"there is no section {section}; the dump has {len(sections_of(dump))}", dump.path)
        return _unroll(dump, chosen[0], walking.MAX_STEPS)
    for part in reversed(sections_of(dump)):
        if (unrolled := _unroll(dump, part, walking.MAX_STEPS)).operands:
            return unrolled
    return _unroll(dump, sections_of(dump)[-1], walking.MAX_STEPS)


def unroll_sections(dump: Dump | StrPath, section: int | None = None) -> list[Unrolled]:
    """One section, or all of them. Those that have memrefs then share the limit of steps."""
    dump = as_dump(dump)
    if section is not None or len(sections_of(dump)) == 1:
        return [unroll(dump, section)]
    sharing = sum(any(type(value.type) is MemRefType for value in part.values) for part in sections_of(dump))
    return [_unroll(dump, part, walking.MAX_STEPS // max(sharing, 1)) for part in sections_of(dump)]
