"""A generator's parameters: which they are, the values worth trying, and checking those that a user gives."""

from __future__ import annotations

import difflib
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pimviz.analysis.generators.conditions import COMPARISONS, Evaluator, Expression, Number, nodes
from pimviz.analysis.generators.scopes import SCRIPT_NAMES, SCRIPT_SWITCHES
from pimviz.support.errors import PimvizError, quote

_SCANNED = range(65)
_MAX_NODES = 200  # of a comparison whose turns are looked for
_MAX_NAMES = 4
_LARGEST = 1 << 64


@dataclass(frozen=True)
class Parameter:
    """A name that conditions use. `kind` is "switch" or "number"; `values` are those worth trying, in order."""

    name: str
    kind: str
    values: tuple[Number, ...]
    used: bool = True
    """False for a flag of dump-jit-output that no condition of this generator depends on."""


def find_parameters(tests: Sequence[Expression]) -> dict[str, Parameter]:
    """The script's four names, then the others in the order of their first use."""
    types: dict[str, str | None] = {}
    numeric, edges = {"max_mr"}, dict[str, set[Number]]()
    for node in nodes(tests):
        if node.kind == "name":
            types[node.value] = types.get(node.value) or node.type
        elif node.kind not in ("!", "&&", "||", "constant"):
            numeric.update(inner.value for inner in map(_unwrapped, node.operands) if inner.kind == "name")
        if node.kind in COMPARISONS:
            for name, values in _edges(node):
                edges.setdefault(name, set()).update(values)
    parameters = {}
    for name in dict.fromkeys([*SCRIPT_NAMES, *types]):
        if name != "max_mr" and (name in SCRIPT_SWITCHES or types[name] == "bool" or name not in numeric):
            parameters[name] = Parameter(name, "switch", (False, True), name in types)
        else:
            lowest = 0 if name == "max_mr" or types[name] == "unsigned" else -math.inf
            values = sorted(value for value in edges.get(name, ()) if value >= lowest)
            parameters[name] = Parameter(name, "number", tuple(values or (0, 1, 2)), name in types)
    return parameters


def _unwrapped(node: Expression) -> Expression:
    while node.kind == "constant" and node.type != "bool":
        node = node.operands[0]
    return node


def _edges(comparison: Expression) -> Iterable[tuple[str, Iterable[Number]]]:
    """For each name in a comparison, the values around which its outcome turns."""
    if comparison.size > _MAX_NODES:
        return
    names = {node.value: node for node in nodes([comparison]) if node.kind == "name"}
    for name, node in names.items():
        others: dict[str, Number] = dict.fromkeys(names, 1)
        with suppress(PimvizError):
            for side, other in itertools.permutations(map(_unwrapped, comparison.operands)):
                if side.kind == "name" and side.value == name:
                    yield name, _neighbours(Evaluator(others)(other), node.type == "float")
                    break
            else:
                yield name, _turns(comparison, name, others) if len(names) <= _MAX_NAMES else ()


def _neighbours(value: Number, real: bool) -> Iterable[Number]:
    if not abs(value) < _LARGEST:
        return ()
    if real:
        return (value - 1.0, float(value), value + 1.0)
    return range(math.ceil(value) - 1, math.floor(value) + 2)


def _turns(comparison: Expression, name: str, others: Mapping[str, Number]) -> Iterable[Number]:
    """Where the name is not compared directly, as in `rows / 2 == 1`: the first two turns among small values."""
    outcomes = {}
    for value in _SCANNED:
        with suppress(PimvizError):
            outcomes[value] = Evaluator({**others, name: value})(comparison)
    turns = [pair for pair in itertools.pairwise(outcomes) if outcomes[pair[0]] != outcomes[pair[1]]]
    return itertools.chain(*turns[:2])


def checked_setting(
    given: Mapping[str, object], parameters: Mapping[str, Parameter], accepted: Iterable[str]
) -> dict[str, Number]:
    """The given values as plain numbers, with each switch that is not given false."""
    setting: dict[str, Number] = {name: False for name, one in parameters.items() if one.kind == "switch"}
    for name, value in given.items():
        if name not in parameters and name not in accepted:
            close = difflib.get_close_matches(name, parameters, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the parameters are {', '.join(parameters)}"
            raise PimvizError(f"no condition uses {quote(name)}; {hint}")
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, int | float) or (isinstance(value, int) and abs(value) > _LARGEST):
            raise PimvizError(f"{name} takes true, false or a number of at most 64 bits")
        if name == "max_mr" and (isinstance(value, bool) or value % 1):
            raise PimvizError(f"max_mr takes an integer, not {value}")
        setting[name] = bool(value) if name in SCRIPT_SWITCHES else value
    return setting


def settings_to_try(parameters: Iterable[Parameter], limit: int) -> tuple[list[dict[str, Number]], bool]:
    """Every combination of the values worth trying, and True; or, past `limit`, a selection of them, and False.

    The selection changes one parameter at a time: from all at their greatest value, and from all at their least.
    """
    values = {one.name: one.values for one in parameters if one.used}
    if math.prod(map(len, values.values())) <= limit:
        return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())], True
    bases = [{name: options[end] for name, options in values.items()} for end in (-1, 0)]
    changed = ({**base, name: one} for base in bases for name in values for one in values[name] if one != base[name])
    return [*bases, *itertools.islice(changed, limit - len(bases))], False
