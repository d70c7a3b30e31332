"""The public frames of a dump's memory: views, accesses, buffers and peaks."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.ir import Dump, Value, without_collection
from pimviz.core.memory import placement
from pimviz.core.memory.assembly import or_missing
from pimviz.core.memory.layouts import Layout
from pimviz.core.memory.model import HOST, NONE
from pimviz.core.memory.numbers import MISSING, column, greatest_over
from pimviz.core.memory.unrolled import Unrolled, unroll_sections
from pimviz.support.columns import coded
from pimviz.support.errors import PimvizWarning
from pimviz.support.files import StrPath

_ESCAPES = ("bufferization.to_tensor", "memref.extract_aligned_pointer_as_index")
"""What these give is no memref, but keeps their operand's buffer in use."""


def _integers(numbers: np.ndarray, shared: bool = True) -> Any:
    """Plain integers, or pandas' nullable ones if any is missing. An array that is `shared` is copied."""
    missing = numbers == MISSING
    if missing.any():
        return pd.arrays.IntegerArray(np.where(missing, 0, numbers), missing)
    return numbers.copy() if shared else numbers


def _flags(flags: Sequence[bool | None], rows: np.ndarray) -> Any:
    plain, missing = np.array([bool(flag) for flag in flags], bool), np.array([flag is None for flag in flags], bool)
    return pd.arrays.BooleanArray(plain[rows], missing[rows]) if missing.any() else plain[rows]


def _labels(labels: Sequence[str | None], rows: np.ndarray | slice = slice(None)) -> pd.Categorical:
    codes, names = pd.factorize(np.array(labels, object))
    narrow = codes.astype(np.min_scalar_type(-len(names) - 1))
    return coded(narrow[rows], names.tolist())


def _core_names(unrolled: Unrolled, cores: np.ndarray) -> pd.Categorical:
    """`cores` are in runs of equal entries, so each run is looked up once."""
    starts = np.flatnonzero(np.append(len(cores) > 0, cores[1:] != cores[:-1]))
    distinct, which = np.unique(cores[starts], return_inverse=True)
    names = _labels([unrolled.core_name(core) for core in distinct.tolist()], which)
    return names.repeat(np.diff(starts, append=len(cores)))


def _where(unrolled: Unrolled) -> str:
    return f"{unrolled.path}:" if unrolled.path else "line "


def _layer(value: Value) -> str | None:
    """An argument belongs to no layer."""
    return value.op.layer if value.op else None


def _gather(parts: Sequence[Unrolled], build: Callable[[Unrolled], dict[str, Any]], counts_steps: bool) -> pd.DataFrame:
    """One frame for the sections. `attrs["gaps"]` counts the ops that were not followed in full, by kind."""
    frames = []
    for unrolled in [part for part in parts if part.sites or part.cores or part.views] or parts[:1]:
        frames.append(pd.DataFrame({**build(unrolled), "section": np.int32(unrolled.section.index)}, copy=False))
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    whole = frames[0]
    if len(frames) > 1:
        labelled = whole.select_dtypes("category").columns
        whole = pd.concat(frames, ignore_index=True).astype(dict.fromkeys(labelled, "category"))
    if parts[0].path is not None:
        whole.attrs["source"] = str(parts[0].path)
    gaps = [gap for unrolled in parts for gap in unrolled.gaps]
    whole.attrs["gaps"] = {kind: sum(gap.kind == kind for gap in gaps) for kind in sorted({gap.kind for gap in gaps})}
    summarised = [gap for gap in gaps if gap.kind == "summarised"]
    if summarised and counts_steps:
        others = f" (and {len(summarised) - 1:,} more)" if summarised[1:] else ""
        cause = f"{summarised[0].message}{others}"
        warnings.warn(f"{_where(parts[0])}{summarised[0].op.line}: {cause}", PimvizWarning, stacklevel=4)
    return whole


