"""The rules about a program."""

from __future__ import annotations

from pimviz.analysis.checks import program_flow as flow
from pimviz.analysis.checks import program_memory as memory
from pimviz.analysis.checks.findings import Rule

RULES = [
    Rule("core-overflow", "error", "The program has more cores than the chip", flow.core_overflow),
    Rule("crossbar-overflow", "error", "A core's groups need more crossbars than it has", flow.crossbar_overflow),
    Rule("out-of-bounds", "error", "An address lies below 0, or beyond the chip's memory", memory.out_of_bounds),
    Rule("uninitialised-read", "error", "A read of local bytes that nothing wrote", memory.uninitialised_read),
    Rule("overlapping-operands", "error", "A copy's source and destination overlap", memory.overlapping_operands),
    Rule("unmatched-channel", "error", "A send or a receive has no partner", flow.unmatched_channel),
    Rule("channel-size-mismatch", "error", "A send and its receive differ in size", flow.channel_size_mismatch),
    Rule("unmatched-wait", "error", "A wait needs more signals than the program sends", flow.unmatched_wait),
    Rule("deadlock", "error", "Cores wait for each other in a cycle", flow.deadlock),
    Rule("nop", "error", "A nop, on which pimsim-nn hangs", flow.nop),
    Rule("ends-with-scalar", "error", "A core ends on a scalar, and so never finishes", flow.ends_with_scalar),
    Rule("other-crossbars", "warning", "The program was compiled for other crossbars", flow.other_crossbars),
    Rule("notes-differ", "warning", "An instruction is not what PIMCOMP-NN's note says", flow.notes_differ),
    Rule("race", "warning", "Two instructions touch the same bytes at once, unseen by the hazard logic", memory.race),
    Rule("missing-setbw", "warning", "Arithmetic before the core's first setbw", flow.missing_setbw),
    Rule("wrong-length-field", "warning", "`size` where the op reads `len`, or the reverse", flow.wrong_length_field),
    Rule("beyond-assumed-memory", "warning", "With no chip given, a very high address", memory.beyond_assumed_memory),
    Rule("crossbars-uncounted", "note", "PIMCOMP-NN's list of array groups cannot be used", flow.crossbars_uncounted),
    Rule("unresolved-address", "note", "An address comes from data, and is not checked", memory.unresolved_address),
]
