"""The rules about sends and receives."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pimviz.analysis.checks.dump_subject import DumpSubject
from pimviz.analysis.checks.findings import Finding
from pimviz.core.dialects import Kind
from pimviz.core.dialects.advice import stray_integers
from pimviz.core.memory import HOST, MISSING, NONE
from pimviz.core.memory.numbers import constant
from pimviz.support.units import plural

_LISTED_WAITS = 4


def _leave_undecided(subject: DumpSubject, steps: np.ndarray, reason: str) -> None:
    subject.undecided += [(subject.site(steps[first]).op, reason) for first, _ in subject.once_per_op(steps)]


def _hidden_partners(
    subject: DumpSubject, own: np.ndarray, peer: np.ndarray, balanced: np.ndarray
) -> Iterator[tuple[np.ndarray, str]]:
    """Masks of the sends and receives whose partner may be in what was not understood, each with the cause."""
    unrolled, kinds = subject.unrolled, (Kind.SEND, Kind.RECEIVE, Kind.CORE)
    for op in sorted(subject.misread, key=lambda op: op.index):
        if op.name in unrolled.rows and unrolled.rows[op.name].kind in kinds:  # It may belong to any channel.
            yield np.ones(len(own), bool), f"{op.name} at line {op.line} is not understood"
            return
    if balanced.all():
        return
    for problem in unrolled.section.problems[:1]:
        yield ~balanced, f"line {problem.line} is damaged"
    unknown = [gap.op for gap in unrolled.gaps if gap.kind == "unknown"]
    on_host = {site.op for site in unrolled.sites if site.peer is not None and constant(site.core) == HOST}
    for op in [op for op in unknown if op.regions and not on_host.isdisjoint(op.walk())][:1]:
        lost = (own == HOST) | ~np.isin(peer, unrolled.cores)
        yield lost, f"{op.name} at line {op.line} is not in the op table, and may be a core"
    # An op can be the other end only if it takes a memref and can name the core at this end.
    tried = set()
    for site in [site for op in unknown for site in unrolled.sites_of(op) if site.operands]:
        op, by_operand = site.op, len(site.op.operands) * 2 > len(site.operands)
        named = tuple(op.attributes[name] for name in stray_integers(op, None))
        if (key := (constant(site.core), by_operand or named)) not in tried or key[0] is None:
            tried.add(key)
            lost = (
                ~balanced & np.isin(peer, site.core) & (by_operand | np.isin(own, [n for n in named if abs(n) < 2**62]))
            )
            if lost.any():
                yield lost, f"{op.name} at line {op.line} is not in the op table, and may be it"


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
        balanced = ~np.isin(channel, channel[unrolled.partner[at] == NONE]) if len(at) else unsure
        _leave_undecided(subject, at[unsure], "not all messages of its channel are known")
        for hidden, why in _hidden_partners(subject, own, peer, balanced) if len(at) else ():
            hidden = np.isin(channel, channel[hidden]) & ~unsure
            _leave_undecided(subject, at[hidden], f"its partner is not known, because {why}")
            unsure |= hidden
        columns = {"send": is_send, "channel": channel, "balanced": balanced}
        subject.channel_ends = pd.DataFrame(columns, index=at)[~unsure]
    return subject.channel_ends


def _rows(subject: DumpSubject, steps: np.ndarray) -> np.ndarray:
    """The access of each of these sends or receives that has one."""
    first = subject.steps.first_access
    return first[steps][first[steps + 1] > first[steps]]


def unmatched_channel(subject: DumpSubject) -> Iterator[Finding]:
    ends, steps, label = _ends(subject), subject.steps, subject.unrolled.core_label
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
            gives = f"{label(source)} sends {plural(sent, 'message')} to {label(target)}"
            why = f"{gives}, which receives {received:,} from it"
            fix = f"Add the {'receive' if sends else 'send'} on {label(peer)}, or remove this op or correct its core id"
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
            f"{subject.unrolled.sites[subject.steps.site[own]].op.name} gives "
            f"{subject.unrolled.core_label(subject.steps.core[other])} "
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
        label = subject.unrolled.core_label
        return f"{label(steps.core[step])} waits to {what} {label(steps.peer[step])} (line {steps.line[step]})"

    partner = np.searchsorted(at, subject.unrolled.partner[at])
    for cycle in _waiting_cycles(steps.core[at].tolist(), partner.tolist()):
        for turn, step in enumerate(at[cycle]):
            listed = [waits(at[cycle[(turn + n) % len(cycle)]]) for n in range(min(len(cycle), _LISTED_WAITS))]
            more = f", and so on through {len(cycle):,} cores" if len(cycle) > _LISTED_WAITS else ""
            fix = "Sends and receives block, so swap two of them on one of these cores"
            fix = fix if cycle[1:] else "A core cannot be its own partner: use a local copy"
            yield subject.finding(step, 1, [f"This op never finishes: {', '.join(listed)}{more}", fix])
