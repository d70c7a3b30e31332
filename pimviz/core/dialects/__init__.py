"""What each op means, in one table: what it reads, writes, aliases and computes."""

from pimviz.core.dialects.registry import register_op, register_ops_file, reset_ops, table
from pimviz.core.dialects.rows import Kind, OpRow

__all__ = ["Kind", "OpRow", "register_op", "register_ops_file", "reset_ops", "table"]
