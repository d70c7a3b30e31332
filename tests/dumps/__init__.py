"""Seeded small dumps: correct ones with their outputs, and ones with a single planted fault.

The outputs are closed-form numpy on whole values. Nothing here imports pimviz, or knows of addresses.
"""

from tests.dumps.cases import Case, correct_case, faulty_case
from tests.dumps.faults import FAULTS, SMALL_CHIP
from tests.dumps.writer import SPELLINGS

__all__ = ["FAULTS", "SMALL_CHIP", "SPELLINGS", "Case", "correct_case", "faulty_case"]
