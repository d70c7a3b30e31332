"""Generators: what does this emit for these parameters?

The page gets every line that can be printed with the gate that guards it, and which gates each setting gets through.
"""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from pimviz.analysis.generators import Generator
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.session import Session, Stage
from pimviz.support.errors import PimvizError


def _generator(session: Session) -> Generator:
    if session.workspace.generator is None:
        raise PimvizError("there is no generator")
    return session.workspace.generator


@query("generators")
def model(session: Session) -> dict[str, Any]:
    generator = _generator(session)
    numbers, pieces = generator._gate_numbers(), generator._layout.pieces
    settings, complete = generator._settings()
    is_open, errors = generator._openings(settings, strict=False)
    return {
        "file": generator.path.name,
        "parameters": [asdict(one) for one in generator.parameters.values() if one.used],
        "source": [(line, generator._source.lines[line - 1]) for line in generator._kept],
        "pieces": [(piece.line, piece.text, numbers[piece.gate], piece.calls) for piece in pieces],
        "gates": [gate and (numbers[gate.outer], gate.text, gate.line) for gate in numbers],
        "settings": settings,
        "complete": complete,
        "open": np.ascontiguousarray(is_open.T),
        "errors": errors,
        "undecided": generator.undecided,
    }


@query("generators.setting")
def one_setting(session: Session, values: list[tuple[str, Any]]) -> dict[str, Any]:
    """A setting that is not among those worth trying, as pairs of a name and its value."""
    is_open, errors = _generator(session)._openings([dict(values)], strict=False)
    return {"open": is_open, "error": errors[0]}


def _embedded(session: Session, stage: Stage) -> list[Call]:
    """An exported setting may hold values that were typed in."""
    given, parameters = session.selection.get("setting"), _generator(session).parameters.values()
    if not isinstance(given, dict):
        return [(model, {})]
    values = [[one.name, given.get(one.name, one.values[-(one.kind == "number")])] for one in parameters if one.used]
    plain = [[name, int(value) if isinstance(value, float) and value.is_integer() else value] for name, value in values]
    return [(model, {}), (one_setting, {"values": plain})]


SCREEN = Screen(
    "generators",
    "screens/generators/generators.js",
    lambda session, _: session.workspace.generator is not None,
    _embedded,
)
