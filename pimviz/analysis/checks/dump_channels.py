"""The rules about sends and receives."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pimviz.analysis.checks.dump_subject import DumpSubject
from pimviz.analysis.checks.findings import Finding
from pimviz.core.dialects import Kind
from pimviz.core.memory import MISSING, NONE
from pimviz.support.units import plural

_LISTED_WAITS = 4


def _ends(subject: DumpSubject) -> pd.DataFrame:
    """The sends and receives of each channel whose every message is known, labelled by step, in order."""
    if subject.channel_ends is None:
        unrolled, steps = subject.unrolled, subject.steps
        sends = unrolled.steps_of_kind(Kind.SEND)
        at = np.sort(np.concatenate([sends, unrolled.steps_of_kind(Kind.RECEIVE)]))
        is_send, own, peer = np.isin(at, sends), steps.core[at].astype(np.int64), steps.peer[at]
        source, target = np.where(is_send, own, peer), np.where(is_send, peer, own)
        inexact = np.array([bool(site.doubt) or site.scope.summarised for site in unrolled.sites], bool)[steps.site[at]]
        channel = pd.factorize(pd.factorize(source)[0] * len(at) + pd.factorize(target)[0])[0]
        unsure = np.isin(channel, channel[inexact]) | (peer == MISSING)
        unsure |= np.isin(source, own[is_send & (peer == MISSING)]) | np.isin(target, own[~is_send & (peer == MISSING)])
        for op, kind, _ in unrolled.gaps:  # A damaged send or receive may belong to any channel.
            row = unrolled.rows.get(op.name)
            unsure |= kind == "malformed" and row is not None and row.kind in (Kind.SEND, Kind.RECEIVE)
        balanced = ~np.isin(channel, channel[unrolled.partner[at] == NONE]) if len(at) else unsure
        columns = {"send": is_send, "channel": channel, "balanced": balanced}
        subject.channel_ends = pd.DataFrame(columns, index=at)[~unsure]
    return subject.channel_ends


def _rows(subject: DumpSubject, steps: np.ndarray) -> np.ndarray:
    """The access of each of these sends or receives that has one."""
    first = subject.steps.first_access
    return first[steps][first[steps + 1] > first[steps]]


def unmatched_channel(subject: DumpSubject) -> Iterator[Finding]:
    ends, steps = _ends(subject), subject.steps
    alone = ends.index[~ends.balanced].to_numpy()
    alone = alone[subject.unrolled.partner[alone] == NONE] if len(alone) else alone
    subject.faulty_cores.update(steps.core[alone].tolist(), steps.peer[alone].tolist())
    rows = _rows(subject, alone[ends.send[alone]])
    targets = steps.peer[subject.accesses.step[rows]]
    subject.missing_receives.update(zip(targets.tolist(), subject.accesses.bytes[rows].tolist(), strict=True))
    totals = ends.groupby(["channel", "send"]).size() if len(alone) else None
    for at, count in subject.once_per_op(alone):
        assert totals is not None
        step = alone[at]
        sends, channel = ends.at[step, "send"], ends.at[step, "channel"]
        own, peer = steps.core[step], steps.peer[step]
        source, target = (own, peer) if sends else (peer, own)
        sent, received = (int(totals.get((channel, side), 0)) for side in (True, False))
        name = subject.unrolled.sites[steps.site[step]].op.name
        if peer in subject.unrolled.core_ops:
            why = f"core {source} sends {plural(sent, 'message')} to core {target}, which receives {received:,} from it"
            fix = f"Add the {'receive' if sends else 'send'} on core {peer}, or remove this op or correct its core id"
        else:
            why, fix = f"there is no core {peer}", "Correct the core id"
        yield subject.finding(step, count, [f"{name} has no partner, and would wait for ever: {why}", fix])


def channel_size_mismatch(subject: DumpSubject) -> Iterator[Finding]:
    ends, found, first = _ends(subject), subject.accesses, subject.steps.first_access
    sends = found.step[_rows(subject, ends.index[ends.send & ends.balanced].to_numpy())]
    if not len(sends):
        return
    receives = subject.unrolled.partner[sends]
    both = first[receives + 1] > first[receives]
    sent, received = first[sends[both]], first[receives[both]]
    sizes = found.bytes[sent], found.bytes[received]
    wrong = (sizes[0] != sizes[1]) & (sizes[0] != MISSING) & (sizes[1] != MISSING)
    wrong &= ~subject.oversized[found.operand[sent]] & ~subject.oversized[found.operand[received]]
    sent, received = sent[wrong], received[wrong]
    subject.blame(received)
    subject.faulty_cores.update(subject.steps.core[found.step[sent]].tolist())
    for at, count in subject.once_per_op(found.step[sent]):
        own, other = found.step[sent[at]], found.step[received[at]]
        yield subject.at_row(
            sent[at],
            count,
            f"{subject.unrolled.sites[subject.steps.site[own]].op.name} gives core {subject.steps.core[other]} "
            f"{found.bytes[sent[at]]:,} B, but its receive at line {subject.steps.line[other]} "
            f"takes {found.bytes[received[at]]:,} B",
            "Make the sizes equal, or put the two cores' messages in the same order",
        )


def _waiting_cycles(cores: list[int], partner: list[int]) -> list[list[int]]:
    """Run cores that block at each op until its partner is reached. Ops are in order of core, and then of time."""
    next_op = {core: at for at, core in reversed(list(enumerate(cores)))}
    ready = list(next_op)
    while ready:
        core = ready.pop()
        while (at := next_op[core]) < len(cores) and cores[at] == core:
            other = partner[at]
            if next_op[cores[other]] != other:
                break
            next_op[core], next_op[cores[other]] = at + 1, other + 1
            ready.append(cores[other])
    stuck = {core: at for core, at in next_op.items() if at < len(cores) and cores[at] == core}
    cycles, seen = [], set()
    for core in sorted(stuck):
        path = []
        while core not in seen:
            seen.add(core)
            path.append(core)
            core = cores[partner[stuck[core]]]
        if core in path:
            cycles.append([stuck[each] for each in path[path.index(core) :]])
    return cycles


def deadlock(subject: DumpSubject) -> Iterator[Finding]:
    ends, steps = _ends(subject), subject.steps
    at = ends.index[ends.balanced].to_numpy()
    if not len(at):
        return

    def waits(step: int) -> str:
        what = "send to" if ends.at[step, "send"] else "receive from"
        return f"core {steps.core[step]} waits to {what} core {steps.peer[step]} (line {steps.line[step]})"

    partner = np.searchsorted(at, subject.unrolled.partner[at])
    for cycle in _waiting_cycles(steps.core[at].tolist(), partner.tolist()):
        for turn, step in enumerate(at[cycle]):
            listed = [waits(at[cycle[(turn + n) % len(cycle)]]) for n in range(min(len(cycle), _LISTED_WAITS))]
            more = f", and so on through {len(cycle):,} cores" if len(cycle) > _LISTED_WAITS else ""
            fix = "Sends and receives block, so swap two of them on one of these cores"
            fix = fix if cycle[1:] else "A core cannot be its own partner: use a local copy"
            yield subject.finding(step, 1, [f"This op never finishes: {', '.join(listed)}{more}", fix])
