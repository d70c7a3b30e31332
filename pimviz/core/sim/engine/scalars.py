"""Scalar instructions, and the energy of the front end, which is charged each time that one of its wires changes."""

# ruff: noqa: SIM109 (numba compiles `in` on a tuple to a loop)
from __future__ import annotations

from pimviz.core.isa.opcodes import RESULT_OF, Op, by_op, uses_field
from pimviz.core.isa.rows import ADD, LOAD, MULTIPLY, NO_RESULT, SET
from pimviz.core.run_terms import FRONT_END
from pimviz.core.sim.engine.recording import charge
from pimviz.core.sim.engine.state import NONE, Machine, Record
from pimviz.support.compiling import stage

# A register that feeds itself either comes to rest within 32 steps, or never does. The wires take a few more.
_EDGES_TO_SETTLE = 36
_EDGES_FOR_WIRES = 3

_HAS_IMMEDIATE = uses_field("imm")
_IS_WIDE = by_op(lambda row: any(operand.is_global for operand in row.operands))
_SIGN = 1 << 31


@stage
def is_scalar(op: int) -> bool:
    return int(RESULT_OF[op]) != NO_RESULT


@stage
def _wrapped(value: int) -> int:
    return ((value + _SIGN) & 0xFFFFFFFF) - _SIGN


@stage
def execute(registers: Record, instruction: Record) -> None:
    kind, rd = int(RESULT_OF[instruction.op]), instruction.rd
    if kind == SET:
        registers[rd] = instruction.imm
    elif kind == LOAD:  # pimsim-nn loads nothing.
        registers[0] = 0
    elif kind != NO_RESULT:
        first = registers[instruction.rs1]
        second = instruction.imm if _HAS_IMMEDIATE[instruction.op] else registers[instruction.rs2]
        registers[rd] = _wrapped(
            first + second if kind == ADD else first * second if kind == MULTIPLY else first - second
        )


@stage
def _feeds_itself(instruction: Record) -> bool:
    kind, rd = int(RESULT_OF[instruction.op]), instruction.rd
    if kind == NO_RESULT or kind == SET or kind == LOAD:
        return False
    return rd == instruction.rs1 or (rd == instruction.rs2 and not _HAS_IMMEDIATE[instruction.op])


@stage
def _execute_many(registers: Record, instruction: Record, count: int) -> None:
    """Repeat a scalar that feeds itself and has been repeated 32 times, in about log(count) steps.

    Each is x -> factor * x + term, but for squaring, which has come to rest by now.
    """
    rd = instruction.rd
    if (
        RESULT_OF[instruction.op] == MULTIPLY
        and not _HAS_IMMEDIATE[instruction.op]
        and instruction.rs1 == instruction.rs2
    ):
        return
    value = registers[rd]
    registers[rd] = 0
    execute(registers, instruction)
    term = registers[rd]
    registers[rd] = 1
    execute(registers, instruction)
    factor = _wrapped(registers[rd] - term)
    while count:
        if count & 1:
            value = _wrapped(factor * value + term)
        factor, term = _wrapped(factor * factor), _wrapped(factor * term + term)
        count >>= 1
    registers[rd] = value


@stage
def _pair(registers: Record, first: int) -> int:
    return (registers[first] << 32) | (registers[first + 1] & 0xFFFFFFFF)


@stage
def execute_with_energy(chip: Record, code: Record, core: Record) -> float:
    """Execute the scalar in the decode slot, if there is one. Returns the pJ of that, and of the last one's write."""
    pj = chip.read_pj * core.write_changed
    core.write_changed = False
    row, registers = core.decode_row, core.registers
    if row == NONE or not is_scalar(code[row].op):
        core.executed_row = NONE
        return pj
    instruction = code[row]
    is_load = RESULT_OF[instruction.op] == LOAD
    rs1, rs2 = registers[instruction.rs1], registers[instruction.rs2]
    pair = _pair(registers, instruction.rs1) if is_load else 0
    if row != core.executed_row or rs1 != core.executed_rs1 or rs2 != core.executed_rs2 or pair != core.executed_pair:
        pj += chip.scalar_pj
    core.executed_row, core.executed_rs1, core.executed_rs2, core.executed_pair = row, rs1, rs2, pair
    execute(registers, instruction)
    written = 0 if is_load else instruction.rd
    if written != core.write_register or registers[written] != core.write_value:
        core.write_register, core.write_value, core.write_changed = written, registers[written], True
        pj += chip.write_pj
    return pj


@stage
def decode_energy(chip: Record, code: Record, core: Record, has_entered: bool) -> float:
    """The pJ of reading registers and decoding on this edge. `has_entered`: an instruction came into the slot."""
    is_read = core.write_changed != 0
    if has_entered and code[core.decode_row].op != Op.NOP:
        instruction = code[core.decode_row]
        is_wide = _IS_WIDE[instruction.op]
        rd, rs1, rs2 = instruction.rd, instruction.rs1, instruction.rs2
        is_read |= rd != core.rd or rs1 != core.rs1 or rs2 != core.rs2 or is_wide != core.is_wide
        core.rd, core.rs1, core.rs2, core.is_wide = rd, rs1, rs2, is_wide
    registers = core.registers
    if core.is_wide:
        values = (0, 0, registers[core.rs2], _pair(registers, core.rd), _pair(registers, core.rs1))
    else:
        values = (registers[core.rd], registers[core.rs1], registers[core.rs2], 0, 0)
    has_changed = False
    for place in range(len(core.selected)):
        has_changed |= core.selected[place] != values[place]
        core.selected[place] = values[place]
    decodes = (1 if has_entered else 0) + (1 if has_changed and core.decode_row != NONE else 0)
    return chip.read_pj * is_read + chip.decode_pj * decodes


@stage
def catch_up(machine: Machine, core: Record, until: int) -> None:
    """Do what the core did on the edges that skipped it, up to and including `until`: its stalled scalar repeated."""
    chip, code = machine.chip, machine.code
    feeds_itself = core.decode_row != NONE and _feeds_itself(code[core.decode_row])
    if not feeds_itself and not chip.has_front_end_energy:
        return
    edges = (until - core.last_edge) // chip.period
    literal = min(edges, _EDGES_TO_SETTLE if feeds_itself else _EDGES_FOR_WIRES)
    total = each = 0.0
    for _ in range(literal):
        each = _stalled_edge(chip, code, core)
        total += each
    if feeds_itself and edges > literal:
        # Every further edge costs the same. The last few are done in full, to leave the wires as they would be.
        rest = edges - literal
        total += each * rest
        _execute_many(core.registers, code[core.decode_row], max(rest - _EDGES_FOR_WIRES, 0))
        for _ in range(min(rest, _EDGES_FOR_WIRES)):
            _stalled_edge(chip, code, core)
    charge(machine, core, FRONT_END, core.decode_event, total)


@stage
def _stalled_edge(chip: Record, code: Record, core: Record) -> float:
    return execute_with_energy(chip, code, core) + decode_energy(chip, code, core, False)
