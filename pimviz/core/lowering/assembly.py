"""Lays the templates end to end, with real addresses, and sets the registers and widths that they need."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pimviz.core.ir import Dump
from pimviz.core.isa.chip import Chip, as_chip
from pimviz.core.isa.layers import Layers
from pimviz.core.isa.opcodes import INSTRUCTION, MAX_CORES, Op, uses_field
from pimviz.core.isa.program import program_from_cores
from pimviz.core.lowering.host import MAX_ADDRESS, Host, aligned, lay_out_host
from pimviz.core.lowering.planning import Plan, Planner
from pimviz.core.lowering.program import LoweredProgram, Lowering, lowered
from pimviz.core.lowering.reach import require_exact, single_runs
from pimviz.core.lowering.templates import NO_ELEMENTS, OPERATION, SCRATCH, UNUSED
from pimviz.core.memory import HOST, MISSING, Unrolled, unroll
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import format_bytes

# Even numbers, since `ld` and `st` name a pair. None is r0, which a `send` cannot tell from a field left out.
_REGISTERS = {"rd": 2, "rs1": 4, "rs2": 6}

_OURS = "This is pimviz's lowering of the dump, not the compiler's: pimviz chose the addresses and the instructions."
_SPLIT = "Strided operands are copied run by run, as the dump means them. The compiler may give the chip one flat run."
_FLAT = "Each strided operand is one flat run from its first element, as the chip would take it."


class _Operations(NamedTuple):
    """An entry for each instruction but the scalars: its row of a template, its step, and its three registers."""

    template: np.ndarray
    step: np.ndarray
    values: np.ndarray


def lower(dump: Dump | StrPath, chip: Chip | StrPath | None = None, *, flat: bool = False) -> LoweredProgram:
    """The bufferized dump as a program that computes the same outputs, with a `line` for each instruction.

    Weights are cut to fit the crossbars of `chip`. With `flat`, a strided operand becomes one run from its first
    element, which is how the chip goes wrong on it. An op with no instruction raises `PimvizError` at its line.
    """
    unrolled, chip = unroll(dump), as_chip(chip, None)
    require_exact(unrolled)
    _require_cores(unrolled)
    host = lay_out_host(unrolled)
    plan = Planner(unrolled, host, chip, flat).plan()
    starts, scratch = _place(unrolled, host)
    operations = _expand(unrolled, plan, starts, scratch, single_runs(unrolled, flat))
    code, steps, elements = _encode(unrolled, plan, operations)

    needed = scratch[unrolled.steps.core] + np.array([each.scratch_bytes for each in plan.templates])[plan.template]
    for step in np.flatnonzero(needed > MAX_ADDRESS)[:1]:
        cause = f"core {unrolled.steps.core[step]} needs {format_bytes(needed[step])}, more than a register can address"
        raise PimvizError(cause, unrolled.path)
    local_bytes = {core: int(needed[unrolled.core_steps(core)].max(initial=0)) for core in unrolled.cores}
    edges = np.searchsorted(unrolled.steps.core[steps], [*unrolled.cores, MAX_CORES]).tolist()
    rows = dict(zip(unrolled.cores, map(slice, edges, edges[1:]), strict=False))
    strided = not single_runs(unrolled, False).all()
    program = program_from_cores(
        {core: code[part] for core, part in rows.items()},
        {core: groups.crossbars for core, groups in plan.groups.items()},
        lines={core: unrolled.steps.line[steps[part]] for core, part in rows.items()},
        assumptions=[_OURS, _FLAT if flat else _SPLIT] if strided else [_OURS],
        config=_config(plan, chip, max(local_bytes.values())),
        path=unrolled.path,
    )
    matrices = {core: groups.matrices for core, groups in plan.groups.items()}
    lowering = Lowering(unrolled.steps.step[steps].astype(np.int32), host, matrices, elements, local_bytes)
    return lowered(program, lowering, _layers(unrolled, steps))


def _layers(unrolled: Unrolled, steps: np.ndarray) -> Layers | None:
    """The layer of each of these steps' ops, in the order of the dump, if any has one."""
    ops = [site.op for site in unrolled.sites]
    names = dict.fromkeys(op.layer for op in sorted(ops, key=lambda op: op.line) if op.layer is not None)
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([-1 if op.layer is None else code_of[op.layer] for op in ops], np.int32)
    return Layers(tuple(names), codes[unrolled.steps.site[steps]]) if names else None


def _require_cores(unrolled: Unrolled) -> None:
    steps, path = unrolled.steps, unrolled.path
    if not unrolled.cores or not len(steps):
        raise PimvizError("has no core that works on memrefs; only a bufferized dump can be lowered", path)
    if not 0 <= unrolled.cores[0] <= unrolled.cores[-1] < MAX_CORES:
        raise PimvizError(f"has a core whose id is not from 0 to {MAX_CORES - 1:,}", path)
    for step in np.flatnonzero((steps.peer != MISSING) & ~np.isin(steps.peer, unrolled.cores))[:1]:
        op = unrolled.sites[steps.site[step]].op
        raise PimvizError(f"{op.name} names core {steps.peer[step]}, which the dump does not have", path, op.line)


