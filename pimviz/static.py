"""The static analysis that a PIM compiler does, one question at a time.

An op is named by its `line`. A value is named as that line would name it, such as "%5". `counters` gives loop
counters by name, such as `{"%i": 2}`; those that do not matter may be left out.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.ir import Dump, Op, Type, Value, as_dump, op_at, section_at
from pimviz.core.memory import NONE, Layout, Unrolled, layouts, unroll
from pimviz.core.memory.numbers import Number, constant
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.weights import uses_of_weight
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath

__all__ = [
    "Address", "address", "delinearize", "entry_function", "global_behind", "index_value", "is_contiguous",
    "is_weight_only", "linearize", "other_end", "row_major_strides", "steps",
]  # fmt: skip


class Address(NamedTuple):
    buffer_line: int
    byte_offset: int


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    """The strides, in elements, of a shape whose last dimension moves fastest."""
    return layouts.row_major_strides(tuple(shape))


def linearize(index: Sequence[int], shape: Sequence[int]) -> int:
    """The position of an element in row-major order."""
    if len(index) != len(shape) or not all(0 <= at < size for at, size in zip(index, shape, strict=True)):
        raise PimvizError(f"the index {list(index)} is not in the shape {list(shape)}")
    return sum(at * stride for at, stride in zip(index, row_major_strides(shape), strict=True))


def delinearize(position: int, shape: Sequence[int]) -> tuple[int, ...]:
    """The index of the element at a position in row-major order."""
    if not 0 <= position < math.prod(shape):
        raise PimvizError(f"the position {position} is not in the shape {list(shape)}")
    return tuple(position // stride % size for stride, size in zip(row_major_strides(shape), shape, strict=True))


def is_contiguous(shape: Sequence[int], sizes: Sequence[int], steps: Sequence[int] | None = None) -> bool:
    """Whether a slice of a row-major shape is one run of addresses. Where the slice starts never matters."""
    steps = [1] * len(shape) if steps is None else steps
    if not len(shape) == len(sizes) == len(steps):
        raise PimvizError(f"a slice of {list(shape)} needs a size and a step for each dimension")
    strides = tuple(stride * step for stride, step in zip(row_major_strides(shape), steps, strict=True))
    return bool(Layout(tuple(sizes), strides, Type("?")).contiguous)


def _op(dump: Dump | StrPath, line: int) -> tuple[Unrolled, Op]:
    dump = as_dump(dump)
    if (op := op_at(dump, line)) is None:
        raise PimvizError("there is no op here", dump.path, line)
    return unroll(dump, section_at(dump, op).index), op


def _value(dump: Dump | StrPath, name: str, line: int) -> tuple[Unrolled, Value]:
    unrolled, op = _op(dump, line)
    seen = [*op.results, *op.operands, *(op.body.arguments if op.body else ())]
    for inner in [op, *op.ancestors()]:
        seen += [value for each in inner.block.ops for value in each.results] + inner.block.arguments
    if (value := next((value for value in seen if value.name == name), None)) is None:
        raise PimvizError(f"no value here is named {quote(name)}", unrolled.path, line)
    return unrolled, value


def _when(number: Number, scope: Scope, counters: Mapping[str, int] | None) -> int | None:
    """The number, if it is the same in all of the iterations that have these counters."""
    if type(number) is not np.ndarray:
        return constant(number)
    given, chosen = counters or {}, np.ones(scope.count, bool)
    for value, at in scope.counters():
        if value.name in given and type(at) is np.ndarray:
            chosen &= at == given[value.name]
        elif scope.summarised:
            return None
    return constant(number[chosen])


def index_value(dump: Dump | StrPath, name: str, line: int, counters: Mapping[str, int] | None = None) -> int | None:
    """An integer's value. `None` if it is not static, depends on a counter that is not given, or is never reached."""
    unrolled, value = _value(dump, name, line)
    return _when(*unrolled.number(value), counters)


def address(dump: Dump | StrPath, name: str, line: int, counters: Mapping[str, int] | None = None) -> Address | None:
    """A memref's buffer and byte offset, through views, destinations and loop-carried values; or else `None`."""
    unrolled, value = _value(dump, name, line)
    if (view := unrolled.views.get(value)) is None:
        raise PimvizError(f"{name} is not a memref", unrolled.path, line)
    if view.root is not None:
        buffer_line: int | None = view.root.line
    elif type(view.buffer) in (int, np.ndarray):
        lines = np.array([each.line for each in unrolled.declarations])[unrolled.buffers.declaration[view.buffer]]
        buffer_line = _when(lines if lines.ndim else int(lines), view.scope, counters)
    else:
        return None
    offset = _when(view.byte_offset, view.scope, counters)
    return None if buffer_line is None or offset is None else Address(buffer_line, offset)


def steps(dump: Dump | StrPath, section: int | None = None) -> pd.DataFrame:
    """A row for each executed op, with loops unrolled: `core`, `step`, `line` and `op`."""
    unrolled = unroll(dump, section)
    found, names = unrolled.steps, pd.Categorical([site.op.name for site in unrolled.sites])
    return pd.DataFrame({"core": found.core, "step": found.step, "line": found.line, "op": names[found.site]})


def entry_function(dump: Dump | StrPath, section: int | None = None) -> str | None:
    """The name of the function that an entry point op marks; or `main_graph`; or `main`; or the first uncalled."""
    entry = unroll(dump, section).entry
    return None if entry is None else str(entry.attributes.get("sym_name"))


def global_behind(dump: Dump | StrPath, line: int) -> int | None:
    """The line of the global that a `memref.get_global` fetches, or `None` if the dump lacks it."""
    unrolled, op = _op(dump, line)
    if "name" not in op.attributes:
        raise PimvizError(f"{op.name} fetches no global", unrolled.path, line)
    definition = unrolled.symbols.look_up(op.attributes["name"], op)
    return None if definition is None else definition.line


def is_weight_only(dump: Dump | StrPath, name: str, line: int) -> bool:
    """Whether a value, with its views, is used as a weight and in no other way."""
    as_weight, as_data = uses_of_weight(_value(dump, name, line)[1])
    return bool(as_weight) and not as_data


def other_end(dump: Dump | StrPath, line: int) -> pd.DataFrame:
    """A row for each execution of a send or receive: `core`, `step`, and its partner's, missing if it has none."""
    unrolled, op = _op(dump, line)
    found = unrolled.steps
    sites = [at for at, site in enumerate(unrolled.sites) if site.op is op and site.peer is not None]
    if not sites:
        raise PimvizError(f"{op.name} is not a send or a receive", unrolled.path, line)
    own = np.flatnonzero(np.isin(found.site, sites))
    other = unrolled.partner[own]
    columns = {"other_core": found.core, "other_step": found.step, "other_line": found.line}
    partners = {name: pd.arrays.IntegerArray(column[other], other == NONE) for name, column in columns.items()}
    return pd.DataFrame({"core": found.core[own], "step": found.step[own], **partners})
