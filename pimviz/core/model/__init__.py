"""A network's layers and crossbars, and which instruction belongs to which, from PIMCOMP-NN's files."""

from pimviz.core.model.compiled import Compiled
from pimviz.core.model.files import Files, find_files
from pimviz.core.model.kernels.records import NOTE, Operation, Stage
from pimviz.core.model.model import Layer, Model, compiled_of
from pimviz.core.model.nodes import Node
from pimviz.core.model.notes import Notes

__all__ = [
    "NOTE",
    "Compiled",
    "Files",
    "Layer",
    "Model",
    "Node",
    "Notes",
    "Operation",
    "Stage",
    "compiled_of",
    "find_files",
]
