"""Runs a lowered program, instruction by instruction, on registers and bytes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pimviz.core.execution.data import MAX_MEMORY_BYTES, Loaded, outputs_in
from pimviz.core.execution.elements import UNWRITTEN, Codec, codec, numbers_in
from pimviz.core.execution.order import Channels, Order, running_order
from pimviz.core.isa import code_of
from pimviz.core.isa.opcodes import OP_NAMES, REGISTERS, Op
from pimviz.core.lowering import LoweredProgram, lowering_of
from pimviz.core.lowering.selection import KEEP_WIDTH
from pimviz.support.errors import PimvizError
from pimviz.support.progress import progress
from pimviz.support.units import format_bytes

_ROWS_A_REPORT = 1 << 15
_FIELDS = ("op", "rd", "rs1", "rs2", "imm", "len", "size", "group", "relu")

_OF_TWO: dict[int, Callable[..., Any]] = {
    Op.VVADD: np.add,
    Op.VVSUB: np.subtract,
    Op.VVMUL: np.multiply,
    Op.VVDMUL: np.dot,
    Op.VVMAX: np.maximum,
    Op.VVSLL: np.left_shift,
    Op.VVSRA: np.right_shift,
}
_OF_ONE: dict[int, Callable[..., Any]] = {
    Op.VRELU: lambda a: np.maximum(a, 0),
    Op.VTANH: np.tanh,
    Op.VSIGM: lambda a: np.exp(-np.logaddexp(0, -a)),
}


def _run_of(memory: np.ndarray, start: int, size: int) -> np.ndarray:
    if start < 0 or start + size > len(memory):
        raise PimvizError(f"it takes bytes {start:,} to {start + size:,} of a memory of {len(memory):,}")
    return memory[start : start + size]


class _Core:
    """One core's registers, memory, element types and matrices."""

    def __init__(self, program: LoweredProgram, core: int, host: np.ndarray) -> None:
        self.host, self.matrices = host, lowering_of(program).matrices[core]
        self.registers = [0] * REGISTERS
        self.memory = np.full(lowering_of(program).local_bytes[core], UNWRITTEN, np.uint8)
        self.weights: dict[int, np.ndarray] = {}
        self.inputs = self.outputs = Codec(np.dtype(np.uint8), np.dtype(np.uint8))

    def vector(self, start: int, count: int, stride: int = 1) -> np.ndarray:
        span = max((count - 1) * stride + 1, 0) * self.inputs.stored.itemsize
        return self.widened(self.inputs.decode(_run_of(self.memory, start, span))[::stride])

    def widened(self, numbers: np.ndarray) -> np.ndarray:
        if numbers.dtype is self.outputs.dtype:
            return numbers
        return numbers.astype(np.promote_types(numbers.dtype, self.outputs.dtype))

    def put(self, start: int, numbers: np.ndarray, coder: Codec) -> None:
        data = coder.encode(numbers)
        _run_of(self.memory, start, len(data))[:] = data

    def multiply(self, dest: int, source: int, group: int, relu: int) -> None:
        if group not in self.weights:
            self.weights[group] = numbers_in(self.host, self.matrices[group].address, self.matrices[group].layout)
        product = self.vector(source, len(self.weights[group])) @ self.weights[group]
        self.put(dest, np.maximum(product, 0) if relu else product, self.outputs)

    def compute(self, op: int, dest: int, a: int, b: int, count: int) -> None:
        if op in _OF_TWO:
            result = _OF_TWO[op](self.vector(a, count), self.vector(b, count))
        elif op in _OF_ONE:
            result = _OF_ONE[op](self.vector(a, count))
        elif op in (Op.VAVG, Op.VMV):
            result = self.vector(a, count, b).mean() if op == Op.VAVG else self.vector(a, count, b)
        else:
            raise PimvizError("it is not an instruction that lowering writes")
        self.put(dest, result, self.inputs if op in KEEP_WIDTH else self.outputs)


