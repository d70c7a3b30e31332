"""Running a query for the page."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from pimviz.support.errors import PimvizError

_log = logging.getLogger("pimviz")


def answer(compute: Callable[[], Any]) -> dict[str, Any]:
    """The result as `data`, or else an `error` to show in its place: one failed screen leaves the others working."""
    try:
        return {"data": compute()}
    except PimvizError as error:
        return {"error": str(error)}
    except Exception as error:
        _log.exception("a screen failed")
        return {"error": f"A fault in pimviz, not in the input: {type(error).__name__}: {error}"}
