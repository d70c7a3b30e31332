"""Locations, and the layer that each names: `loc("conv1")` names one, and `loc("a.py":3:9)` does not.

A location that ends a line is taken off it before the ops are read. So a line reads the same with or without
`--mlir-print-debuginfo`, and the form of `--mlir-pretty-debuginfo`, which has no tokens, needs no others.
"""

from __future__ import annotations

import re

from pimviz.core.ir.literals import unquote
from pimviz.core.ir.model import Problem, Section
from pimviz.core.ir.tokens import STRING
from pimviz.support.errors import quote

_MAX_NESTING = 12
_MAX_PRETTY_CHARS = 5000


def _brackets(depth: int) -> str:
    inner = f"|{_brackets(depth - 1)}" if depth else ""
    return rf'[(\[](?:[^()\[\]"%{{}}]++|{STRING}{inner})*+[)\]]'


_PLAIN = re.compile(rf" loc(?=\(){_brackets(_MAX_NESTING)}\s*+$")
_DEFINITION = re.compile(r"\s*(#[\w$-]+) =$")

_FILE = r'(?<![^\s,(\[])(?:(?:/|[A-Z]:\\)[^"%,:()<>\[\]]*+|[^\s"%,:()\[\]]++):\d++:\d++(?: to \d*+:\d++)?'
_SIMPLE = rf"\[unknown\]|\#loc\d*+|{_FILE}"
_FUSED = rf'(?:<.{{1,1000}}?>)?(?=\[(?:["<\[\]]|{_SIMPLE})){_brackets(_MAX_NESTING)}'
_ONE = rf"(?:{_SIMPLE}|{STRING}(?:(?=\(){_brackets(_MAX_NESTING)})?|{_FUSED})"
_PRETTY = rf" {_ONE}(?: at {_ONE})*+"
_PRETTY_AT_END = re.compile(rf"{_PRETTY}\s*+$")
_PRETTY_ARGUMENT = re.compile(rf"(?<=[\w>}})]){_PRETTY}(?=, %| = |\)[ :]|\)$)")
_PRETTY_CLOSING = re.compile(rf"\}}(?:\).* -> \(\))?{_PRETTY}\s*+$")

_METADATA = rf'<(?:[^<>"]++|{STRING}|<[^<>]*+>)*+>'
_PARTS = re.compile(rf'{_METADATA}|"onnx\.\w+"\(|{STRING}\s*:|{_FILE}|({STRING})|(\#[\w$-]++)')
"""Finds names and aliases. It passes files, a fused location's metadata, and the op's kind that onnx-mlir adds."""


class Locations:
    """The locations of one section. `ending` has the one that ended each line, and `aliases` those with a name."""

    def __init__(self) -> None:
        self.ending: dict[int, str] = {}
        self.aliases: dict[str, str] = {}
        self._layers: dict[str, str | None] = {}
        self._undefined: list[str] = []
        self._any = False

    def take_from(self, lines: list[str], start: int, stop: int) -> None:
        """Takes the locations off those rows."""
        text = "\n".join(lines[start:stop])
        has_locations = re.search(r"loc(?<!\wloc) *\(", text) is not None
        self._any = has_locations or "onnx_node_name" in text
        if has_locations:
            self._take_plain(lines, start, stop)
        elif any(map(_PRETTY_CLOSING.match, re.findall(r"\n(\}.+)", text))):
            self._take_pretty(lines, start, stop)

    def _take_plain(self, lines: list[str], start: int, stop: int) -> None:
        for row in range(start, stop):
            line = lines[row]
            if (at := line.rfind(" loc(")) > 0 and _PLAIN.match(line, at) and "//" not in line[:at]:
                self._take(lines, row, at)

    def _take_pretty(self, lines: list[str], start: int, stop: int) -> None:
        for row in range(stop - 1, start, -1):  # A call site goes on in the next line.
            if lines[row].lstrip().startswith("at "):
                lines[row - 1 : row + 1] = f"{lines[row - 1].rstrip()} {lines[row].lstrip()}", ""
        for row in range(start, stop):
            line = lines[row]
            if "%" in line and (line.lstrip().startswith("^") or line.rstrip().endswith("{")):
                lines[row] = _PRETTY_ARGUMENT.sub("", line)
            elif found := _PRETTY_AT_END.search(line, max(0, len(line) - _MAX_PRETTY_CHARS)):
                self._take(lines, row, found.start())

    def _take(self, lines: list[str], row: int, at: int) -> None:
        rest, location = lines[row][:at], lines[row][at:]
        if not rest.endswith("="):
            if not rest.isspace():
                lines[row], self.ending[row + 1] = rest, location
        elif definition := _DEFINITION.match(rest):
            lines[row], self.aliases[definition[1]] = "", location

    def layer(self, location: str, depth: int = 0) -> str | None:
        """The first name in a location: of a call site the callee's, if it has one."""
        if location not in self._layers:
            self._layers[location] = None  # An alias may be defined by itself.
            for name, alias in _PARTS.findall(location):
                if alias and alias not in self.aliases:
                    self._undefined.append(alias)
                elif alias and depth < _MAX_NESTING**2:
                    self._layers[location] = self.layer(self.aliases[alias], depth + 1)
                elif name:
                    self._layers[location] = unquote(name) or None
                if self._layers[location] is not None:
                    break
        return self._layers[location]

    def name_layers(self, section: Section) -> None:
        """Gives each op its layer: its `onnx_node_name`, or its location's, or that of the op around it.

        A module or a function holds many layers, so it has none.
        """
        told = False
        for op in section.ops if self._any or self.ending else ():
            form, parent = op.form, op.block.parent
            if op.regions and (op.name == "builtin.module" or "function_type" in op.attributes):
                continue
            location = form.location or self.ending.get(op.end_line)
            layer = op.attributes.get("onnx_node_name")
            if not (type(layer) is str and layer):
                layer = self.layer(location) if location else None
            op.layer = layer or (parent.layer if parent else None)
            if self._undefined:
                message = f"the location {quote(self._undefined[0])} is not defined, so the op's layer is not known"
                if self.aliases or not told:  # Where all are missing, once is enough.
                    section.problems.append(Problem(op.end_line, message))
                told = True
                self._undefined.clear()
