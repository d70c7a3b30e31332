"""A generator under a setting: which gates it gets through, and whether the generator's own asserts allow it."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pimviz.analysis.generators.conditions import Evaluator, Number, nodes
from pimviz.analysis.generators.layout import Gate, Layout, lay_out
from pimviz.analysis.generators.parameters import Parameter, checked_setting, find_parameters, settings_to_try
from pimviz.analysis.generators.syntax import Condition, parse_source
from pimviz.analysis.generators.tokens import Source
from pimviz.support import files
from pimviz.support.errors import PimvizError

MAX_SETTINGS = 1024
"""Past this many combinations of values, `variants` changes one parameter at a time."""

_MAX_TESTS = 1_500_000  # Over all settings, so that a generator of very many branches gets fewer of them.

Setting = dict[str, Number]


@contextmanager
def _in_file(path: files.StrPath) -> Iterator[None]:
    try:
        yield
    except PimvizError as error:
        error.file = os.fspath(path)
        raise


@dataclass(frozen=True)
class Parts:
    """What a generator is made of. `lines` are those of its functions, and `accepted` the names that take a value."""

    source: Source
    layout: Layout
    lines: list[int]
    parameters: dict[str, Parameter]
    accepted: set[str]

    @cached_property
    def gate_numbers(self) -> dict[Gate | None, int]:
        return {gate: number for number, gate in enumerate([None, *self.layout.gates])}

    @cached_property
    def _most_settings(self) -> int:
        work = sum(len(node.operands) for node in nodes([gate.expression for gate in self.layout.gates]))
        size = len(self.layout.gates) + work // 4 + len(self.layout.pieces) // 20 + 1
        return max(2, min(MAX_SETTINGS, _MAX_TESTS // size))

    def settings(self) -> tuple[list[Setting], bool]:
        """Those worth trying, and whether they are all the combinations."""
        return settings_to_try(self.parameters.values(), self._most_settings)

    def openings(self, settings: list[Setting], strict: bool) -> tuple[np.ndarray, list[str | None]]:
        """Whether each setting (a column) gets through each gate (a row), and each setting's error unless `strict`."""
        is_open = np.zeros((len(self.layout.gates) + 1, len(settings)), bool)
        errors: list[str | None] = [None] * len(settings)
        for column, setting in enumerate(settings):
            try:
                is_open[:, column] = [stop is None for stop in self.stops(setting).values()]
            except PimvizError as error:
                if strict:
                    raise
                errors[column] = error_text(error)
        return is_open, errors

    def stops(self, params: Mapping[str, object]) -> dict[Gate | None, Gate | None]:
        """For each gate, the first test on the way through it that fails. Tests that are not reached are not made."""
        stops: dict[Gate | None, Gate | None] = {None: None}
        with _in_file(self.source.path):
            evaluate = Evaluator(checked_setting(params, self.parameters, self.accepted))
            for gate in self.layout.gates:
                stops[gate] = stops[gate.outer] or (None if evaluate(gate.expression) else gate)
        return stops

    def broken_assert(self, setting: Setting) -> Condition | None:
        """The first assert that the setting reaches and fails. What depends on other names is not held against it."""
        stops, evaluate = self.stops(setting), Evaluator(checked_setting(setting, self.parameters, self.accepted))
        for gate, condition in self.layout.asserts:
            for demand in condition.expression.operands if condition.expression and not stops[gate] else ():
                with suppress(PimvizError):
                    if not evaluate(demand):
                        return condition
        return None

    @cached_property
    def first_setting(self) -> Setting:
        """The one to show first: the fewest switches and the greatest numbers that the asserts allow, and that work."""
        demands = [condition.expression for _, condition in self.layout.asserts if condition.expression]
        asserted = find_parameters(demands)
        used = [one for one in self.parameters.values() if one.used]
        # An assert may allow only values that no branch compares with, as `rows == 8` does.
        wider = [
            Parameter(one.name, one.kind, tuple(sorted({*one.values, *asserted.get(one.name, one).values})))
            if one.kind == "number"
            else one
            for one in used
        ]

        def preference(setting: Setting) -> tuple[int, list[Number]]:
            switches = sum(setting[one.name] for one in used if one.kind == "switch")
            return int(switches), [-setting[one.name] for one in used if one.kind == "number"]

        usual = {one.name: one.values[-1 if one.kind == "number" else 0] for one in used}
        tried = (sorted(settings_to_try(some, self._most_settings)[0], key=preference) for some in (used, wider))
        for setting in itertools.chain([self._mended(usual, wider)], *tried):
            with suppress(PimvizError):
                if self.broken_assert(setting) is None:
                    return setting
        return usual

    def _mended(self, setting: Setting, parameters: list[Parameter]) -> Setting:
        """The setting with each value changed as far as the demands on that parameter alone need."""
        demands = [
            each for gate, one in self.layout.asserts if not gate and one.expression for each in one.expression.operands
        ]
        names = {demand: {node.value for node in nodes([demand]) if node.kind == "name"} for demand in demands}
        mended = dict(setting)
        for one in parameters:
            own = [demand for demand in demands if names[demand] == {one.name}]
            for value in [setting[one.name], *reversed(self.parameters[one.name].values), *reversed(one.values)]:
                with suppress(PimvizError):
                    if all(map(Evaluator({one.name: value}), own)):
                        mended[one.name] = value
                        break
        return mended


def error_text(error: PimvizError) -> str:
    return error.cause if error.line is None else f"line {error.line}: {error.cause}"


def read_parts(text: str, path: files.StrPath) -> Parts:
    source = Source(text, os.fspath(path))
    with _in_file(path):
        syntax = parse_source(source)
        if not syntax.functions:
            raise PimvizError("holds no generator: no line starts with 'void Generator::generate'")
        layout = lay_out(source, syntax)
    lines = [n for one in syntax.functions for n in range(source.line_at(one.start), source.line_at(one.end) + 1)]
    tests = [gate.expression for gate in layout.gates]
    accepted = {name for condition in syntax.conditions for name in condition.names}
    accepted.update(node.value for node in nodes(tests) if node.kind == "constant")
    return Parts(source, layout, lines, find_parameters(tests), accepted)


def setting_text(setting: Mapping[str, object]) -> str:
    """A setting as on the command line, without the dashes."""
    return " ".join(
        name if value is True else f"{name}={value}" for name, value in setting.items() if value is not False
    )
