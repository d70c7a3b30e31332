"""Functions that run as plain Python on small input, and as machine code on large.

Compiling takes seconds, and even loading the cached result takes a good part of one. So a `kernel` says how long a call
would take in Python, and numba is not so much as imported until that is worth it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Generic, ParamSpec, TypeVar, overload

from pimviz.support.unpacking import call_unpacked

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# In seconds of Python: what is not worth loading numba for, or one more kernel once it is loaded; and what is not
# worth compiling for, in one call and, unless a kernel is slow to compile, in all the calls of a process.
_LOADING_NUMBA = 0.4
_LOADING_A_KERNEL = 0.05
_LONGEST_CALL = 3.0
_LONGEST_IN_ALL = 2.0

_helpers: dict[Callable[..., Any], dict[str, Any]] = {}
_kernels: list[Kernel[..., Any]] = []
_forced: list[bool] = []


class Kernel(Generic[P, R]):
    """A function that Python calls, compiled with all its helpers if that pays."""

    def __init__(self, function: Callable[P, R], plain_seconds: Callable[..., float] | None, patience: float) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._plain_seconds = plain_seconds
        self._spent, self._patience = 0.0, patience
        _kernels.append(self)
        _helpers[self] = {}  # One kernel may call another.

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        if self._plain_seconds is None or self.pays(self._plain_seconds(*arguments, **keywords)):
            return self._compiled(*arguments, **keywords)
        return call_unpacked(self._function, *arguments, **keywords)

    def pays(self, seconds: float) -> bool:
        """Whether to use machine code for work that takes this long in Python. Work left to Python is added up."""
        if _forced:
            return _forced[-1]
        if self.is_loaded:
            return True
        self._spent += seconds
        if self._spent < (_LOADING_A_KERNEL if any(each.is_loaded for each in _kernels) else _LOADING_NUMBA):
            return False
        from pimviz.support.jit.kernels import is_cached

        return seconds > _LONGEST_CALL or self._spent > self._patience or is_cached(self._compiled)

    @property
    def is_loaded(self) -> bool:
        """Whether this process has its machine code."""
        return "_compiled" in vars(self) and bool(self._compiled.signatures)

    @functools.cached_property
    def _compiled(self) -> Any:
        from pimviz.support.jit import kernels, references

        references.register(by_reference)
        return kernels.dispatcher(self._function, _helpers)


@overload
def kernel(function: Callable[P, R], /) -> Kernel[P, R]: ...
@overload
def kernel(
    *, plain_seconds: Callable[..., float], patience: float = ...
) -> Callable[[Callable[P, R]], Kernel[P, R]]: ...
def kernel(
    function: Any = None, /, *, plain_seconds: Callable[..., float] | None = None, patience: float = _LONGEST_IN_ALL
) -> Any:
    """Mark a function that Python calls. `plain_seconds` estimates, from a call's arguments, its time in Python.

    The function must give the same either way. Without an estimate it is always compiled. `patience` is how many
    seconds its calls may take in Python, all together: about as many as compiling it takes.
    """
    mark = functools.partial(Kernel, plain_seconds=plain_seconds, patience=patience)
    return mark if function is None else mark(function)


def helper(function: F) -> F:
    """Mark a function that kernels call. To Python it stays a plain function."""
    _helpers[function] = {}
    return function


def inlined(function: F) -> F:
    """A small `helper` of an inner loop. Passing its arrays in a real call would cost several times its work."""
    _helpers[function] = {"forceinline": True}
    return function


def stage(function: F) -> F:
    """A `helper` that allocates nothing, and so can do without numba's costly reference counts."""
    _helpers[function] = {"nrt": False, "error_model": "numpy"}
    return function


def by_reference(parts: R) -> R:
    """A kernel's named tuple, to pass to its helpers as one pointer. Passing many arrays makes compiling slow."""
    return parts


def always_compiled() -> AbstractContextManager[None]:
    """Within the block, in every thread, kernels run as machine code."""
    return _forcing(True)


def never_compiled() -> AbstractContextManager[None]:
    """Within the block, in every thread, kernels that have an estimate run as plain Python."""
    return _forcing(False)


@contextmanager
def _forcing(compiled: bool) -> Iterator[None]:
    _forced.append(compiled)
    try:
        yield
    finally:
        _forced.pop()
