"""The rules about a dump."""

from __future__ import annotations

from collections.abc import Iterator

from pimviz.analysis.checks import dump_bounds, dump_bytes, dump_capacity, dump_channels, dump_operands
from pimviz.analysis.checks.dump_subject import DumpSubject
from pimviz.analysis.checks.findings import Finding, Rule
from pimviz.core.dialects import Kind
from pimviz.core.ir import Problem
from pimviz.core.memory import Gap, Unrolled
from pimviz.core.memory.weights import uses_of_weight
from pimviz.support.units import plural


def _weight_also_data(subject: DumpSubject) -> Iterator[Finding]:
    for op in subject.unrolled.section.ops:
        if not (op.attributes.get("weightAlways") and op.results):
            continue
        # An unknown op with a body may be a core that takes it as a weight.
        if uses := [
            use for use in uses_of_weight(op.results[0])[1] if not use.regions or use.name in subject.unrolled.rows
        ]:
            first, name = min(uses, key=lambda use: use.index), op.results[0].name
            yield Finding(
                f"{name} is marked weightAlways, so it may be kept only on crossbars, but {first.name} at line "
                f"{first.line} uses it as data. Drop the mark, or give that use a constant of its own.",
                op.line,
                count=len(uses),
                value=name,
            )


def about_problem(problem: Problem) -> Finding:
    return Finding(f"This was not understood: {problem.message}.", problem.line)


def _not_checked(subject: DumpSubject) -> Iterator[Finding]:
    unrolled = subject.unrolled
    for op, kind, message in unrolled.gaps:
        if kind == "summarised":
            yield Finding(
                f"{message.capitalize()}. Its channels and the bytes that it touches are not followed.", op.line
            )
        elif kind == "malformed":
            yield Finding(f"{message}. What it touches is not checked.", op.line)
    walked = {gap.op for gap in unrolled.gaps}
    for problem in unrolled.section.problems:
        if problem.op not in walked:
            yield about_problem(problem)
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
        more = f" ({plural(len(others), 'more such op follows', 'more such ops follow')})" if others else ""
        effect = "What it does is not checked; `register_op` or `--ops` can add it." if kind == "unknown" else ""
        yield Finding(f"{message}{more}. {effect}".strip(), op.line, count=len(others) + 1)


NOT_CHECKED = Rule("not-checked", "warning", "An op is damaged, or a loop is too long to follow", _not_checked)

# In this order: a rule keeps quiet about the operands that one before it has blamed.
RULES = [
    Rule("unresolved-address", "error", "An address or a loop bound is not static", dump_operands.unresolved_address),
    Rule("host-operand", "error", "A core's op is handed host memory", dump_operands.host_operand),
    Rule("out-of-bounds", "error", "An access leaves its view's source or its buffer", dump_bounds.out_of_bounds),
    Rule("shape-mismatch", "error", "Shapes do not fit a copy, a reshape or a linalg op", dump_bounds.shape_mismatch),
    Rule("overlapping-buffers", "error", "The compiler put one buffer on another", dump_capacity.overlapping_buffers),
    Rule("non-contiguous-operand", "error", "An operand is not one flat run", dump_operands.non_contiguous_operand),
    Rule("overlapping-operands", "error", "Source and destination partly overlap", dump_operands.overlapping_operands),
    Rule("unmatched-channel", "error", "A send or a receive has no partner", dump_channels.unmatched_channel),
    Rule(
        "channel-size-mismatch", "error", "A send and its receive differ in size", dump_channels.channel_size_mismatch
    ),
    Rule("deadlock", "error", "Cores wait for each other in a cycle", dump_channels.deadlock),
    Rule("uninitialised-read", "error", "A read of local bytes that nothing wrote", dump_bytes.uninitialised_read),
    Rule("memory-overflow", "error", "More is live than the chip's local memory holds", dump_capacity.memory_overflow),
    Rule(
        "crossbar-overflow",
        "error",
        "A core's weights need more crossbars than it has",
        dump_capacity.crossbar_overflow,
    ),
    Rule("dead-write", "warning", "Local bytes are written and never read", dump_bytes.dead_write),
    Rule("weight-also-data", "warning", "A weightAlways constant has another use", _weight_also_data),
    NOT_CHECKED,
    Rule("offset-view", "note", "A contiguous operand lies at a non-zero offset", dump_operands.offset_view),
    Rule("not-understood", "note", "An op is not in the table, or a host loop is not static", _not_understood),
]


def rules_for(unrolled: Unrolled) -> list[Rule]:
    """Most sections of a pass log take no step, and only the rules about the text can find anything in those."""
    about_text = (_weight_also_data, _not_checked)
    has_work = unrolled.sites or unrolled.cores or unrolled.requirements
    return RULES if has_work else [rule for rule in RULES if rule.find in about_text]
