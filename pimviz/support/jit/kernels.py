"""Compiling a kernel: cached on disk where that can be written, and with word of why the run waits."""

from __future__ import annotations

import functools
import hashlib
import inspect
import re
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching, compiler, registry
from numba.core.runtime import rtsys

from pimviz.support.jit import helpers
from pimviz.support.progress import progress

_IMPORT = re.compile(rb"^from (pimviz\.(?!support)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CACHED = "The result is cached, so later runs do not wait for this."
_NOT_CACHED = "No cache folder can be written, so each large run waits for this; set NUMBA_CACHE_DIR to one that can."
_SHARE_OF_HELPERS = 70  # Percent of the time. The rest goes to optimising the whole.

_OPTIONS = {"nopython": True, "nogil": True, "no_cfunc_wrapper": True}

_lock = threading.Lock()
_registered: set[Callable[..., Any]] = set()


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all its compiler, which takes longer than the rest. Cached code needs only this.
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _Dispatcher(registry.CPUDispatcher):
    def enable_caching(self) -> None:
        self._cache = _Cache(self.py_func)


def dispatcher(function: Callable[..., Any], callees: Mapping[Callable[..., Any], dict[str, Any]]) -> Any:
    """What compiles the function, or loads it from the cache, at its first call. It may call any of `callees`."""
    with _lock:
        for callee in callees.keys() - _registered:
            helpers.register(callee, inspect.unwrap(callee), callees[callee])
            _registered.add(callee)
        # numba notices a change only in the function's own file, so the cached copy is named after all that it imports.
        sources = _sources(function.__module__, {})
        expected = sum(callee.__module__ in sources for callee in _registered)
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(b''.join(sources.values())).hexdigest()[:8]}"

    class AsOneUnit(compiler.Compiler):
        def compile_extra(self, function: Callable[..., Any]) -> Any:
            _say(_CACHED if made.stats.cache_path else _NOT_CACHED)
            with progress("Compiling", 100, "%") as report:

                def on_helper(done: int) -> None:
                    report(_SHARE_OF_HELPERS * min(done, expected) // expected)

                self.state.library = helpers.Unit(self.state.targetctx.codegen(), function.__qualname__, on_helper)
                with helpers.filling(self.state.library):
                    return super().compile_extra(function)

    made = _Dispatcher(function, targetoptions=dict(_OPTIONS), pipeline_class=AsOneUnit)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache folder can be written.
        made.enable_caching()
    return made


def is_cached(made: Any) -> bool:
    """Whether an earlier process has compiled this dispatcher's function."""
    index = f"*.{made.py_func.__qualname__}-*.py{sys.version_info.major}{sys.version_info.minor}*.nbi"
    return made.stats.cache_path is not None and any(Path(made.stats.cache_path).glob(index))


@functools.cache
def _say(outlook: str) -> None:
    print(f"pimviz: compiling to machine code. {outlook}", file=sys.stderr)


def _sources(module: str, found: dict[str, bytes]) -> dict[str, bytes]:
    """The text of the module, and of each module of pimviz, but for `support`, that it imports, directly or not."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if file and module not in found:
        found[module] = Path(file).read_bytes()
        for package, names in _IMPORT.findall(found[module]):
            for name in (b"", *re.findall(rb"\w+", names)):
                _sources((package + b"." + name).decode().rstrip("."), found)
    return found
