"""The operands of the table of instructions, as arrays."""

import numpy as np

from pimviz.core.isa.opcodes import by_op
from pimviz.core.isa.rows import UNUSED, A, B, D

__all__ = ["COUNT", "HAS_OPERAND", "IS_GLOBAL", "OFFSET", "OPERANDS", "WIDTH", "A", "B", "D"]

COUNT, WIDTH, OFFSET = range(3)
OPERANDS = by_op(lambda row: [(each.elements, each.width, each.offset) for each in row.operands]).astype(np.int8)
"""By op, operand and column."""
HAS_OPERAND = OPERANDS[:, :, COUNT] != UNUSED
"""By op and operand."""
IS_GLOBAL = by_op(lambda row: [each.is_global for each in row.operands])
"""By op and operand: whether it lies in global memory."""
