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
STRAYED, ROOT = 0, 1
"""The trie's state once the text can be no known word, and its first state."""

_PREFIXES = sorted({word[:end] for word in (*FIELD_OF, *OPERATION_OF, *STAGE_OF) for end in range(len(word) + 1)})
_STATES = {prefix: state for state, prefix in enumerate(_PREFIXES, ROOT)}
FOLLOWING = np.full((len(_STATES) + 1, 256), STRAYED, np.uint16)
"""The next state, by state and byte."""
for _prefix in _PREFIXES[1:]:
    FOLLOWING[_STATES[_prefix[:-1]], ord(_prefix[-1])] = _STATES[_prefix]


def _by_state(meanings: dict[str, int], otherwise: int) -> np.ndarray:
    return np.array([otherwise, *(meanings.get(prefix, otherwise) for prefix in _PREFIXES)], np.int32)


FIELD_AT = _by_state({key: FIELDS.index(field) for key, field in FIELD_OF.items()}, UNKNOWN)
OPERATION_AT = _by_state(OPERATION_OF, UNKNOWN)
STAGE_AT = _by_state(STAGE_OF, Stage.OTHER)
