"""The Python that gives a result again, for results that were handed to the explorer in place of a path."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

import pimviz
from pimviz.analysis.generators import Generator
from pimviz.analysis.scheduling import TaskGraph
from pimviz.core.ir import Dump, sections_of, whole_file
from pimviz.core.isa import Chip, Program, default_chip
from pimviz.core.lowering import LoweredProgram
from pimviz.core.trace import Trace
from pimviz.explorer.expression import Expression, given
from pimviz.support.errors import PimvizError
from pimviz.workspace.workspace import given_parts, inputs_of


def origin(result: Any, program: Program | None = None) -> Expression[Any]:
    """`result` as an expression. A chip that pimviz assumed needs the `program` that it was assumed for."""
    return given(result, f"object {id(result)}", functools.cache(lambda: _spelled(result, program)))


def _spelled(result: Any, program: Program | None = None) -> str:
    path = getattr(result, "path", None)
    place = repr(str(path))
    match result:
        case None:
            return "None"
        case Chip():
            return _chip(result, program)
        case Trace() if path is None and result.program is not None:
            return f"pimviz.simulate({_spelled(result.program)}, {_spelled(result.chip, result.program)})"
        case TaskGraph():
            return _task_graph(result)
        case _ if path is None:
            pass
        case Trace():
            return f"pimviz.read_trace({place})"
        case LoweredProgram():
            with contextlib.suppress(PimvizError):
                if pimviz.lower(path).digest == result.digest:
                    return f"pimviz.lower({place})"
        case Program():
            return f"pimviz.load({place}).program"
        case Dump():
            is_whole = whole_file(result) is result
            return f"pimviz.read_ir({place})" + ("" if is_whole else f".section({sections_of(result)[0].index})")
        case Generator():
            return f"pimviz.read_generator({place})"
        case pimviz.Workspace():
            chip, onnx = given_parts(result).get("chip"), inputs_of(result).named_onnx
            more = [f"chip={_chip(chip, result.program)}" if chip else "", f"model={str(onnx)!r}" if onnx else ""]
            return f"pimviz.load({', '.join(filter(None, [place, *more]))})"
    return f"YOUR_{type(result).__name__.upper()}"  # No file holds it, so running the copy names what it lacks.


def _task_graph(graph: TaskGraph) -> str:
    """The call that reads it; or, for one that was edited or made in memory, its columns."""
    with contextlib.suppress(PimvizError):
        reader = pimviz.read_graph if graph.dump is None else pimviz.task_graph
        if graph.path and (read := reader(graph.path)).tasks.equals(graph.tasks) and read.edges.equals(graph.edges):
            return f"pimviz.{reader.__name__}({str(graph.path)!r})"
    frames = (graph.tasks.drop(columns="layer", errors="ignore"), graph.edges)
    tasks, edges = (frame.astype(object).where(frame.notna(), None).to_dict("list") for frame in frames)
    return f"pimviz.TaskGraph({tasks!r}, {edges!r}{', estimated=True' * graph.estimated})"


def _chip(chip: Chip, program: Program | None) -> str:
    bases: list[tuple[Chip, str]] = []
    if chip.assumed and program is not None:
        bases.append((default_chip(program), f"pimviz.simulate({_spelled(program)}).chip"))
    if chip.path is not None:
        with contextlib.suppress(PimvizError):
            bases.append((pimviz.read_chip(chip.path), f"pimviz.read_chip({str(chip.path)!r})"))
    for base, text in bases:
        changes = {key: value for key, value in chip.values.items() if value != base.values[key]}
        with contextlib.suppress(PimvizError):
            if base.replace(changes) == chip:
                return f"{text}.replace({changes!r})" if changes else text
    return f"pimviz.Chip.from_dict({chip.to_dict()!r})"
