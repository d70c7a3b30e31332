"""The instruction set: each op's code, unit and fields, and the record that holds one instruction."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

REGISTERS = 32
EVENT_COUNTERS = 32
MAX_CORES = 4096
"""The most cores that a program may have."""
MAX_GROUPS = 32_767
"""The most array groups that a core may have."""
MAX_GROUPS_IN_ALL = 4_194_304
"""The most array groups that a program may have."""
MAX_INSTRUCTIONS = 25_000_000
"""The most instructions that a program may have."""


class Op(IntEnum):
    """An op, by its code in the binary format."""

    NOP = 0
    SLDI = 1
    SLD = 2
    SADD = 3
    SSUB = 4
    SMUL = 5
    SADDI = 6
    SMULI = 7
    SETBW = 8
    MVMUL = 9
    VVADD = 10
    VVSUB = 11
    VVMUL = 12
    VVDMUL = 13
    VVMAX = 14
    VVSLL = 15
    VVSRA = 16
    VAVG = 17
    VRELU = 18
    VTANH = 19
    VSIGM = 20
    VSOFTMAX = 21  # The binary format keeps this code, but the ISA has no such op, and no program may hold it.
    VMV = 22
    VRSU = 23
    VRSL = 24
    LD = 25
    ST = 26
    LLDI = 27
    LMV = 28
    SEND = 29
    RECV = 30
    WAIT = 31
    SYNC = 32


class Unit(IntEnum):
    """The part of a core that runs an op."""

    SCALAR = 0
    MATRIX = 1
    VECTOR = 2
    TRANSFER = 3


OP_NAMES = tuple(op.name.lower() for op in Op)
UNIT_NAMES = tuple(unit.name.lower() for unit in Unit)
UNIT_OF = np.searchsorted([Op.MVMUL, Op.VVADD, Op.LD], np.arange(len(Op)), side="right").astype(np.uint8)
"""Each op's unit, by its code."""

INSTRUCTION = np.dtype(
    [
        ("op", "u1"),
        ("rd", "u1"),
        ("rs1", "u1"),
        ("rs2", "u1"),
        ("offset_select", "u1"),
        ("relu", "u1"),
        ("event_register", "u1"),
        # A binary file may hold `rs2` of `sadd`, `ssub` and `smul`, which pimsim-nn does not read: it uses r0.
        # Timing follows `rs2`, which is then 0. Meaning follows `rs2 | unread_rs2`.
        ("unread_rs2", "u1"),
        ("imm", "i4"),
        ("offset_value", "i4"),
        ("len", "i4"),
        ("size", "i4"),
        ("wait_value", "i4"),
        ("core", "i2"),
        ("group", "i2"),
        ("mbiw", "u1"),
        ("ibiw", "u1"),
        ("obiw", "u1"),
    ],
    align=True,
)
"""One instruction. A field that the file does not give is 0."""

_OFFSET = "offset_select offset_value"
_FIELDS = {
    "nop": "",
    "sldi": "rd imm",
    "sld": "rd rs1 offset_value",
    "sadd ssub smul": "rd rs1 rs2",
    "saddi smuli": "rd rs1 imm",
    "setbw": "ibiw obiw",
    "mvmul": "rd rs1 group mbiw relu",
    "vvadd vvsub vvmul vvdmul vvmax vvsll vvsra vavg vmv vrsu vrsl": f"rd rs1 rs2 len {_OFFSET}",
    "vrelu vtanh vsigm vsoftmax lmv": f"rd rs1 len {_OFFSET}",
    "ld st": f"rd rs1 size {_OFFSET}",
    "lldi": f"rd imm len {_OFFSET}",
    "send": f"rd rs1 core size {_OFFSET}",
    "recv": f"rd core size {_OFFSET}",
    "wait": "event_register wait_value",
    "sync": "core event_register",
}
FIELDS_OF = {Op[name.upper()]: tuple(fields.split()) for names, fields in _FIELDS.items() for name in names.split()}
"""The fields that each op uses."""

_INT32 = (-(2**31), 2**31 - 1)
_COUNT = (0, 2**31 - 1)
FIELD_RANGES = {
    "rd": (0, REGISTERS - 1),
    "rs1": (0, REGISTERS - 1),
    "rs2": (0, REGISTERS - 1),
    "imm": _INT32,
    "len": _COUNT,
    "size": _COUNT,
    "offset_select": (0, 255),
    "offset_value": _INT32,
    "core": (0, MAX_CORES - 1),
    "group": (0, MAX_GROUPS - 1),
    "mbiw": (0, 255),
    "relu": (0, 255),
    "ibiw": (0, 255),
    "obiw": (0, 255),
    "event_register": (0, EVENT_COUNTERS - 1),
    "wait_value": _COUNT,
}
"""Every field of an instruction in a file, with its least and its greatest value."""


def uses_field(field: str) -> np.ndarray:
    """For each op, by its code, whether it uses the field."""
    return np.array([field in FIELDS_OF[op] for op in Op])


def send_register(code: np.ndarray) -> np.ndarray:
    """The register that holds each `send`'s source: the ISA puts it in `rs1`, and PIMCOMP-NN in `rd`."""
    return np.where(code["rd"] != 0, code["rd"], code["rs1"])


def out_of_range(field: str, value: object) -> str:
    """Why a field cannot have this value."""
    low, high = FIELD_RANGES[field]
    if field in ("rd", "rs1", "rs2"):
        return f"`{field}` names register {value}, which does not exist; a core has r0 to r{high}"
    if field == "event_register":
        return f"`{field}` names event counter {value}, which does not exist; a core has 0 to {high}"
    if field in ("core", "group"):
        return f"`{field}` names {field} {value}, which does not exist"
    return f"`{field}` is {value}, but must be from {low:,} to {high:,}"
