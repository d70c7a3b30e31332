"""Calling a kernel as plain Python, in which a field of a numpy record is a hundred times slower than an attribute."""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np

R = TypeVar("R")


def call_unpacked(function: Callable[..., R], *arguments: Any, **keywords: Any) -> R:
    """Call it with each `np.record` as a Python object, and each `np.recarray` as a list of them, in named tuples too.

    What the function assigns to their fields is written back. Like machine code, it is not warned of overflow.
    """
    with ExitStack() as afterwards, np.errstate(all="ignore"):
        return function(*(_unpacked(argument, afterwards) for argument in arguments), **keywords)


def _unpacked(value: Any, afterwards: ExitStack) -> Any:
    if isinstance(value, np.recarray):
        return _objects(value, afterwards)
    if isinstance(value, np.record):
        copy = np.array([value], value.dtype)
        afterwards.callback(_assign, value, copy)
        return _objects(copy, afterwards)[0]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*(_unpacked(part, afterwards) for part in value))
    return value


def _objects(records: np.ndarray, afterwards: ExitStack) -> list[Any]:
    names = records.dtype.names or ()
    objects = list(map(_class_with(names), *(records[name].tolist() for name in names)))
    if records.flags.writeable and objects:
        afterwards.callback(_write_back, records, objects)
    return objects


def _write_back(records: np.ndarray, objects: list[Any]) -> None:
    for name in records.dtype.names or ():
        records[name] = list(map(operator.attrgetter(name), objects))


def _assign(record: np.record, copy: np.ndarray) -> None:
    for name in record.dtype.names or ():
        record[name] = copy[name][0]


@functools.cache
def _class_with(names: tuple[str, ...]) -> type:
    return dataclasses.make_dataclass("Record", names, slots=True, eq=False, repr=False)
