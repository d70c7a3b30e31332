"""The rules about a dump."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pimviz.analysis.checks import dump_bytes, dump_channels, dump_operands
from pimviz.analysis.checks.dump_subject import DumpSubject
from pimviz.analysis.checks.findings import Finding, Rule
from pimviz.core.dialects import Kind
from pimviz.core.memory import HOST, Gap, Layout, Unrolled, placement
from pimviz.core.memory.weights import uses_of_weight
from pimviz.support.units import plural

_LISTED_BUFFERS = 3


def _memory_overflow(subject: DumpSubject) -> Iterator[Finding]:
    if subject.chip is None:
        return
    capacity = subject.chip["core_config.local_memory_config.memory_size"]
    unrolled, buffers = subject.unrolled, subject.unrolled.buffers
    for core, _, ids in unrolled.memories():
        live = placement.live_bytes(buffers.bytes[ids], buffers.first_step[ids], buffers.last_step[ids])
        if core != HOST and live.max() > capacity:
            peak = int(live.argmax())
            ids = ids[(buffers.first_step[ids] <= peak) & (peak <= buffers.last_step[ids])]
            largest = ids[np.argsort(-buffers.bytes[ids], kind="stable")[:_LISTED_BUFFERS]]
            names = [
                f"{unrolled.declarations[buffers.declaration[n]].value.name} ({buffers.bytes[n]:,} B)" for n in largest
            ]
            sentences = [
                f"Core {core} has {live[peak]:,} B live at step {peak:,} in a local memory of {capacity:,} B",
                f"The largest there: {', '.join(names)}",
                f"Tile them or shorten their lives, to free {live[peak] - capacity:,} B",
            ]
            yield subject.finding(unrolled.core_steps(core).start + peak, 1, sentences)


def _crossbars(weight: Layout, transposed: bool, xbar_size: tuple[int, int], cell_bits: int) -> int:
    """The crossbars that hold a matrix, whose inputs are rows and whose weights take several cells each."""
    bits = getattr(weight.element, "bits", None)
    if not weight.size or not weight.shape or not bits:
        return 0
    inputs, (rows, columns) = weight.shape[-1 if transposed else 0] or 1, xbar_size
    outputs, outputs_each = weight.size // inputs, max(columns * cell_bits // bits, 1)
    return -(-inputs // rows) * -(-outputs // outputs_each)


def _crossbar_overflow(subject: DumpSubject) -> Iterator[Finding]:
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
                f"Core {core} needs {plural(need, 'crossbar')} of {size[0]}×{size[1]} {cell_bits}-bit cells for its "
                f"{plural(len(weights), 'weight')}, and the chip's cores have {have:,}. "
                "Spread the weights over more cores, or give them narrower elements.",
                unrolled.core_ops[core].line,
                core,
            )


def _weight_also_data(subject: DumpSubject) -> Iterator[Finding]:
    for op in subject.unrolled.section.ops:
        if op.attributes.get("weightAlways") and op.results and (uses := uses_of_weight(op.results[0])[1]):
            first, name = min(uses, key=lambda use: use.index), op.results[0].name
            yield Finding(
                f"{name} is marked weightAlways, so it may be kept only on crossbars, but {first.name} at line "
                f"{first.line} uses it as data. Drop the mark, or give that use a constant of its own.",
                op.line,
                count=len(uses),
                value=name,
            )


def _not_checked(subject: DumpSubject) -> Iterator[Finding]:
    unrolled = subject.unrolled
    for op, kind, message in unrolled.gaps:
        if kind == "summarised":
            yield Finding(
                f"{message.capitalize()}. Its channels and the bytes that it touches are not followed.", op.line
            )
        elif kind == "malformed":
            yield Finding(f"{message}. It is taken to read and write each of its memrefs.", op.line)
    walked = {gap.op for gap in unrolled.gaps}
    for problem in unrolled.section.problems:
        if problem.op not in walked:
            yield Finding(f"This was not understood: {problem.message}.", problem.line)
    yield from subject.skipped


def _not_understood(subject: DumpSubject) -> Iterator[Finding]:
    """A section that touches no memory has nothing to check, so its unknown ops hide nothing."""
    unrolled, alike = subject.unrolled, dict[tuple[str, str], list[Gap]]()
    for gap in unrolled.gaps if unrolled.operands else ():
        in_core = any(
            op.name in unrolled.rows and unrolled.rows[op.name].kind is Kind.CORE for op in gap.op.ancestors()
        )
        if gap.kind == "unknown" or (gap.kind == "dynamic" and not in_core):
            alike.setdefault((gap.kind, gap.op.name), []).append(gap)
    for (op, kind, message), *others in alike.values():
        more = f" ({plural(len(others), 'more such op')} follow)" if others else ""
        effect = "What it does is not checked; `register_op` or `--ops` can add it." if kind == "unknown" else ""
        yield Finding(f"{message}{more}. {effect}".strip(), op.line, count=len(others) + 1)


# In this order: a rule keeps quiet about the operands that one before it has blamed.
RULES = [
    Rule("unresolved-address", "error", "An address or a loop bound is not static", dump_operands.unresolved_address),
    Rule("host-operand", "error", "A core's op is handed host memory", dump_operands.host_operand),
    Rule("out-of-bounds", "error", "An access leaves its view's source or its buffer", dump_operands.out_of_bounds),
    Rule("non-contiguous-operand", "error", "An operand is not one flat run", dump_operands.non_contiguous_operand),
    Rule("overlapping-operands", "error", "Source and destination partly overlap", dump_operands.overlapping_operands),
    Rule("unmatched-channel", "error", "A send or a receive has no partner", dump_channels.unmatched_channel),
    Rule(
        "channel-size-mismatch", "error", "A send and its receive differ in size", dump_channels.channel_size_mismatch
    ),
    Rule("deadlock", "error", "Cores wait for each other in a cycle", dump_channels.deadlock),
    Rule("uninitialised-read", "error", "A read of local bytes that nothing wrote", dump_bytes.uninitialised_read),
    Rule("memory-overflow", "error", "More is live than the chip's local memory holds", _memory_overflow),
    Rule("crossbar-overflow", "error", "A core's weights need more crossbars than it has", _crossbar_overflow),
    Rule("dead-write", "warning", "Local bytes are written and never read", dump_bytes.dead_write),
    Rule("weight-also-data", "warning", "A weightAlways constant has another use", _weight_also_data),
    Rule("not-checked", "warning", "An op is damaged, or a loop is too long to follow", _not_checked),
    Rule("offset-view", "note", "A contiguous operand lies at a non-zero offset", dump_operands.offset_view),
    Rule("not-understood", "note", "An op is not in the table, or a host loop is not static", _not_understood),
]


def rules_for(unrolled: Unrolled) -> list[Rule]:
    """Most sections of a pass log take no step, and only the rules about the text can find anything in those."""
    about_text = (_weight_also_data, _not_checked)
    return RULES if unrolled.sites or unrolled.cores else [rule for rule in RULES if rule.find in about_text]
