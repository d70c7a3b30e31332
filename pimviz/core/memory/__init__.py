"""What a dump does to memory: strided views, static values, unrolling, accesses, lifetimes and placement."""

from pimviz.core.memory.frames import accesses, buffers, live_bytes, peak_memory, views
from pimviz.core.memory.layouts import Layout, row_major_strides
from pimviz.core.memory.model import HOST, NONE, Place
from pimviz.core.memory.numbers import MISSING, Unknown
from pimviz.core.memory.records import Declaration, Gap, Operand, Site, View
from pimviz.core.memory.unrolled import Unrolled, unroll, unroll_sections

__all__ = [
    "HOST", "MISSING", "NONE", "Declaration", "Gap", "Layout", "Operand", "Place", "Site", "Unknown", "Unrolled",
    "View", "accesses", "buffers", "live_bytes", "peak_memory", "row_major_strides", "unroll", "unroll_sections",
    "views",
]  # fmt: skip
