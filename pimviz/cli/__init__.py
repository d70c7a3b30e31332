"""The command line. A module holds a command or a few; each imports the library only when it runs."""

from __future__ import annotations

import atexit
import functools
import gc
import importlib
import pkgutil
import sys
import warnings

from pimviz.cli.common import BAD_INPUT, app
from pimviz.support.errors import PimvizError

_OBJECTS_A_COLLECTION = 200_000

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def _print_warning(said: set[str], message: Warning | str, *_where: object, **_more: object) -> None:
    if str(message) not in said:
        said.add(str(message))
        print(f"warning: {message}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with 0 (fine), 1 (findings, a stuck run or a difference) or 2 (bad input or usage)."""
    if arguments is None:
        # The process is ours. Looking for cycles among the libraries' objects is a fifth of a short run.
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        atexit.register(gc.freeze)
    with warnings.catch_warnings():
        warnings.showwarning = functools.partial(_print_warning, set())
        try:
            app(arguments, prog_name="pimviz")
        except PimvizError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(BAD_INPUT)
