"""Compiling with numba: cached on disk, so that only the first run waits, and that run says why."""

from __future__ import annotations

import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


class _Notice(event.Listener):
    """Says once why the run waits. numba sends no event for code that it finds in its cache."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("pimviz."):
            self.said = True
            print("pimviz: compiling to machine code. Only this first run waits; it is cached.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())


@functools.cache
def _folder_digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.glob("*.py")))).hexdigest()[:8]


def kernel(function: F) -> F:
    """Compile a function that Python calls, and cache it with all that it calls.

    numba notices a change only in the function's own file. The cached copy is therefore named after the whole
    folder's text: keep a kernel, its helpers and its constants in one folder.
    """
    function.__qualname__ += "_" + _folder_digest(Path(inspect.getfile(function)).parent)
    try:
        return cast(F, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache folder can be written.
        return cast(F, numba.njit(nogil=True)(function))


def helper(function: F) -> F:
    """Compile a function that only compiled code calls. Leaving out its Python wrapper shortens the first run."""
    return cast(F, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)(function))


def inlined(function: F) -> F:
    """A small `helper` of an inner loop. Passing its arrays in a real call would cost several times its work."""
    return cast(F, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)(function))
