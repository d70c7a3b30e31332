"""Checking, before any work is done, that writing a command's outputs will succeed and will destroy nothing."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Iterable

from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse an output that is an input, another output, read-only or not writable, under whichever name."""
    read = {_identity(path): path for path in inputs if path is not None}
    written = set()
    for path in (path for path in outputs if path is not None):
        if (identity := _identity(path)) in read:
            same = "" if os.fspath(read[identity]) == os.fspath(path) else f" ({read[identity]})"
            raise PimvizError(f"is also an input{same}, which writing would destroy; name another output", path)
        if identity in written:
            raise PimvizError("is named for two outputs, and one would replace the other", path)
        written.add(identity)
        _check_writable(path)


def _identity(path: StrPath) -> object:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _check_writable(path: StrPath) -> None:
    target = os.path.realpath(path)
    try:
        if os.path.lexists(target):
            mode = os.stat(target).st_mode  # noqa: PTH116
            if not stat.S_ISREG(mode):
                raise PimvizError(
                    f"cannot be written: is {'a directory' if stat.S_ISDIR(mode) else 'not a file'}", path
                )
            if not mode & stat.S_IWUSR or not os.access(target, os.W_OK):
                raise PimvizError("is read-only; name another output, or make it writable", path)
        tempfile.TemporaryFile(dir=os.path.dirname(target)).close()  # noqa: PTH120
    except OSError as error:
        raise PimvizError(f"cannot be written: {(error.strerror or str(error)).lower()}", path) from error
