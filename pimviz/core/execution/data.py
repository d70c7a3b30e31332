"""Fills the host's memory with inputs and constants, and takes the outputs from it."""

from __future__ import annotations

import hashlib
import io
import math
import os
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pimviz.core.execution.elements import UNWRITTEN, codec, numbers_in, stored_view
from pimviz.core.lowering.host import Host, HostView
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.support.files import StrPath, read_bytes
from pimviz.support.units import format_bytes, plural

MAX_MEMORY_BYTES = 1 << 29
"""The most memory that a run may hold at once: on the host, and again on all cores together."""

Array = ArrayLike | StrPath
Inputs = Sequence[Array] | np.ndarray | StrPath | None

_NAMED = 3
_SEEDED_INTEGERS = 8


class Loaded(NamedTuple):
    """The host's `memory` before a run. `seeded` says that the inputs are made up, and `stand_ins` which constants."""

    host: Host
    memory: np.ndarray
    seed: int
    seeded: bool
    stand_ins: tuple[str, ...]

    @property
    def assumptions(self) -> tuple[str, ...]:
        inputs = [f"The inputs are random, from seed {self.seed}."] if self.seeded else []
        return (*inputs, *([self._stand_in_sentence()] if self.stand_ins else []))

    def _stand_in_sentence(self) -> str:
        names = ", ".join(self.stand_ins[:_NAMED]) + (", …" if len(self.stand_ins) > _NAMED else "")
        return (
            f"The dump has no data for {plural(len(self.stand_ins), 'constant')} ({names}), so seeded stand-ins were"
            " used: the values are not the model's."
        )

    def warn(self) -> None:
        """Tell the caller of a public function about the stand-ins."""
        if self.stand_ins:
            warnings.warn(self._stand_in_sentence(), PimvizWarning, stacklevel=3)


def as_array(given: Array, what: str) -> np.ndarray:
    """Real numbers, from an array or a `.npy` file. A file that holds Python objects is refused, never unpickled."""
    path = given if isinstance(given, str | os.PathLike) else None
    try:
        if path is None:
            array = np.asarray(given)
        else:
            array = np.lib.format.read_array(io.BytesIO(read_bytes(path)), allow_pickle=False)
    except PimvizError:
        raise
    except Exception as error:  # numpy lets through whatever a damaged header makes Python raise.
        cause = f"{what} is not an array" if path is None else f"{what} is not a .npy file of numbers, from numpy.save"
        raise PimvizError(f"{cause} ({str(error)[:100]})", path) from error
    if array.dtype.kind not in "biuf":
        raise PimvizError(f"{what} must hold real numbers, not {array.dtype}", path)
    return array


def fits(array: np.ndarray, shape: Any) -> bool:
    """Whether the array has the shape, but for dimensions of 1, or is all of its elements in one row."""
    given, wanted = ([size for size in each if size != 1] for each in (array.shape, shape))
    return given == wanted or (array.ndim == 1 and array.size == math.prod(shape))


def shaped(array: np.ndarray, view: HostView, what: str) -> np.ndarray:
    if not fits(array, view.layout.shape or ()):
        raise PimvizError(f"{what} has the shape {array.shape}, but {view.name} has {view.layout.shape}")
    return array.reshape(view.layout.shape)  # type: ignore[arg-type]


@contextmanager
def at_line(host: Host, line: int) -> Iterator[None]:
    """Gives this line of the dump to an error that has no file of its own."""
    try:
        yield
    except PimvizError as error:
        if error.file is not None or error.line is not None:
            raise
        raise PimvizError(error.cause, host.path, line) from error


def require_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise PimvizError(f"a seed is a whole number from 0 up, not {seed!r}")


