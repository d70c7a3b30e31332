"""Compiling a kernel and its helpers as one unit.

Left to itself, numba optimises each function together with all that it calls, and makes machine code of the result.
What lies six calls deep is then compiled six times. Here a helper only adds its IR to the kernel's library.
"""

from __future__ import annotations

import gc
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numba
from numba.core import compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.types.misc import VarArg, unliteral
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

_ONLY_IR = {"no_compile": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "nrt": True}


class Unit(JITCodeLibrary):
    """The library of a kernel that is being compiled. `on_helper` is told how many helpers it holds."""

    def __init__(self, codegen: Any, name: str, on_helper: Callable[[int], None]) -> None:
        super().__init__(codegen, name)
        self.enable_object_caching()
        self._helpers: dict[tuple[Callable[..., Any], tuple[Any, ...]], Any] = {}
        self._on_helper = on_helper

    def helper(self, function: Callable[..., Any], kinds: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """numba's record of the function for these types of arguments, whose IR is added if it is not there yet."""
        if (function, kinds) not in self._helpers:
            flags = compiler.Flags()
            for name, value in (_ONLY_IR | options).items():
                setattr(flags, name, value)
            contexts = cpu_target.typing_context, cpu_target.target_context
            self._helpers[function, kinds] = compiler.compile_extra(*contexts, function, kinds, None, flags, {}, self)
            self._on_helper(len(self._helpers))
        return self._helpers[function, kinds]

    def finalize(self) -> None:
        for helper in self._helpers.values():  # So that one with a single caller is inlined, and then dropped.
            self.get_function(helper.fndesc.mangled_name).linkage = "internal"
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        """Nothing: the pass over the whole library would only repeat it."""


_unit: ContextVar[Unit] = ContextVar("unit")


@contextmanager
def filling(unit: Unit) -> Iterator[None]:
    """Within the block, the helpers that compiled code calls go into this unit."""
    token, was_collecting = _unit.set(unit), gc.isenabled()
    gc.disable()  # The compiler makes millions of objects, and keeps most.
    try:
        yield
    finally:
        _unit.reset(token)
        if was_collecting:
            gc.enable()


def register(name: object, function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Have a call of `name` in compiled code run this function, which is compiled with these flags of numba's."""
    parameters = inspect.signature(function)

    class Typing(AbstractTemplate):
        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            given = parameters.bind(*arguments, **keywords).arguments
            kinds = tuple(
                unliteral(given[each.name]) if each.name in given else numba.typeof(each.default)
                for each in parameters.parameters.values()
            )
            result = _unit.get().helper(function, kinds, options).signature.return_type
            return signature(result, *kinds).replace(pysig=parameters)

    def lower_call(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
        helper = _unit.get().helper(function, called.args, options)
        return context.call_internal(builder, helper.fndesc, called, arguments)

    infer_global(name)(Typing)
    lower_builtin(name, VarArg(types.Any))(lower_call)
