"""`pimviz specialize`, with the flags of XNNPACK's dump-jit-output."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import pimviz
from pimviz.cli.common import app
from pimviz.support import files
from pimviz.support.errors import PimvizError, quote
from pimviz.support.outputs import check_outputs


def _number(text: str) -> bool | int | float | None:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with suppress(ValueError):
        return int(text, 16 if "x" in text.lower() else 10)
    with suppress(ValueError):
        return float(text.removesuffix("f") if "." in text else text)
    return None


def _read_flags(words: list[str]) -> tuple[Path | None, list[str], dict[str, object]]:
    """The output file, the other files and the parameters. A generator's own names cannot be declared beforehand."""
    output, paths, params, rest = None, [], dict[str, object](), words[::-1]
    while rest:
        word = rest.pop()
        flag, equals, text = word.partition("=")
        if flag == "--output" or word.startswith("-o"):
            text = text if word.startswith("--") else word[2:].removeprefix("=")
            if not text and not rest:
                raise PimvizError(f"{flag} takes the name of a file")
            output = Path(text or rest.pop())
        elif word.startswith("--"):
            if not equals:
                text = rest.pop() if rest and _number(rest[-1]) is not None else "true"
            if (value := _number(text)) is None:
                raise PimvizError(f"{flag} takes true, false or a number, not {quote(text)}")
            params[flag[2:].replace("-", "_")] = value
        else:
            paths.append(word)
    return output, paths, params


@app.command(context_settings={"ignore_unknown_options": True})
def specialize(
    words: Annotated[
        list[str], typer.Argument(metavar="ARGUMENTS", help="FILE [--NAME[=VALUE]]... [-o OUT]", show_default=False)
    ],
) -> None:
    """Print what a C++ code generator emits for one setting of its parameters.

    Each name that its conditions use is a flag, as in --max_mr=4 --prefetch --clamp_min --clamp_max. A switch is false
    unless given. With -o or --output, the text goes to that file.
    """
    output, paths, params = _read_flags(words)
    if len(paths) != 1:
        raise PimvizError(
            f"specialize takes one generator file, and was given {', '.join(map(quote, paths)) or 'none'}"
        )
    check_outputs([output or None], paths)
    generator = pimviz.read_generator(paths[0])
    for name, value in params.items():
        if value is True and name in generator.parameters and generator.parameters[name].kind == "number":
            raise PimvizError(f"{name} is a number: give --{name}=NUMBER", paths[0])
    text = generator.specialize(**params)
    if output:
        files.write_text(output, text)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(f"{text}\n".encode())
