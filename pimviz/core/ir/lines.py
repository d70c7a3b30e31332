"""A file's lines, each parted into the names of its values and the text around them."""

from __future__ import annotations

import itertools
import re

from pimviz.core.ir.tokens import VALUE

NAME = "\r"
"""Stands for a name in a key. Reading has turned each of the text's own into a newline."""

_split_at_names = re.compile(f"({VALUE})").split
_CHUNK_LINES = 2000


class Lines:
    """`keys` has each line of `texts` without its names, and an empty one after the last.

    A row's names are `names[starts[row] : starts[row + 1]]`.
    """

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.keys: list[str] = []
        self.names: list[str] = []
        for start in range(0, len(texts), _CHUNK_LINES):
            parts = _split_at_names("\n".join(texts[start : start + _CHUNK_LINES]))
            self.keys += NAME.join(parts[::2]).split("\n")
            self.names += parts[1::2]
        self.keys.append("")
        self.starts = [0, *itertools.accumulate(map(str.count, self.keys, itertools.repeat(NAME)))]

    def names_at(self, row: int) -> list[str]:
        return self.names[self.starts[row] : self.starts[row + 1]]
