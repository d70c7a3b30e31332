"""The record that holds one note, and the words of the notes as tables for the scanner."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

Operation = IntEnum(
    "Operation", "MVMUL VVADD VVSUB VVMUL VVMAX VRELU VTANH VSIGM VRSU VRSL LMV LLDI LD ST SEND RECV VER", start=0
)
"""A note's `operation`. All but `VER` are named as the program's ops are."""

Stage = IntEnum("Stage", "OTHER BIAS INPUT OUTPUT POST VER MAIN", start=0)

# Each field of the record, and the keys that give it.
KEYS = {
    "operation": "operation",
    "stage": "stage",
    "node": "node_index",
    "group": "source",
    "destination": "destination_address",
    "destination_offset": "destination_offset",
    "source": "source_address source_1_address",
    "source_offset": "source_offset source_1_offset",
    "source2": "source_2_address",
    "source2_offset": "source_2_offset",
    "length": "element_num input_element_num",
    "output_length": "output_element_num",
    "pixel": "input_cycle_index",
    "message": "comm_index",
    "peer": "to_core from_core",
    "imm": "imm_value",
}
FIELDS = list(KEYS)
NOTE = np.dtype([(name, "f4" if name == "imm" else "i4") for name in FIELDS])
"""One note. A field that it lacks is 0, or for `node` -1. A field that is not used may hold noise."""
OPERATION, STAGE, NODE, IMM = map(FIELDS.index, ("operation", "stage", "node", "imm"))

_WRITES, _READS = "node length destination destination_offset", "source source_offset"
_NEEDS = {
    "MVMUL": f"{_WRITES} {_READS} group output_length",
    "VVADD VVSUB VVMUL VVMAX": f"{_WRITES} {_READS} source2 source2_offset",
    "VRELU VTANH VSIGM LMV ST": f"{_WRITES} {_READS}",
    "VRSU VRSL": f"{_WRITES} {_READS} imm",
    "LD": f"{_WRITES} {_READS} stage",
    "LLDI": f"{_WRITES} imm",
    "SEND": "length source message peer",
    "RECV": "length destination message peer",
    "VER": f"node length pixel {_READS}",
}
_NEEDS_OF = {name: fields.split() for names, fields in _NEEDS.items() for name in names.split()}
NEEDS = [_NEEDS_OF[operation.name] for operation in Operation]
NEEDED = np.array([sum(1 << FIELDS.index(field) for field in fields) for fields in NEEDS])
"""For each operation, the fields that its notes must have; and the same as bits."""

FIELD_OF = {key: field for field, keys in KEYS.items() for key in keys.split()}
OPERATION_OF = {op.name: op.value for op in Operation} | {"VSUB": Operation.VVSUB, "VSIGMOID": Operation.VSIGM}
STAGE_OF = {stage.name: stage.value for stage in Stage} | {f"MAIN-{part}": Stage.MAIN for part in "ABC"}

UNKNOWN = -1
LONGEST_WORD = 24
MASKS = (np.tri(LONGEST_WORD + 1, LONGEST_WORD, -1, np.uint8) * 255).view(np.uint64)
"""For each length, three integers that keep so many bytes."""

_KNOWN = sorted({*FIELD_OF, *OPERATION_OF, *STAGE_OF})
_AS_INTEGERS = np.array(_KNOWN, f"S{LONGEST_WORD}").view(np.uint64).reshape(-1, 3)
STRANGER, SHIFT = 512, np.uint64(64 - 9)


def _slots(multiplier: np.uint64) -> np.ndarray:
    return _AS_INTEGERS.sum(axis=1) * multiplier >> SHIFT


_TRIED = np.arange(1, 1000, 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
MULTIPLIER = next(tried for tried in _TRIED if len(set(_slots(tried))) == len(_KNOWN))
"""One that gives each known word a slot of its own, below `STRANGER`."""
WORDS = np.zeros((STRANGER, 3), np.uint64)
WORDS[_slots(MULTIPLIER)] = _AS_INTEGERS


def _by_slot(meanings: dict[str, int], otherwise: int) -> np.ndarray:
    table = np.full(STRANGER + 1, otherwise, np.int64)
    table[_slots(MULTIPLIER)] = [meanings.get(word, otherwise) for word in _KNOWN]
    return table


FIELD_AT = _by_slot({key: FIELDS.index(field) for key, field in FIELD_OF.items()}, UNKNOWN)
OPERATION_AT, STAGE_AT = _by_slot(OPERATION_OF, UNKNOWN), _by_slot(STAGE_OF, Stage.OTHER)
