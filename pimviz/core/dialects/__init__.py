"""What each op means, in one table: what it reads, writes, aliases and computes."""

from pimviz.core.dialects.registry import register_op, register_ops_file, reset_ops, table
from pimviz.core.dialects.rows import Kind, OpRow
from pimviz.core.ir import read_ir  # The public one comes from here, so that the table has told it which ops are cores.

__all__ = ["Kind", "OpRow", "read_ir", "register_op", "register_ops_file", "reset_ops", "table"]
