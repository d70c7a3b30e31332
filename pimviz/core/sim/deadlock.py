"""Why a run never ends: the instruction at which each core stands, and whom it waits for."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.isa import Code
from pimviz.core.isa.opcodes import OP_NAMES, Op
from pimviz.core.sim.engine import state
from pimviz.core.sim.engine.state import NONE, Machine
from pimviz.support.units import format_ns, plural

ToCome = dict[tuple[int, int, int], dict[int, float]]
"""The messages that cores have yet to pass: (op, other core, counter) → core → how many."""


class Stuck(NamedTuple):
    """A row of `Trace.halted`."""

    core: int
    pc: int
    op: str
    waits_for: int | None
    reason: str
    message: str


class _Blocked(NamedTuple):
    """What holds a core. The `reason` is empty where `waits_for` would free it, were that core not stuck too."""

    waits_for: int | None
    reason: str
    words: str


def stuck_cores(code: Code, machine: Machine, status: int) -> list[Stuck]:
    """Each core that did not finish a run in latency mode, or that can never move again in throughput mode."""
    if machine.chip.loops:
        rows, to_come = _halted_for_ever(code, machine)
    else:
        slots = np.flatnonzero(machine.cores.finish_time == NONE).tolist()
        rows = {int(code.core_ids[slot]): _standing_row(machine, slot) for slot in slots}
        to_come = _to_come(code, rows, 1)
    if status == state.OUT_OF_TIME and not machine.chip.loops:
        limit = format_ns(machine.chip.end_time / state.PS_PER_NS)
        words = f"had not finished after {limit}, the chip's `latency_timeout_ms`"
        blocked = dict.fromkeys(rows, _Blocked(None, "timeout", words))
    else:
        blocked = {core: _blocked(code, machine, core, row, to_come) for core, row in rows.items()}
    cycles = _cycles({core: block.waits_for for core, block in blocked.items() if not block.reason})
    table = []
    for core, (waits_for, reason, words) in blocked.items():
        pc, op = code.locate(rows[core])[1], OP_NAMES[code.records["op"][rows[core]]]
        if core in cycles:
            reason, words = "cycle", f"{words}, in the cycle {cycles[core]}"
        elif not reason:
            reason, words = "behind", f"{words}, which is itself stuck"
        table.append(Stuck(core, pc, op, waits_for, reason, f"core {core}, at `{op}` (pc {pc}), {words}"))
    return table


def _standing_row(machine: Machine, slot: int) -> int:
    """The core's oldest instruction that has not left the pipeline, or else its last."""
    core = machine.cores[slot]
    if core.in_flight or core.has_dispatch:
        return int(machine.entries[core.oldest].row)
    return int(core.first_row + max(core.fetched - 1, 0))


def _halted_for_ever(code: Code, machine: Machine) -> tuple[dict[int, int], ToCome]:
    """At the end of a run in throughput mode, the row of each core that waits, and only for others that wait too.

    A core that is only slow is never among them. The others may still be going round.
    """
    rows, ops = {}, code.records["op"]
    for slot, core in enumerate(code.core_ids.tolist()):
        first, oldest = machine.cores[slot].first_worker, _standing_row(machine, slot)
        transfer, port = machine.workers[first + state.TRANSFER_UNIT], machine.workers[first + state.PORT]
        if machine.cores[slot].in_flight and ops[oldest] == Op.NOP:
            rows[core] = oldest
        elif transfer.idle_time == state.NEVER and transfer.phase == state.SLEEPING and port.phase == state.IDLE:
            rows[core] = int(transfer.row)
    if not rows:
        return rows, {}
    to_come = _to_come(code, dict(zip(code.core_ids.tolist(), code.starts.tolist(), strict=False)), math.inf)
    freers = {core: _freers(code.records[row], core, to_come).keys() for core, row in rows.items()}
    while may_move := {core for core in rows if not freers[core] <= rows.keys()}:
        rows = {core: row for core, row in rows.items() if core not in may_move}
    return rows, to_come


def _to_come(code: Code, rows: dict[int, int], rounds: float) -> ToCome:
    """From each of these rows to its core's end, that many times."""
    to_come: ToCome = {}
    for core, row in rows.items():
        rest = code.records[row : code.rows(core).stop]
        rest = rest[np.isin(rest["op"], [Op.SEND, Op.RECV, Op.SYNC])]
        keys = np.stack([rest["op"], rest["core"], rest["event_register"] * (rest["op"] == Op.SYNC)], axis=1)
        for (op, other, counter), count in zip(*map(np.ndarray.tolist, np.unique(keys, axis=0, return_counts=True))):  # noqa: B905
            to_come.setdefault((op, other, counter), {})[core] = count * rounds
    return to_come


def _freers(instruction: Any, core: int, to_come: ToCome) -> dict[int, float]:
    """The cores that have a message to come that this instruction waits for, and how many each has."""
    if instruction["op"] == Op.WAIT:
        return to_come.get((Op.SYNC, core, int(instruction["event_register"])), {})
    if instruction["op"] not in (Op.SEND, Op.RECV):
        return {}
    partners = to_come.get((Op.RECV if instruction["op"] == Op.SEND else Op.SEND, core, 0), {})
    return {other: count for other, count in partners.items() if other == instruction["core"]}


def _blocked(code: Code, machine: Machine, core: int, row: int, to_come: ToCome) -> _Blocked:
    instruction = code.records[row]
    freers = _freers(instruction, core, to_come)
    op = Op(instruction["op"])
    if op == Op.NOP:
        return _Blocked(None, "never commits", "waits for ever: no unit takes a `nop`, so it never commits")
    if op == Op.WAIT:
        counter, value = int(instruction["event_register"]), int(instruction["wait_value"])
        present = int(machine.cores[code.slot(core)].counters[counter])
        words = f"waits for counter {counter} to go from {present} to {value}"
        if present + sum(freers.values()) < value:
            left = f"only {plural(int(sum(freers.values())), '`sync`')}" if freers else "no `sync`"
            return _Blocked(None, "no partner", f"{words}, with {left} left to come")
        other = min(freers, key=lambda signaller: (signaller == core, signaller))
        return _Blocked(other, "", f"{words}, by a `sync` of core {other}")
    if op in (Op.SEND, Op.RECV):
        other = int(instruction["core"])
        if freers:
            return _Blocked(other, "", f"waits for core {other}")
        missing = f"`recv` from core {core}" if op == Op.SEND else f"`send` to core {core}"
        return _Blocked(other, "no partner", f"waits for core {other}, which has no {missing} left")
    words = (
        "never finishes: its last instruction does not enter the reorder buffer, and a core ends when that leaves it"
    )
    return _Blocked(None, "ends with scalar", words)


def _cycles(waits_for: dict[int, int | None], longest_shown: int = 8) -> dict[int, str]:
    """For each core that is in a cycle of waits, that cycle in words, from its lowest core."""
    cycles: dict[int, str] = {}
    seen: set[int] = set()
    for first in waits_for:
        path: list[int] = []
        core: int | None = first
        while core in waits_for and core not in seen:
            seen.add(core)
            path.append(core)
            core = waits_for[core]
        if core in path:
            cycle = path[path.index(core) :]
            lowest = cycle.index(min(cycle))
            names = [str(member) for member in cycle[lowest:] + cycle[:lowest]]
            shown = names if len(names) <= longest_shown else [*names[: longest_shown - 2], "…", names[-1]]
            cycles |= dict.fromkeys(cycle, " → ".join([*shown, names[0]]))
    return cycles
