"""The rules about what fits in a core: its memory, the compiler's own addresses, and its crossbars."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from pimviz.analysis.checks.dump_subject import DumpSubject, span
from pimviz.analysis.checks.findings import Finding
from pimviz.core.memory import HOST, MISSING, Declaration, Layout, Unrolled, placement
from pimviz.support.units import plural

_LISTED_BUFFERS = 3


def _declaration(unrolled: Unrolled, buffer: int) -> Declaration:
    return unrolled.declarations[unrolled.buffers.declaration[buffer]]


def _placed(unrolled: Unrolled, buffer: int) -> str:
    """Such as "%buf0 (line 7) at bytes 1,024 to 9,215"."""
    made, start = _declaration(unrolled, buffer), unrolled.buffers.given_address[buffer]
    return f"{made.value.name} (line {made.line}) at {span(start, start + unrolled.buffers.bytes[buffer])}"


def _clashes(unrolled: Unrolled, ids: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each buffer that the compiler put on another that is live when it comes to life, with that other."""
    buffers = unrolled.buffers
    ids = ids[(buffers.given_address[ids] != MISSING) & (buffers.bytes[ids] > 0)]
    ids = ids[np.argsort(buffers.first_step[ids], kind="stable")]
    columns = ids, buffers.given_address[ids], buffers.bytes[ids], buffers.first_step[ids], buffers.last_step[ids]
    live: list[tuple[int, int, int, int]] = []  # start, end, last step and id, in order. No two overlap.
    for buffer, start, size, first, last in zip(*[column.tolist() for column in columns], strict=True):
        low, high = bisect.bisect(live, start, key=itemgetter(1)), bisect.bisect_left(live, (start + size,))
        if under := [each for each in live[low:high] if each[2] >= first]:
            yield buffer, under[0][3]
        else:
            live[low:high] = [(start, start + size, last, buffer)]


def overlapping_buffers(subject: DumpSubject) -> Iterator[Finding]:
    unrolled = subject.unrolled
    if (unrolled.buffers.given_address == MISSING).all():
        return
    by_line: dict[int, list[tuple[int, int, int]]] = {}
    for core, _, ids in unrolled.memories():
        for buffer, other in _clashes(unrolled, ids):
            by_line.setdefault(_declaration(unrolled, buffer).line, []).append((core, buffer, other))
    for line, found in by_line.items():
        core, buffer, other = found[0]
        yield Finding(
            f"The compiler put {_placed(unrolled, buffer)} on top of {_placed(unrolled, other)}, on "
            f"{unrolled.core_label(core)}, and both are live at once. Give them addresses that do not overlap.",
            line,
            None if core == HOST else core,
            count=len(found),
            value=_declaration(unrolled, buffer).value.name,
        )


def memory_overflow(subject: DumpSubject) -> Iterator[Finding]:
    if subject.chip is None:
        return
    capacity = subject.chip["core_config.local_memory_config.memory_size"]
    unrolled, buffers = subject.unrolled, subject.unrolled.buffers
    for core, _, ids in unrolled.memories():
        if core == HOST:
            continue
        live = placement.live_bytes(buffers.bytes[ids], buffers.first_step[ids], buffers.last_step[ids])
        peak, steps = int(live.argmax()), unrolled.core_steps(core)
        highest = ids[(buffers.given_address[ids] + buffers.bytes[ids]).argmax()]
        if live[peak] > capacity:
            ids = ids[(buffers.first_step[ids] <= peak) & (peak <= buffers.last_step[ids])]
            largest = ids[np.argsort(-buffers.bytes[ids], kind="stable")[:_LISTED_BUFFERS]]
            names = [f"{_declaration(unrolled, n).value.name} ({buffers.bytes[n]:,} B)" for n in largest]
            over = f"It is over that in {(live > capacity).sum():,} of its {plural(steps.stop - steps.start, 'step')}"
            at = steps.start + peak if steps.stop > steps.start else None
            counters = "" if at is None else subject.counters(at)
            sentences = [
                f"Core {unrolled.core_name(core)} has {live[peak]:,} B live at step {peak:,}"
                f"{f' ({counters})' if counters else ''} in a local memory of {capacity:,} B",
                *([] if at is None else [over]),
                f"The largest there: {', '.join(names)}",
                f"Tile them or shorten their lives, to free {live[peak] - capacity:,} B.",
            ]
            line = _declaration(unrolled, largest[0]).line if at is None else int(subject.steps.line[at])
            yield Finding(". ".join(sentences), line, core, step=peak)
        elif buffers.given_address[highest] + buffers.bytes[highest] > capacity:
            wrong = f"The compiler put {_placed(unrolled, highest)}, in a local memory of {capacity:,} B"
            yield Finding(f"{wrong}. Give it a lower address.", _declaration(unrolled, highest).line, core)


def _crossbars(weight: Layout, transposed: bool, xbar_size: tuple[int, int], cell_bits: int) -> int:
    """The crossbars that hold a matrix, whose inputs are rows and whose weights take several cells each."""
    bits = getattr(weight.element, "bits", None)
    if not weight.size or not weight.shape or not bits:
        return 0
    inputs, (rows, columns) = weight.shape[-1 if transposed else 0] or 1, xbar_size
    outputs, outputs_each = weight.size // inputs, max(columns * cell_bits // bits, 1)
    return -(-inputs // rows) * -(-outputs // outputs_each)


def crossbar_overflow(subject: DumpSubject) -> Iterator[Finding]:
    if subject.chip is None:
        return
    unrolled, steps = subject.unrolled, subject.steps
    have, size, cell_bits = (
        subject.chip[f"core_config.matrix_config.{key}"] for key in ("xbar_array_count", "xbar_size", "cell_precision")
    )
    turned = np.array([bool(site.row and site.row.instruction == "mvmul_transposed") for site in unrolled.sites], bool)
    transposed = set(unrolled.step_weight[turned[steps.site]].tolist())
    for core, weights in unrolled.core_weights.items():
        need = sum(_crossbars(unrolled.weights[n].layout, n in transposed, size, cell_bits) for n in weights)
        if core != HOST and need > have:
            yield Finding(
                f"Core {unrolled.core_name(core)} needs {plural(need, 'crossbar')} of {size[0]}×{size[1]} "
                f"{cell_bits}-bit cells for its {plural(len(weights), 'weight')}, and the chip's cores have "
                f"{have:,}. Spread the weights over more cores, or give them narrower elements.",
                unrolled.core_ops[core].line,
                core,
            )
