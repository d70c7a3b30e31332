"""Reading VerificationInfo.json: the layers, the array groups, and a note on each instruction."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.isa.json_stream import JsonStream, Spent
from pimviz.core.model.groups import read_groups
from pimviz.core.model.kernels.records import Operation
from pimviz.core.model.nodes import Node, counts, read_nodes
from pimviz.core.model.note_lists import NoteReader, keys
from pimviz.support.errors import PimvizError
from pimviz.support.files import open_bytes
from pimviz.support.progress import progress

MAX_NOTES_BYTES = 2_000_000_000
"""The most JSON in the notes, after decompression: six times those of ResNet-18."""

_NOT_NOTES = 'is not PIMCOMP-NN\'s notes, which are a JSON object with "node_list", "AG_info" and "instruction"'


class Reshape(NamedTuple):
    """The Gemm whose rows go by (row, column, channel) of `input_shape` in the element pipeline."""

    node: int
    input_shape: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Notes:
    """`records` are `NOTE`s, and core `k` has `records[starts[k]:starts[k + 1]]`. `groups` go by `AG_index`."""

    path: Path
    nodes: tuple[Node, ...]
    groups: np.ndarray
    tiles: np.ndarray
    reshape: Reshape | None
    records: np.ndarray
    starts: np.ndarray
    pipeline: str

    def cores_of(self, notes: np.ndarray) -> np.ndarray:
        """The core of each of these positions in `records`."""
        return np.searchsorted(self.starts, notes, side="right") - 1

    def error(self, note: int, cause: str) -> PimvizError:
        core = int(self.cores_of(np.array(note)))
        return PimvizError(cause, self.path, place=f"core {core}, note {note - self.starts[core]}")


def read_notes(path: Path) -> Notes:
    """The notes in a file, plain or gzip. They are scanned into arrays, a piece of the file at a time."""
    parts: dict[str, Any] = {}
    with open_bytes(path) as file, progress("Reading the notes", size := path.stat().st_size, "B") as report:
        if size > MAX_NOTES_BYTES:
            raise _too_large(path)
        on_disk = getattr(file, "fileobj", file)
        spent = Spent()
        stream = JsonStream(file, path, spent)

        def advanced() -> None:
            report(on_disk.tell())
            if spent.read > MAX_NOTES_BYTES:
                raise _too_large(path)

        if stream.peek() != b"{":
            raise stream.error(_NOT_NOTES)
        reader = NoteReader(stream, advanced)
        for key in keys(stream):
            if key == "instruction" and stream.peek() == b"{":
                for inner in keys(stream):
                    parts[inner] = reader.read_cores() if inner == "core_list" else stream.value()[0]
            else:
                parts[key] = stream.value()[0]
        stream.finish()
    if not {"node_list", "AG_info"} <= parts.keys() or not isinstance(parts.get("core_list"), tuple):
        raise PimvizError(_NOT_NOTES, path)
    nodes, (records, starts) = read_nodes(parts["node_list"], path), parts["core_list"]
    pipeline = "element" if (records["operation"] == Operation.VER).any() else "batch"
    groups, tiles = read_groups(parts["AG_info"], nodes, path)
    reshape = _reshape(parts.get("reshape_info"), nodes, path)
    notes = Notes(path, nodes, groups, tiles, reshape, records, starts, pipeline)
    _check(notes)
    return notes


def _too_large(path: Path) -> PimvizError:
    return PimvizError(f"the notes are larger than the limit of {MAX_NOTES_BYTES:,} bytes", path)


def _reshape(info: Any, nodes: tuple[Node, ...], path: Path) -> Reshape | None:
    if not info:
        return None
    try:
        return Reshape([node.name for node in nodes].index(info["name"]), counts(info["input_dim"], "input_dim"))
    except (TypeError, LookupError, ValueError):
        raise PimvizError("must give the `name` of a node, and its `input_dim`", path, place="reshape_info") from None


def _check(notes: Notes) -> None:
    records = notes.records
    if len(negative := np.flatnonzero((records["length"] < 0) | (records["output_length"] < 0))):
        raise notes.error(negative[0], "has a negative number of elements")
    reads = np.flatnonzero(records["operation"] == Operation.MVMUL)
    groups = records["group"][reads]
    if len(stray := reads[(groups < 0) | (groups >= len(notes.groups))]):
        raise notes.error(stray[0], f"names array group {records['group'][stray[0]]}, which `AG_info` does not have")
