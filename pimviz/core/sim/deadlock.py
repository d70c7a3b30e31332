"""Why a run never ends: the instruction at which each core stands, and whom it waits for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.isa import Program, code_of
from pimviz.core.isa.opcodes import OP_NAMES, Op
from pimviz.core.sim.engine import state
from pimviz.core.sim.engine.state import Machine
from pimviz.core.trace import NONE, STUCK_COLUMNS, empty_frame
from pimviz.support.units import format_ns, plural


class _Blocked(NamedTuple):
    """What holds a core. The `reason` is empty where `waits_for` would free it, were that core not stuck too."""

    waits_for: int | None
    reason: str
    words: str


def stuck_cores(program: Program, machine: Machine, status: int) -> pd.DataFrame:
    """A row for each core that did not finish a run in latency mode."""
    slots = [] if machine.chip.loops else np.flatnonzero(machine.cores.finish_time == NONE).tolist()
    if not slots:
        return empty_frame(STUCK_COLUMNS)
    rows = {int(program.core_ids[slot]): _standing_row(machine, slot) for slot in slots}
    if status == state.OUT_OF_TIME:
        limit = format_ns(machine.chip.end_time / state.PS_PER_NS)
        words = f"had not finished after {limit}, the chip's `latency_timeout_ms`"
        blocked = dict.fromkeys(rows, _Blocked(None, "timeout", words))
    else:
        to_come = _to_come(program, rows)
        blocked = {core: _blocked(program, machine, core, row, to_come) for core, row in rows.items()}
    cycles = _cycles({core: block.waits_for for core, block in blocked.items() if not block.reason})
    table = []
    for core, (waits_for, reason, words) in blocked.items():
        pc, op = code_of(program).locate(rows[core])[1], OP_NAMES[code_of(program).records["op"][rows[core]]]
        if core in cycles:
            reason, words = "cycle", f"{words}, in the cycle {cycles[core]}"
        elif not reason:
            reason, words = "behind", f"{words}, which is itself stuck"
        table.append((core, pc, op, waits_for, reason, f"core {core}, at `{op}` (pc {pc}), {words}"))
    return pd.DataFrame(table, columns=list(STUCK_COLUMNS)).astype(STUCK_COLUMNS)


def _standing_row(machine: Machine, slot: int) -> int:
    """The core's oldest instruction that has not left the pipeline, or else its last."""
    core = machine.cores[slot]
    if core.in_flight or core.has_dispatch:
        return int(machine.entries[core.oldest].row)
    return int(core.first_row + max(core.fetched - 1, 0))


def _to_come(program: Program, rows: dict[int, int]) -> dict[tuple[int, int, int], dict[int, int]]:
    """The messages that stuck cores have yet to pass: (op, other core, counter) -> core -> how many."""
    to_come: dict[tuple[int, int, int], dict[int, int]] = {}
    for core, row in rows.items():
        rest = code_of(program).records[row : code_of(program).rows(core).stop]
        rest = rest[np.isin(rest["op"], [Op.SEND, Op.RECV, Op.SYNC])]
        keys = np.stack([rest["op"], rest["core"], rest["event_register"] * (rest["op"] == Op.SYNC)], axis=1)
        for (op, other, counter), count in zip(*map(np.ndarray.tolist, np.unique(keys, axis=0, return_counts=True))):  # noqa: B905
            to_come.setdefault((op, other, counter), {})[core] = count
    return to_come


def _blocked(
    program: Program, machine: Machine, core: int, row: int, to_come: dict[tuple[int, int, int], dict[int, int]]
) -> _Blocked:
    instruction = code_of(program).records[row]
    op = Op(instruction["op"])
    if op == Op.NOP:
        return _Blocked(None, "never commits", "waits for ever: no unit takes a `nop`, so it never commits")
    if op == Op.WAIT:
        counter, value = int(instruction["event_register"]), int(instruction["wait_value"])
        present = int(machine.cores[code_of(program).slot(core)].counters[counter])
        signals = to_come.get((Op.SYNC, core, counter), {})
        words = f"waits for counter {counter} to go from {present} to {value}"
        if present + sum(signals.values()) < value:
            left = f"only {plural(sum(signals.values()), '`sync`')}" if signals else "no `sync`"
            return _Blocked(None, "no partner", f"{words}, with {left} left to come")
        other = min(signals, key=lambda signaller: (signaller == core, signaller))
        return _Blocked(other, "", f"{words}, by a `sync` of core {other}")
    if op in (Op.SEND, Op.RECV):
        other, partner = int(instruction["core"]), Op.RECV if op == Op.SEND else Op.SEND
        if other in to_come.get((partner, core, 0), {}):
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
