"""Array groups: the bands into which the compiler cuts each layer's matrix, and their crossbars."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from pimviz.core.model.nodes import Node, counts
from pimviz.support.errors import PimvizError, quote

NONE = -1

GROUP = np.dtype(
    [(name, "i4") for name in ("node", "copy", "first_row", "rows", "first_column", "columns", "crossbars")]
)
"""A band of one copy of a node's matrix. Its columns are those of all its crossbars."""
TILE = np.dtype([(name, "i4") for name in ("group", "first_column", "columns")])
"""The part of a band that one crossbar holds."""


def read_groups(listed: Any, nodes: tuple[Node, ...], path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The `GROUP` and `TILE` records of the notes' `AG_info`."""
    if not isinstance(listed or [], list):
        raise PimvizError("must be an array of array groups", path, place="AG_info")
    index_of = {node.name: index for index, node in enumerate(nodes) if node.matrix}
    groups, tiles = [], []
    seen: Counter[tuple[int, int, int]] = Counter()
    for index, entry in enumerate(listed or []):
        try:
            if (node := index_of.get(entry["node_name"])) is None:
                raise ValueError(f"`node_name` is {quote(entry['node_name'])}, which is no Conv or Gemm of `node_list`")
            height, width = nodes[node].matrix or (0, 0)
            first_row, rows = _span(entry, "height", height)
            spans = [_span(crossbar, "width", width) for crossbar in entry["crossbar"]]
            corner = (node, first_row, spans[0][0])
        except ValueError as error:
            raise PimvizError(str(error), path, place=f"AG_info[{index}]") from None
        except (TypeError, LookupError):
            cause = "must have `node_name`, `height_start`, `height_end` and, under `crossbar`, the ends of each width"
            raise PimvizError(cause, path, place=f"AG_info[{index}]") from None
        # Groups are listed copy by copy, so a part of the matrix that comes again belongs to the next copy.
        groups.append((node, seen[corner], first_row, rows, spans[0][0], sum(size for _, size in spans), len(spans)))
        seen[corner] += 1
        tiles += [(index, *span) for span in spans]
    return np.array(groups, GROUP), np.array(tiles, TILE)


def _span(entry: dict[str, Any], side: str, size: int) -> tuple[int, int]:
    first, last = counts([entry[f"{side}_start"], entry[f"{side}_end"]], f"{side}_start` and `{side}_end")
    if not first <= last < size:
        raise ValueError(f"its {side} runs from {first:,} to {last:,}, but that of the layer's matrix is {size:,}")
    return first, last - first + 1
