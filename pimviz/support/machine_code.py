"""Compiling a kernel with numba: cached on disk where that can be written, and with word of why the run waits."""

from __future__ import annotations

import hashlib
import re
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

from pimviz.support.progress import progress

_IMPORT = re.compile(rb"^from (pimviz\.(?!support)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CACHED = "pimviz: compiling to machine code. The result is cached, so later runs do not wait for this."
_NOT_CACHED = (
    "pimviz: compiling to machine code. No cache folder can be written, so each large run waits for this;"
    " set NUMBA_CACHE_DIR to a folder that can."
)

_lock = threading.Lock()
_registered: set[Callable[..., Any]] = set()
_helpers_of: dict[Any, set[Callable[..., Any]]] = {}


def dispatcher(function: Callable[..., Any], helpers: Mapping[Callable[..., Any], dict[str, Any]]) -> Any:
    """What compiles the function, or loads it from the cache, at its first call. `helpers` gives numba's options."""
    with _lock:
        for helper in helpers.keys() - _registered:
            register_jitable(no_cfunc_wrapper=True, **helpers[helper])(helper)
            _registered.add(helper)
    # numba notices a change only in the function's own file, so the cached copy is named after all that it imports.
    sources = _sources(function.__module__, {})
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(b''.join(sources.values())).hexdigest()[:8]}"
    try:
        made = numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache folder can be written.
        made = numba.njit(nogil=True, no_cfunc_wrapper=True)(function)
    _helpers_of[made] = {helper for helper in _registered if helper.__module__ in sources}
    return made


def is_cached(made: Any) -> bool:
    """Whether an earlier process has compiled this dispatcher's function."""
    index = f"*.{made.py_func.__qualname__}-*.py{sys.version_info.major}{sys.version_info.minor}*.nbi"
    return made.stats.cache_path is not None and any(Path(made.stats.cache_path).glob(index))


def type_of(made: Any) -> Any:
    """numba's type for the dispatcher."""
    return numba.typeof(made)


def _sources(module: str, found: dict[str, bytes]) -> dict[str, bytes]:
    """The text of the module, and of each module of pimviz, but for `support`, that it imports, directly or not."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if file and module not in found:
        found[module] = Path(file).read_bytes()
        for package, names in _IMPORT.findall(found[module]):
            for name in (b"", *re.findall(rb"\w+", names)):
                _sources((package + b"." + name).decode().rstrip("."), found)
    return found


class _Progress(event.Listener):
    """Counts a kernel's helpers as they are compiled. numba compiles one kernel at a time, and is silent on a hit."""

    def __init__(self) -> None:
        self._bar = ExitStack()
        self._kernel: Any = None
        self._left: set[Callable[..., Any]] = set()
        self._said: set[str] = set()

    def on_start(self, started: Any) -> None:
        made = started.data["dispatcher"]
        if self._kernel is None and made in _helpers_of:
            if (notice := _CACHED if made.stats.cache_path else _NOT_CACHED) not in self._said:
                self._said.add(notice)
                print(notice, file=sys.stderr)
            self._kernel, self._left = made, set(_helpers_of[made])
            self._report = self._bar.enter_context(progress("Compiling", len(self._left) + 1, " functions"))

    def on_end(self, ended: Any) -> None:
        made = ended.data["dispatcher"]
        if made is self._kernel:
            self._kernel = None
            self._bar.close()
        elif self._kernel is not None and made.py_func in self._left:
            self._left.remove(made.py_func)
            self._report(len(_helpers_of[self._kernel]) - len(self._left))


event.register("numba:compile", _Progress())
