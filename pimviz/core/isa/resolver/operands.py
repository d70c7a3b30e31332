"""What each op reads and writes, by the ISA's meaning. The ranges of the chip's hazard logic are cruder."""

import numpy as np

from pimviz.core.isa.opcodes import Op

# The operands: the one that is written, and the two that are read.
D, A, B = range(3)
# The columns of a row of `OPERANDS`.
COUNT, WIDTH, OFFSET = range(3)
# How many elements an operand has.
UNUSED, LEN, SIZE, ONE, WORD, STRIDED, MATRIX_ROWS, MATRIX_COLUMNS = range(8)
# How wide they are.
BYTE, INPUT, OUTPUT = range(3)
# When the instruction's offset is added.
NEVER, SELECTED, ALWAYS = range(3)

_NONE = (UNUSED, BYTE, NEVER)
_IN = (LEN, INPUT, SELECTED)
_OUT = (LEN, OUTPUT, SELECTED)
_TABLE = {
    "sld": (_NONE, (WORD, BYTE, ALWAYS), _NONE),
    "mvmul": ((MATRIX_COLUMNS, OUTPUT, NEVER), (MATRIX_ROWS, INPUT, NEVER), _NONE),
    "vvadd vvsub vvmax": (_IN, _IN, _IN),
    "vvmul vvsll vvsra": (_OUT, _IN, _IN),
    "vvdmul": ((ONE, OUTPUT, NEVER), _IN, _IN),
    "vavg": ((ONE, OUTPUT, NEVER), (STRIDED, INPUT, ALWAYS), _NONE),
    "vrelu": (_IN, _IN, _NONE),
    "vtanh vsigm vrsu vrsl": (_OUT, _IN, _NONE),
    "vmv": ((LEN, INPUT, NEVER), (STRIDED, INPUT, NEVER), _NONE),
    "ld st": ((SIZE, BYTE, SELECTED), (SIZE, BYTE, SELECTED), _NONE),
    "lldi": ((LEN, BYTE, ALWAYS), _NONE, _NONE),
    "lmv": ((LEN, BYTE, SELECTED), (LEN, BYTE, SELECTED), _NONE),
    "send": (_NONE, (SIZE, BYTE, ALWAYS), _NONE),
    "recv": ((SIZE, BYTE, ALWAYS), _NONE, _NONE),
}
_BY_NAME = {name: operands for names, operands in _TABLE.items() for name in names.split()}

OPERANDS = np.array([_BY_NAME.get(op.name.lower(), (_NONE,) * 3) for op in Op], np.int8)
"""By op, operand and column."""
HAS_OPERAND = OPERANDS[:, :, COUNT] != UNUSED
"""By op and operand."""
IS_GLOBAL = np.zeros_like(HAS_OPERAND)
"""By op and operand: whether it lies in global memory."""
IS_GLOBAL[[Op.SLD, Op.LD, Op.ST], [A, A, D]] = True
