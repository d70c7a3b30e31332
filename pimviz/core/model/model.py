"""A network's layers, whichever file names them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pimviz.core.isa import Program, detect, has_layers, layers_of
from pimviz.core.isa.layers import LayerFacts
from pimviz.core.model.compiled import Compiled, attached_to
from pimviz.core.model.files import Files, find_files
from pimviz.core.model.nodes import INPUT, Node
from pimviz.core.trace import Trace, event_layers, saved_layers
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import plural

_LISTED = 6


class Layer(NamedTuple):
    """`providers` are the layers that it reads. `operations` are its multiplications and additions, for one input."""

    name: str
    op: str | None = None
    providers: tuple[str, ...] = ()
    operations: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A network's `layers`, by name and in order. `path` is its ONNX file, if that is at hand."""

    _layers: tuple[Layer, ...]
    path: Path | None = None
    _compiled: Compiled | None = None

    @property
    def layers(self) -> list[str]:
        return [layer.name for layer in self._layers]

    def __repr__(self) -> str:
        names = ", ".join(self.layers[:_LISTED]) + ", …" * (len(self._layers) > _LISTED)
        return (
            f"<Model{'' if self.path is None else ' ' + self.path.name}: {plural(len(self._layers), 'layer')}: {names}>"
        )


def model_of_compile(compiled: Compiled) -> Model | None:
    """Raises `PimvizError` if the files do not go together."""
    compiled.check()
    if compiled.nodes is None:
        return None
    return Model(_layers(compiled.network()), compiled.files.onnx if compiled.has_onnx else None, compiled)


def model_of_run(source: Program | Trace | None) -> Model | None:
    """Of a program or a trace that carries its layers."""
    program = source.program if isinstance(source, Trace) else source
    is_live = program is not None and has_layers(program) and not (isinstance(source, Trace) and source.path)
    if is_live and (compiled := compiled_of(program)) is not None:
        return model_of_compile(compiled)
    if isinstance(source, Trace) and (saved := saved_layers(source)[:-1]):
        return Model(_layers(saved))
    layers = event_layers(source) if isinstance(source, Trace) else source and layers_of(source)
    return Model(tuple(map(Layer, layers.names))) if layers and layers.names else None


def layers_of_nodes(nodes: tuple[Node, ...]) -> tuple[Layer, ...]:
    return tuple(
        Layer(
            node.name,
            node.op,
            tuple(nodes[index].name for index in node.providers if nodes[index].operation != INPUT),
            node.operations,
        )
        for node in nodes
        if node.operation != INPUT
    )


def _layers(facts: Iterable[LayerFacts]) -> tuple[Layer, ...]:
    return tuple(Layer(layer.name, layer.op, layer.providers, layer.operations) for layer in facts)


def layers_of_model(model: Model) -> tuple[Layer, ...]:
    return model._layers


def compiled_of(source: Any, model: StrPath | None = None) -> Compiled | None:
    """The compile that a path, a workspace, a model or a program is of; `None` if PIMCOMP-NN did not write it.

    `model` is an ONNX file to take the place of its own.
    """
    compiled: Compiled | None
    if isinstance(source, str | os.PathLike):
        compiled = Compiled(files) if (files := files_at(Path(source))) else None
    elif isinstance(source, Model):
        compiled = source._compiled
    elif isinstance(source, Program):
        compiled = attached_to(source)
        if compiled is None and source.path and (files := files_at(source.path)) and files.program == source.path:
            compiled = Compiled(files, source)
    elif hasattr(type(source), "model"):  # A workspace, which lies above this package.
        try:
            return compiled_of(source.model or (None if source.dumps else source.path), model)
        except PimvizError:
            if model is None:
                raise
            return compiled_of(source.path, model)  # Its own ONNX file may be the wrong one.
    else:
        compiled = None
    if compiled is None or model is None:
        return compiled
    files = compiled.files
    return compiled.reopened(files.with_onnx(Path(model)), [*filter(None, (files.program, files.notes, files.mapping))])


def files_at(path: Path) -> Files | None:
    """The compile in this folder, or the one that this file belongs to."""
    if path.name in (*detect.PROGRAM_NAMES, *detect.NOTES_NAMES, *detect.MAPPING_NAMES) and detect.is_file(path):
        return find_files(path.parent)
    return find_files(path) if detect.is_folder(path) else None