def _views(unrolled: Unrolled) -> dict[str, Any]:
    values, found = list(unrolled.views), list(unrolled.views.values())
    numbered: dict[Layout, int] = {}
    which = np.array([numbered.setdefault(view.layout(), len(numbered)) for view in found], np.int64)
    offsets, byte_offsets = [], []
    for view in found:
        each, byte_offset = view.element.bytes, view.static(view.byte_offset)
        byte_offsets.append(byte_offset)
        if each is None:
            offsets.append(view.static(view.offset) if view.static(view.base) == 0 else None)
        else:  # A shift in bytes need not be a whole number of elements.
            offsets.append(None if byte_offset is None or byte_offset % each else byte_offset // each)
    layouts = list(numbered)
    strided = [None if layout.shape is None else layout.strides for layout in layouts]
    return {
        "line": np.array([value.line for value in values], np.int32),
        "name": _labels([value.name for value in values]),
        "buffer_line": _integers(or_missing([view.root.line if view.root else None for view in found])),
        "shape": pd.Series([layout.shape for layout in layouts], dtype=object).to_numpy()[which],
        "strides": pd.Series(strided, dtype=object).to_numpy()[which],
        "offset": _integers(or_missing(offsets)),
        "runs": _integers(or_missing([layout.runs for layout in layouts])[which]),
        "contiguous": _flags([layout.contiguous for layout in layouts], which),
        "byte_offset": _integers(or_missing(byte_offsets)),
        "bytes": _integers(or_missing([layout.bytes for layout in layouts])[which]),
        "type": _labels([value.type.text if value.type else None for value in values]),
        "space": _labels([view.root.space if view.root else None for view in found]),
    }


@without_collection()
def views(dump: Dump | StrPath, section: int | None = None) -> pd.DataFrame:
    """A row for each memref value: its `shape`, `strides` and `offset`, in elements from the start of its buffer.

    What is not static, or moves with a loop, is missing; within a shape or strides it is `None`.
    """
    return _gather(unroll_sections(dump, section), _views, counts_steps=False)


def _accesses(unrolled: Unrolled) -> dict[str, Any]:
    steps, found, operands = unrolled.steps, unrolled.accesses, unrolled.operands
    lines = or_missing([root and root.line for root in column(operands, "view.root")])[found.operand]
    if (varying := (lines == MISSING) & (found.buffer != NONE)).any():
        declared = np.array(column(unrolled.declarations, "line"), np.int32)[unrolled.buffers.declaration]
        lines[varying] = declared[found.buffer[varying]]
    offset = found.view_offset + found.skip
    offset[(found.view_offset == MISSING) | (found.skip == MISSING)] = MISSING
    core, site = steps.core[found.step], steps.site[found.step]
    return {
        "core": core,
        "step": steps.step[found.step],
        "line": steps.line[found.step],
        "role": _labels(["read", "write"], found.writes.view(np.int8)),
        "buffer_line": _integers(lines, shared=False),
        "byte_offset": _integers(offset, shared=False),
        "bytes": _integers(found.bytes),
        "contiguous": _flags([layout.contiguous for layout in unrolled.layouts], found.layout),
        "op": _labels(column(unrolled.sites, "op.name"), site),
        "position": np.fromiter(column(operands, "position"), np.int32)[found.operand],
        "value": _labels(column(operands, "value.name"), found.operand),
        "buffer": found.buffer.copy(),
        "core_name": _core_names(unrolled, core),
        "layer": _labels(column(unrolled.sites, "op.layer"), site),
    }


@without_collection()
def accesses(dump: Dump | StrPath, section: int | None = None) -> pd.DataFrame:
    """A row for each memref operand of each executed op, with loops unrolled; in a step, reads come first.

    `core` is -1 outside every core. `buffer` is the `buffer` of `buffers`, or -1 where it is not known.
    """
    return _gather(unroll_sections(dump, section), _accesses, counts_steps=True)


def _first_writers(unrolled: Unrolled) -> np.ndarray:
    """For each buffer, the site that writes it first; the number of sites if none does."""
    found = unrolled.accesses
    rows = np.flatnonzero(found.writes & (found.buffer != NONE))
    first = np.full(len(unrolled.buffers), len(found))
    np.minimum.at(first, found.buffer[rows], rows)
    return np.append(unrolled.steps.site[found.step], len(unrolled.sites))[first]


def _buffer_layers(unrolled: Unrolled, writers: np.ndarray) -> pd.Categorical:
    """The layer of the op that makes a buffer, or else of the first to write it."""
    own = [_layer(each.value) for each in unrolled.declarations]
    declaration = unrolled.buffers.declaration
    has_own = np.array([layer is not None for layer in own], bool)[declaration]
    layers = [*own, *[site.op.layer for site in unrolled.sites], None]
    return _labels(layers, np.where(has_own, declaration, len(own) + writers)).remove_unused_categories()


def _buffers(unrolled: Unrolled) -> dict[str, Any]:
    found, declarations, writers = unrolled.buffers, unrolled.declarations, _first_writers(unrolled)
    placer = np.where(found.given_address != MISSING, 0, np.where(unrolled.addresses != MISSING, 1, 2))
    return {
        "core": found.core.copy(),
        "line": np.array([each.line for each in declarations], np.int32)[found.declaration],
        "space": unrolled.spaces.copy(),
        "bytes": _integers(found.bytes),
        "first_step": _integers(found.first_step),
        "last_step": _integers(found.last_step),
        "address": _integers(unrolled.addresses),
        "buffer": np.arange(len(found), dtype=np.int32),
        "name": _labels([each.value.name for each in declarations], found.declaration),
        "type": _labels([each.type.text for each in declarations], found.declaration),
        "origin": _labels([each.origin for each in declarations], found.declaration),
        "written_by": _labels(
            [*[(each.row and each.row.unit) or each.op.name for each in unrolled.sites], None], writers
        ),
        "core_name": _core_names(unrolled, found.core),
        "placed_by": _labels(["compiler", "pimviz", None], placer),
        "layer": _buffer_layers(unrolled, writers),
    }


@without_collection()
def buffers(dump: Dump | StrPath, section: int | None = None) -> pd.DataFrame:
    """A row for each buffer; an allocation in a loop makes one for each iteration.

    It is live from `first_step` to `last_step` of its `core`, both included. `placed_by` says whether the `address`
    is the compiler's, or one that pimviz chose.
    """
    return _gather(unroll_sections(dump, section), _buffers, counts_steps=True)


def _live(unrolled: Unrolled, core: int, ids: np.ndarray) -> np.ndarray:
    found, steps = unrolled.buffers, unrolled.core_steps(core)
    count = max(steps.stop - steps.start, bool(unrolled.memories(core)))  # A tile may have buffers and no step.
    return placement.live_bytes(found.bytes[ids], found.first_step[ids], found.last_step[ids], count)


def live_bytes(unrolled: Unrolled, core: int, space: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """At each step of a core, the bytes that are live and the highest placed address in use, summed over spaces."""
    found = unrolled.buffers
    live = _live(unrolled, core, np.zeros(0, np.int64))
    highest = live.copy()
    for _, name, ids in unrolled.memories(core):
        if space in (None, name):
            live += _live(unrolled, core, ids)
            ends = unrolled.addresses[ids] + found.bytes[ids]
            highest += greatest_over(ends, found.first_step[ids], found.last_step[ids] + 1, len(live))
    return live, highest


def _unsized(unrolled: Unrolled) -> np.ndarray:
    """The buffers that are live at some step, and whose size is not static."""
    return np.flatnonzero((unrolled.buffers.bytes == MISSING) & (unrolled.buffers.first_step != MISSING))


def _unfollowed(unrolled: Unrolled) -> dict[int | None, tuple[int, str]]:
    """By core, the line and the cause of a use of a buffer that is not followed. Under `None`, it may be any core's."""
    found, steps = unrolled.accesses, unrolled.steps
    rows, causes = np.flatnonzero(found.buffer == NONE), dict[int | None, tuple[int, str]]()
    for row in rows[np.unique(steps.core[found.step[rows]], return_index=True)[1]]:
        name, step = unrolled.operands[found.operand[row]].value.name, found.step[row]
        causes[int(steps.core[step])] = steps.line[step], f"which buffer {name} is in is not known"
    for op in unrolled.section.ops:
        if op.name in _ESCAPES and op.operands and op.results and op.results[0].uses:
            root = getattr(unrolled.views.get(op.operands[0]), "root", None)
            cause = f"the uses of {op.operands[0].name} through {op.name} are not followed"
            for core in [None] if root is None else np.unique(root.core).tolist():
                causes.setdefault(core, (op.line, cause))
    return causes


def _left_out(unrolled: Unrolled, cores: np.ndarray) -> Iterator[tuple[int, str]]:
    """The line and the cause of things that may make the peak of one of these cores too low."""
    for buffer in _unsized(unrolled)[np.isin(unrolled.buffers.core[_unsized(unrolled)], cores)][:1]:
        made = unrolled.declarations[unrolled.buffers.declaration[buffer]]
        yield made.line, f"the size of {made.value.name} is not static"
    yield from (cause for core, cause in _unfollowed(unrolled).items() if core is None or core in cores)


def _peaks(unrolled: Unrolled, by_space: bool) -> dict[str, Any]:
    has_host_code = not unrolled.cores and bool(len(unrolled.accesses))
    memories: dict[tuple[int, str | None], list[np.ndarray]] = {}
    if not by_space:
        memories = {(core, None): [] for core in ([HOST] if has_host_code else unrolled.cores)}
    for core, space, ids in unrolled.memories():
        if core != HOST or has_host_code:
            memories.setdefault((core, space if by_space else None), []).append(ids)
    found, rows, ids = unrolled.buffers, [], _unsized(unrolled)
    spaces = unrolled.spaces[ids].tolist() if by_space else [None] * len(ids)
    unsized = Counter(zip(found.core[ids].tolist(), spaces, strict=True))
    memories |= {key: [] for key in unsized if key not in memories and (key[0] != HOST or has_host_code)}
    for (core, name), groups in memories.items():
        live = _live(unrolled, core, np.concatenate([np.zeros(0, np.int64), *groups]))
        placed = sum(int((unrolled.addresses[ids] + found.bytes[ids]).max()) for ids in groups)
        rows.append((core, live.max(initial=0), placed, live.argmax() if len(live) else 0, unsized[core, name]))
    names = ("core", "live_bytes", "placed_bytes", "step", "unsized")
    columns: dict[str, Any] = dict(zip(names, np.array(rows, np.int64).reshape(-1, len(names)).T, strict=True))
    columns["core_name"], lost = _core_names(unrolled, columns["core"]), _unfollowed(unrolled)
    columns["unfollowed"] = np.array([None in lost or core in lost for core, _ in memories], bool)
    return {**columns, "space": _labels([space for _, space in memories])} if by_space else columns


@without_collection()
def peak_memory(dump: Dump | StrPath, section: int | None = None, *, by_space: bool = False) -> pd.DataFrame:
    """A row for each core: the most `live_bytes`, the first `step` that has them, and the `placed_bytes` it needs.

    A dump without cores gives one row, for core -1. With `by_space`, each memory space has a row of its own.
    `unsized` counts the buffers whose size is not static, and `unfollowed` is true if some use of a buffer is not
    followed. With either, the bytes are lower bounds, and a warning says so.
    """
    parts = unroll_sections(dump, section)
    peaks = _gather(parts, lambda unrolled: _peaks(unrolled, by_space), counts_steps=True)
    cores, sections = peaks["core"].to_numpy(), peaks["section"].to_numpy()
    for part in parts if peaks["unsized"].any() or peaks["unfollowed"].any() else ():
        for line, cause in _left_out(part, cores[sections == part.section.index]):
            said = f"{_where(part)}{line}: {cause}, so the peak is only a lower bound"
            warnings.warn(said, PimvizWarning, stacklevel=3)
            return peaks
    return peaks
