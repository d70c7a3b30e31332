"""The rules about whether a program runs to its end, and as it was meant to."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pimviz.analysis.checks.findings import Finding
from pimviz.analysis.checks.program_subject import ProgramSubject
from pimviz.core.execution.network.instructions import Instructions
from pimviz.core.isa import code_of, layers_of
from pimviz.core.isa.fit import crossbar_mismatch
from pimviz.core.isa.opcodes import IS_DISPATCHED, UNIT_OF, Op, Unit, uses_field
from pimviz.core.model import compiled_of
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural


def unmatched_channel(subject: ProgramSubject) -> Iterator[Finding]:
    for (source, target), (sends, receives) in subject.channels.items():
        paired = min(len(sends), len(receives))
        counts = (
            f"core {source} sends {plural(len(sends), 'message')} to core {target}, which receives {len(receives):,}"
        )
        if len(sends) > paired:
            fix = f"Add a `recv` from core {source} on core {target}, or take out a `send`"
            yield subject.finding(sends[paired], f"has no `recv`: {counts}", fix, len(sends) - paired)
        elif len(receives) > paired:
            fix = f"Add a `send` to core {target} on core {source}, or take out a `recv`"
            yield subject.finding(receives[paired], f"has no `send`: {counts}", fix, len(receives) - paired)


def channel_size_mismatch(subject: ProgramSubject) -> Iterator[Finding]:
    sizes = code_of(subject.program).records["size"]
    for (_, target), (sends, receives) in subject.channels.items():
        # One missing end shifts every later pair, and has its own finding.
        if len(sends) == len(receives) and len(unequal := np.flatnonzero(sizes[sends] != sizes[receives])):
            for first, count in subject.firsts(sends[unequal]):
                send, receive = sends[unequal[first]], receives[unequal[first]]
                wrong = (
                    f"sends {plural(sizes[send], 'byte')}, but its partner, {subject.name(receive)} of core {target},"
                    f" takes {sizes[receive]:,}"
                )
                yield subject.finding(send, wrong, "Give both the same `size`, or put the messages in one order", count)


def unmatched_wait(subject: ProgramSubject) -> Iterator[Finding]:
    signals = subject.rows_by(Op.SYNC, lambda _, code: (code["core"], code["event_register"]))
    for (core, counter), waits in subject.rows_by(Op.WAIT, lambda own, code: (own, code["event_register"])).items():
        needed = np.cumsum(code_of(subject.program).records["wait_value"][waits], dtype=np.int64)
        given = len(signals.get((core, counter), ()))
        if needed[-1] > given:
            first = np.searchsorted(needed, given, side="right")
            wrong = (
                f"waits for ever: by then counter {counter} must have had {plural(needed[first], '`sync`')},"
                f" but the program has {given:,}"
            )
            yield subject.finding(waits[first], wrong, "Add a `sync`, or lower `wait_value`")


def deadlock(subject: ProgramSubject) -> Iterator[Finding]:
    stuck = subject.trace.halted
    cycling = stuck[stuck["reason"] == "cycle"]
    waits_for = dict(zip(cycling["core"].tolist(), cycling["waits_for"].tolist(), strict=True))
    rows = {
        core: code_of(subject.program).rows(core).start + pc for core, pc in zip(waits_for, cycling["pc"], strict=True)
    }
    while waits_for:
        cycle = [min(waits_for)]
        while (following := waits_for.pop(cycle[-1])) != cycle[0]:
            cycle.append(following)
        pairs = list(zip(cycle, [*cycle[1:], cycle[0]], strict=True))
        if any(_lacks_an_end(subject, rows[core], core, other) for core, other in pairs):
            continue
        ring = " → ".join(map(str, [*cycle, cycle[0]] if len(cycle) <= 8 else [*cycle[:6], "…", cycle[-1], cycle[0]]))
        for core, other in pairs:
            wrong = f"waits for core {other}, which stands at {subject.name(rows[other])}, in the cycle {ring}"
            yield subject.finding(rows[core], wrong, "Reorder one core's transfers, so that it serves the other first")


def _lacks_an_end(subject: ProgramSubject, row: int, core: int, other: int) -> bool:
    """Whether the row is on a channel with unequal counts, which is then the cause of the cycle."""
    if subject.ops[row] not in (Op.SEND, Op.RECV):
        return False
    sends, receives = subject.channels[(core, other) if subject.ops[row] == Op.SEND else (other, core)]
    return len(sends) != len(receives)


def missing_setbw(subject: ProgramSubject) -> Iterator[Finding]:
    has_elements = np.isin(UNIT_OF, [Unit.MATRIX, Unit.VECTOR])
    for core in subject.program.core_ids:
        rows = code_of(subject.program).rows(core)
        ops = subject.ops[rows]
        is_setbw = ops == Op.SETBW.value
        early = np.flatnonzero(has_elements[ops[: is_setbw.argmax()] if is_setbw.any() else ops])
        if len(early):
            wrong = "runs before any `setbw`, with elements of 0 bits, so its time and energy come out too low"
            yield subject.finding(rows.start + early[0], wrong, "Start the core with a `setbw`", len(early))


def nop(subject: ProgramSubject) -> Iterator[Finding]:
    rows = np.flatnonzero(subject.ops == Op.NOP.value)
    for first, count in subject.firsts(rows):
        yield subject.finding(rows[first], "hangs pimsim-nn: no unit takes it, so it never commits", "Remove it", count)


def ends_with_scalar(subject: ProgramSubject) -> Iterator[Finding]:
    starts = code_of(subject.program).starts
    if subject.chip["sim_config.sim_mode"] == 1:  # In throughput mode a core starts again, and need not finish.
        for row in starts[1:][np.diff(starts) > 0] - 1:
            if not IS_DISPATCHED[subject.ops[row]]:
                wrong = (
                    "is the core's last, but never enters the reorder buffer, so in pimsim-nn the core never finishes"
                )
                yield subject.finding(row, wrong, "Remove the scalars at the end, which do nothing")


def wrong_length_field(subject: ProgramSubject) -> Iterator[Finding]:
    code = code_of(subject.program).records
    for used, other in (("len", "size"), ("size", "len")):
        rows = np.flatnonzero(uses_field(used)[subject.ops])
        rows = rows[(code[used][rows] == 0) & (code[other][rows] > 0)]
        for first, count in subject.firsts(rows):
            wrong = f"gives `{other}`, but this op goes by `{used}`, which is 0, so it moves nothing"
            yield subject.finding(rows[first], wrong, f"Write `{used}`", count)


def core_overflow(subject: ProgramSubject) -> Iterator[Finding]:
    needs, has = subject.program.core_count, subject.chip["core_cnt"]
    if needs > has:
        wrong = f"the program needs {plural(needs, 'core')}, but the chip has {has:,}"
        yield Finding(f"{wrong}. Compile for fewer, or raise the chip's `core_cnt`.")


def crossbar_overflow(subject: ProgramSubject) -> Iterator[Finding]:
    has = subject.chip["core_config.matrix_config.xbar_array_count"]
    for core, needs in subject.crossbars.by_core.items():
        if needs > has:
            wrong = f"core {core}: its array groups need {plural(needs, 'crossbar')}, but a core has {has:,}"
            yield Finding(f"{wrong}. Spread the weights over more cores, or raise `xbar_array_count`.", core=core)


def crossbars_uncounted(subject: ProgramSubject) -> Iterator[Finding]:
    if why := subject.crossbars.why_too_few:
        yield Finding(
            f"the program does not list its array groups, so a core may need more crossbars than it shows: {why}."
        )


def notes_differ(subject: ProgramSubject) -> Iterator[Finding]:
    if (compiled := compiled_of(subject.program)) is None or layers_of(subject.program) is None:
        return
    try:
        listed = Instructions(compiled)
    except PimvizError:  # Such notes cannot be compared, and `verify` refuses them with the reason.
        return
    rows = listed.rows[listed.disagreeing]
    for first, count in subject.firsts(rows):
        wrong = listed.disagreement(listed.disagreeing[first]) or ""
        yield subject.finding(rows[first], wrong, "The program is what runs; `verify` shows what comes of it", count)


def other_crossbars(subject: ProgramSubject) -> Iterator[Finding]:
    if said := crossbar_mismatch(subject.program, subject.chip):
        yield Finding(said[0].lower() + said[1:])
