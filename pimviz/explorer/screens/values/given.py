"""The reference, inputs and seed of a run: those that were typed, or else those that the explorer was opened with."""

from __future__ import annotations

import os
import shlex
import warnings
from typing import Any, NamedTuple, TypeVar

from pimviz.core.execution import OutputTrace
from pimviz.core.execution.mismatch import Mismatch, comparison_of
from pimviz.core.execution.outputs import REFERENCE
from pimviz.explorer.expression import Expression, literal
from pimviz.explorer.scene import Scene, typed_path
from pimviz.support.errors import PimvizError, PimvizWarning

T = TypeVar("T")


class Given(NamedTuple):
    """`output` is the one that a single reference is for, where that is known. What is `None` has its default."""

    reference: Expression[Any] | None
    inputs: Expression[Any] | None
    seed: int | None
    output: int | None


def given_in(scene: Scene) -> Given:
    session, subject = scene.session, scene.session.subject
    reference, inputs, seed, output = session.reference, session.inputs, None, None
    if isinstance(subject, Mismatch):
        comparison = comparison_of(subject)
        inputs, seed = comparison.inputs if inputs is None else inputs, comparison.seed or None
        if isinstance(subject, OutputTrace) and reference is None and comparison.sides[0] == REFERENCE:
            reference, output = subject.expected_values, subject.output
    if typed := _paths(scene.get("reference")):
        reference, output = typed[0] if len(typed) == 1 else typed, None
    return Given(_spelled(scene, reference), _spelled(scene, _paths(scene.get("inputs")) or inputs), seed, output)


def quietly(scene: Scene, expression: Expression[T]) -> T:
    """Its value. The screen says what the call would warn of."""
    with warnings.catch_warnings(action="ignore", category=PimvizWarning):
        return scene.value(expression)


def _spelled(scene: Scene, arrays: Any) -> Expression[Any] | None:
    if isinstance(arrays, str | os.PathLike):
        return scene.session.file(os.fspath(arrays))
    if isinstance(arrays, list | tuple) and all(isinstance(each, str | os.PathLike) for each in arrays):
        return literal([_spelled(scene, each) for each in arrays])
    return None if arrays is None else scene.session.origin(arrays)


def _paths(text: object) -> list[str]:
    if not isinstance(text, str):
        return []
    try:
        is_one = os.path.isfile(typed_path(text))  # noqa: PTH113  (Path.is_file raises for a name that is too long)
        return [typed_path(word) for word in ([text] if is_one else shlex.split(text))]
    except ValueError as error:
        raise PimvizError(f"those are not paths with spaces between them ({error})") from error
