"""The error that bad input raises, and the warning that doubtful input gives."""

from __future__ import annotations

import os
from types import UnionType

_LONGEST_QUOTE = 80


class PimvizError(Exception):
    """Bad input: the `file`, the place in it, and the `cause`.

    The place is a `line` and `column` (from 1), a byte `offset` (from 0), or a `place` in words, such as
    "core 3, instruction 12". What is not known is `None`.
    """

    def __init__(
        self,
        cause: str,
        file: str | os.PathLike[str] | None = None,
        line: int | None = None,
        *,
        column: int | None = None,
        offset: int | None = None,
        place: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = None if file is None else os.fspath(file)
        self.line = line
        self.column = column
        self.offset = offset
        self.place = place

    def __str__(self) -> str:
        position = [str(part) for part in (self.line, self.column) if part is not None]
        if self.file is not None:
            where = ":".join([self.file, *position])
        else:
            where = ", ".join(f"{k} {v}" for k, v in (("line", self.line), ("column", self.column)) if v is not None)
        byte = None if self.offset is None else f"byte {self.offset}"
        return ": ".join(part for part in (where, byte, self.place, self.cause) if part)


class PimvizWarning(UserWarning):
    """Input that was read, but is probably not what its author meant."""


def expect(given: object, kinds: type | UnionType, wanted: str, part: str = "") -> None:
    """Refuse an argument of another kind. If it has `part`, as a workspace has its trace, that is suggested."""
    if not isinstance(given, kinds):
        hint = f"; give its .{part}" if hasattr(type(given), part) or part in getattr(given, "__dict__", ()) else ""
        raise PimvizError(f"expected {wanted}, not {'None' if given is None else 'a ' + type(given).__name__}{hint}")


def quote(text: object) -> str:
    """Users' text, fit for a message: quoted, on one line, and short."""
    text = str(text)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…")
