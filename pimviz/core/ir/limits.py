"""What the reader refuses. Each limit is far above what compilers print."""

MAX_LINES = 4_000_000
MAX_TEXT_CHARS = 400_000_000
"""All of the text but for constants' data, which `files.MAX_BYTES` bounds."""
MAX_LINE_CHARS = 16_000_000
"""One line, again without constants' data."""
MAX_VALUES = 4_000_000
TOO_MANY_VALUES = f"has more than the limit of {MAX_VALUES:,} values"
MAX_SECTIONS = 50_000
MAX_RANK = 64
MAX_DEPTH = 100
"""Regions in regions, and brackets in brackets."""
MAX_AFFINE_OPERATORS = 150
"""In one result of an affine map."""
MAX_ALIAS_CHARS = 2_000_000
MAX_ALIAS_GROWTH = 16
"""Written out, aliases may add `MAX_ALIAS_CHARS` and this many times the file's own text."""
MAX_OP_TOKENS = 2_000_000
MAX_INLINE_OPS = 200_000
"""Ops that do not begin a line. With `MAX_LINES`, this bounds the ops of a file."""


class LimitError(Exception):
    """Input past a limit. The reader adds the place, and refuses the file."""


class DamageError(Exception):
    """Text that is not what the syntax calls for. It costs the op that it is in."""