def _config(plan: Plan, chip: Chip, local_bytes: int) -> dict[str, Any]:
    """What the default chip follows, so that it suits the program, also once that has been saved and read again."""
    shapes = {core: [list(each.layout.shape or ()) for each in held.matrices] for core, held in plan.groups.items()}
    return {
        "xbar_size": list(chip["core_config.matrix_config.xbar_size"]),
        "cell_precision": chip["core_config.matrix_config.cell_precision"],
        "local_memory_bytes": local_bytes,
        "array_group_shapes": {f"core{core}": listed for core, listed in shapes.items()},
    }


def _place(unrolled: Unrolled, host: Host) -> tuple[np.ndarray, np.ndarray]:
    """Each buffer's address, and by core id the address past them all, where scratch memory begins."""
    buffers, starts = unrolled.buffers, unrolled.addresses.copy()
    local = np.flatnonzero((buffers.core != HOST) & (starts != MISSING))
    spaces = unrolled.spaces.codes
    tops = np.zeros(MAX_CORES, np.int64)
    for space in np.unique(spaces[local]):  # A core has one memory, so its spaces go one after another.
        members = local[spaces[local] == space]
        starts[members] += tops[buffers.core[members]]
        np.maximum.at(tops, buffers.core[members], aligned(starts[members] + buffers.bytes[members]))
    starts[list(host.addresses)] = list(host.addresses.values())
    for access in np.flatnonzero(starts[unrolled.accesses.buffer] == MISSING)[:1]:
        line = int(unrolled.steps.line[unrolled.accesses.step[access]])
        raise PimvizError("uses a buffer whose size is not static, and so has no address", unrolled.path, line)
    return starts, tops


def _expand(unrolled: Unrolled, plan: Plan, starts: np.ndarray, scratch: np.ndarray, single: np.ndarray) -> _Operations:
    accesses, steps = unrolled.accesses, unrolled.steps
    lengths = np.array([template.length for template in plan.templates])
    counts = lengths[plan.template]
    step = np.repeat(np.arange(len(steps)), counts)
    shift = (np.cumsum(lengths) - lengths)[plan.template] - (np.cumsum(counts) - counts)
    table = np.concatenate([part for template in plan.templates for part in template.parts], dtype=OPERATION)
    rows = table.take(shift[step] + np.arange(len(step)))

    operand_starts = starts[accesses.buffer] + accesses.view_offset + np.where(single, accesses.skip, 0)
    base = rows["base"]
    values = np.where(base >= 0, operand_starts[steps.first_access[step, None] + np.maximum(base, 0)], 0)
    values += np.where(base == SCRATCH, scratch[steps.core[step], None], 0) + rows["distance"]
    reach = np.maximum(np.abs(values).max(axis=1, initial=0), rows["count"])
    for row in np.flatnonzero(reach > MAX_ADDRESS)[:1]:
        cause = f"needs an address or a length of {format_bytes(reach[row])}, which is more than a register holds"
        raise PimvizError(cause, unrolled.path, int(steps.line[step[row]]))
    return _Operations(rows, step, values)


def _changes(values: np.ndarray, used: np.ndarray, cores: np.ndarray) -> np.ndarray:
    """Whether each value that is used differs from the one used before it on its core."""
    rows, changed = np.flatnonzero(used), np.zeros(len(values), bool)
    changed[rows] = (np.diff(values[rows], prepend=0) != 0) | (np.diff(cores[rows], prepend=-1) != 0)
    return changed


def _encode(unrolled: Unrolled, plan: Plan, operations: _Operations) -> tuple[np.ndarray, np.ndarray, dict[int, Any]]:
    """The instructions, the step of each, and the types that each `setbw` stands for."""
    rows, step, values = operations
    cores, ops, used = unrolled.steps.core[step], rows["op"], rows["base"] != UNUSED
    sets_widths = _changes(rows["elements"], rows["elements"] != NO_ELEMENTS, cores)
    sets_register = [_changes(values[:, k], used[:, k], cores) for k in range(len(_REGISTERS))]
    counts = 1 + sum(sets_register, sets_widths.astype(np.int64))
    at = np.cumsum(counts) - counts
    code = np.zeros(counts.sum(), INSTRUCTION)

    setbw, pairs = at[sets_widths], rows["elements"][sets_widths]
    bits = np.array([[element.bytes * 8 for element in pair] for pair in plan.elements]).reshape(-1, 2)  # type: ignore[operator]
    code["op"][setbw] = Op.SETBW
    code["ibiw"][setbw], code["obiw"][setbw] = bits[pairs].T
    at += sets_widths
    for k, register in enumerate(_REGISTERS.values()):
        sldi = at[sets_register[k]]
        code["op"][sldi], code["rd"][sldi], code["imm"][sldi] = Op.SLDI, register, values[sets_register[k], k]
        at += sets_register[k]

    code["op"][at] = ops
    for k, (name, register) in enumerate(_REGISTERS.items()):
        code[name][at[used[:, k]]] = register
    # The ISA takes the source of a `send` from `rs1`, and pimsim-nn from `rd`.
    code["rd"][at[ops == Op.SEND]] = _REGISTERS["rs1"]

    def fill(name: str, column: np.ndarray) -> None:
        has = uses_field(name)[ops]
        code[name][at[has]] = column[has]

    fill("len", rows["count"])
    fill("size", rows["count"])
    fill("core", unrolled.steps.peer[step])
    fill("group", plan.first_group[step] + rows["tile"])
    fill("mbiw", plan.weight_bits[step])
    elements = dict(zip(setbw.tolist(), (plan.elements[pair] for pair in pairs.tolist()), strict=True))
    return code, np.repeat(step, counts), elements