def _fault_at(program: LoweredProgram, row: int, cause: str) -> PimvizError:
    core, pc = code_of(program).locate(row)
    line = code_of(program).line(row)
    name = OP_NAMES[code_of(program).records["op"][row]]
    return PimvizError(f"{name} {cause}", program.path, line, place=f"core {core}, instruction {pc}")


def _order(program: LoweredProgram) -> Order:
    code, ops = code_of(program).records, code_of(program).records["op"]
    rows = np.flatnonzero((ops == Op.SEND) | (ops == Op.RECV))
    threads = [(core, range(len(code))[code_of(program).rows(core)]) for core in program.core_ids.tolist()]
    lines: Any = code_of(program).lines
    return running_order(
        sorted((thread for thread in threads if thread[1]), key=lambda thread: lines[thread[1].start]),
        Channels(rows, ops[rows] == Op.SEND, code["core"][rows], code["size"][rows]),
        lambda row, cause: _fault_at(program, row, cause),
    )


def interpret(program: LoweredProgram, loaded: Loaded) -> list[np.ndarray]:
    """The program's outputs. An instruction that leaves memory, or never ends, raises `PimvizError` at its line."""
    if (needed := sum(lowering_of(program).local_bytes.values())) > MAX_MEMORY_BYTES:
        sizes = f"{format_bytes(needed)}, over the limit of {format_bytes(MAX_MEMORY_BYTES)}"
        raise PimvizError(f"cannot be executed: the cores' memories come to {sizes}", program.path)
    host, order, row_cores = loaded.memory.copy(), _order(program), code_of(program).row_cores()
    cores = {core: _Core(program, core, host) for core in program.core_ids.tolist()}
    message = np.empty(0, np.uint8)
    with progress("Computing values", len(order.rows), "instructions") as report:
        for start in range(0, len(order.rows), _ROWS_A_REPORT):
            rows = order.rows[start : start + _ROWS_A_REPORT]
            columns = [rows, row_cores[rows], *(code_of(program).records[field][rows] for field in _FIELDS)]
            message = _run_rows(program, cores, [column.tolist() for column in columns], message)
            report(start)
    if order.fault is not None:
        raise order.fault
    return outputs_in(loaded.host, host)


def _run_rows(program: LoweredProgram, cores: dict[int, _Core], columns: list[Any], message: np.ndarray) -> np.ndarray:
    """Runs some instructions, and gives what the last send sent."""
    # Plain integers, since looking up a member of an enum costs as much as the instruction.
    sldi, setbw, mvmul, lmv, ld, st, send, recv = map(
        int, (Op.SLDI, Op.SETBW, Op.MVMUL, Op.LMV, Op.LD, Op.ST, Op.SEND, Op.RECV)
    )
    for row, number, op, rd, rs1, rs2, imm, count, size, group, relu in zip(*columns, strict=True):
        core = cores[number]
        if op == sldi:
            core.registers[rd] = imm
            continue
        dest, source, local = core.registers[rd], core.registers[rs1], core.memory
        try:
            if op == lmv:
                _run_of(local, dest, count)[:] = _run_of(local, source, count)
            elif op == mvmul:
                core.multiply(dest, source, group, relu)
            elif op == ld:
                _run_of(local, dest, size)[:] = _run_of(core.host, source, size)
            elif op == st:
                _run_of(core.host, dest, size)[:] = _run_of(local, source, size)
            elif op == send:
                message = _run_of(local, source, size).copy()
            elif op == recv:
                _run_of(local, dest, size)[:] = message
            elif op == setbw:
                core.inputs, core.outputs = map(codec, lowering_of(program).elements[row])
            else:
                core.compute(op, dest, source, core.registers[rs2], count)
        except (PimvizError, TypeError) as error:  # numpy has no shift of floats, nor a difference of booleans.
            raise _fault_at(program, row, f"cannot be computed: {error}") from None
    return message
