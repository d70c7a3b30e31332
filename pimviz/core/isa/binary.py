"""The binary `.pim` file: one core's instructions."""

from __future__ import annotations

import struct
from pathlib import Path

import numpy as np

from pimviz.core.isa.opcodes import FIELD_RANGES, INSTRUCTION, MAX_INSTRUCTIONS, REGISTERS, Op, out_of_range
from pimviz.core.isa.validation import NO_SOFTMAX, place
from pimviz.support.errors import PimvizError
from pimviz.support.files import open_bytes

MAGIC = b"PIMB"
VERSION = 1

_HEADER = struct.Struct("<4sII")
_RECORD = np.dtype([("op", "u1"), ("rd", "u1"), ("rs1", "u1"), ("flags", "u1"), ("slots", "<i4", 4)])
_SLOTS = {slots: [op for op in Op if op.row.form.slots == slots] for slots in (op.row.form.slots for op in Op)}
"""The fields that a record's four 32-bit slots may hold, and the ops whose records hold them."""


def read_core(path: Path, core: int, room: int = MAX_INSTRUCTIONS) -> np.ndarray:
    """The file's instructions, each op and field in range. More than `room` of them are refused."""
    records = _read_records(path, room)
    ops = np.ascontiguousarray(records["op"])
    faults = [
        (pc, NO_SOFTMAX if ops[pc] == Op.VSOFTMAX else f"the opcode {ops[pc]} is not known")
        for pc in np.flatnonzero((ops >= len(Op)) | (ops == Op.VSOFTMAX.value))[:1]
    ]
    code = np.zeros(len(records), INSTRUCTION)
    for name in ("op", "rd", "rs1"):
        code[name] = records[name]
    for name in ("rd", "rs1"):
        faults += [(pc, out_of_range(name, code[name][pc])) for pc in np.flatnonzero(code[name] >= REGISTERS)[:1]]
    for fields, group in _SLOTS.items():
        pcs = np.flatnonzero(np.isin(ops, group, kind="table"))
        for field, values in zip(fields, records["slots"][pcs].T, strict=True):
            if field == "unread_rs2":  # pimsim-nn takes anything here, so what is no register is passed over.
                code[field][pcs] = np.where((values >= 0) & (values < REGISTERS), values, 0)
            elif field is not None:
                low, high = FIELD_RANGES[field]
                bad = np.flatnonzero((values < low) | (values > high))[:1]
                faults += [(pcs[index], out_of_range(field, values[index])) for index in bad]
                code[field][pcs] = values
    if faults:
        pc, cause = min(faults)
        raise PimvizError(cause, path, offset=_HEADER.size + int(pc) * _RECORD.itemsize, place=place(core, pc))
    return code


def core_bytes(code: np.ndarray) -> bytes:
    """The file that holds these instructions. It has no room for fields that an op does not use."""
    records = np.zeros(len(code), _RECORD)
    for name in ("op", "rd", "rs1"):
        records[name] = code[name]
    for fields, group in _SLOTS.items():
        pcs = np.flatnonzero(np.isin(code["op"], group, kind="table"))
        for slot, field in enumerate(fields):
            if field is not None:
                records["slots"][pcs, slot] = code[field][pcs] | (code["rs2"][pcs] if field == "unread_rs2" else 0)
    return _HEADER.pack(MAGIC, VERSION, len(code)) + records.tobytes()


def _read_records(path: Path, room: int) -> np.ndarray:
    with open_bytes(path) as stream:
        header = stream.read(_HEADER.size)
        if not header:
            raise PimvizError("the file is empty", path)
        if not MAGIC.startswith(header[:4]):
            raise PimvizError("is not a binary core file, which starts with PIMB", path, offset=0)
        if len(header) < _HEADER.size:
            raise PimvizError(f"is cut off within its header of {_HEADER.size} bytes", path, offset=len(header))
        _, version, count = _HEADER.unpack(header)
        if version != VERSION:
            raise PimvizError(f"is of version {version}, but pimviz reads version {VERSION}", path, offset=4)
        if count > room:
            cause = f"its count of {count:,} takes the program past the limit of {MAX_INSTRUCTIONS:,} instructions"
            raise PimvizError(cause, path, offset=8)
        body = stream.read(count * _RECORD.itemsize)
    if len(body) < count * _RECORD.itemsize:
        cause = f"is cut off: its header counts {count:,} instructions, but it holds {len(body) // _RECORD.itemsize:,}"
        raise PimvizError(cause, path, offset=_HEADER.size + len(body))
    return np.frombuffer(body, _RECORD)