def fingerprint(*arrays: np.ndarray) -> bytes:
    """Tells a run that was kept from one on other numbers, even if they come in the same file or array."""
    digest = hashlib.blake2b()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def load(host: Host, inputs: Inputs, seed: int = 0, *, hide_constants: bool = False) -> Loaded:
    """With `hide_constants` every constant gets a stand-in, so that nothing computed gives a weight away."""
    require_seed(seed)
    if host.size > MAX_MEMORY_BYTES:
        sizes = f"{format_bytes(host.size)}, over the limit of {format_bytes(MAX_MEMORY_BYTES)}"
        raise PimvizError(f"cannot be executed: the host's buffers take {sizes}", host.path)
    memory, rng = np.full(host.size, UNWRITTEN, np.uint8), np.random.default_rng(seed)

    def put(view: HostView, numbers: np.ndarray) -> None:
        with np.errstate(all="ignore"):
            stored = codec(view.layout.element).to_stored(numbers).reshape(numbers.shape)
        stored_view(memory, view.address, view.layout)[...] = stored

    for number, (view, given) in enumerate(zip(host.inputs, _listed(host, inputs), strict=True)):
        with at_line(host, view.line):
            put(view, _random(rng, view) if inputs is None else _input(given, view, f"input {number}"))
    for view in host.constants:
        with at_line(host, view.line):
            real = view.data is not None and view.data.has_data and not hide_constants
            put(view, shaped(view.data.array(), view, "the data") if view.data and real else _stand_in(view, seed))
    elided = tuple(view.name for view in host.constants if view.data is None or not view.data.has_data)
    return Loaded(host, memory, seed, inputs is None and bool(host.inputs), elided)


def outputs_in(host: Host, memory: np.ndarray) -> list[np.ndarray]:
    outputs = []
    for view in host.outputs:
        with at_line(host, view.line):
            if (view.layout.bytes or 0) > MAX_MEMORY_BYTES:
                raise PimvizError(f"an output is larger than the limit of {format_bytes(MAX_MEMORY_BYTES)}")
            outputs.append(numbers_in(memory, view.address, view.layout).copy())
    return outputs


def _listed(host: Host, inputs: Inputs) -> Sequence[Any]:
    if inputs is None:
        return [None] * len(host.inputs)
    listed = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(listed) != len(host.inputs):
        shapes = "".join(f"; {view.name} of shape {view.layout.shape}" for view in host.inputs[:8])
        cause = f"takes a list of {plural(len(host.inputs), 'input')}, not of {len(listed)}{shapes}"
        raise PimvizError(cause, host.path)
    return listed


def _input(given: Array, view: HostView, what: str) -> np.ndarray:
    array, dtype = shaped(as_array(given, what), view, what), codec(view.layout.element).dtype
    with np.errstate(all="ignore"):
        # MLIR's integers have no sign, so the same bits with another sign will do.
        same_bits = array.dtype.kind in "iu" and dtype.kind in "iu" and array.itemsize == dtype.itemsize
        if dtype.kind != "f" and not same_bits and (array.astype(dtype) != array).any():
            raise PimvizError(f"{what} has values that {view.name}, of {view.layout.element}, cannot hold")
    return array


def _random(rng: np.random.Generator, view: HostView) -> np.ndarray:
    dtype, shape = codec(view.layout.element).dtype, tuple(size or 0 for size in view.layout.shape or ())
    if (view.layout.bytes or 0) > MAX_MEMORY_BYTES:
        raise PimvizError(f"{view.name} is larger than the limit of {format_bytes(MAX_MEMORY_BYTES)}")
    if dtype.kind == "f":
        return rng.standard_normal(shape, dtype=np.float32)
    low, high = {"b": (0, 2), "u": (0, _SEEDED_INTEGERS)}.get(dtype.kind, (-_SEEDED_INTEGERS, _SEEDED_INTEGERS))
    return rng.integers(low, high, shape, np.int8)


def _stand_in(view: HostView, seed: int) -> np.ndarray:
    """Seeded by name, so that two compiles of a model get the same, and scaled so that deep products stay finite."""
    numbers = _random(np.random.default_rng([seed, zlib.crc32(view.name.encode())]), view)
    return numbers / math.sqrt(math.prod(numbers.shape[:-1]) or 1) if numbers.dtype.kind == "f" else numbers
