"""The examples that ship with the package."""

from __future__ import annotations

from pathlib import Path

from pimviz.support.errors import PimvizError, quote

_FOLDER = Path(__file__).parents[1] / "examples"

DESCRIPTIONS = {
    "network": "A small network as PIMCOMP-NN compiled it, with its ONNX file",
    "network_fault": "The same network with one wrong address, so that its output is wrong",
    "strided_fault": "A dump in which a strided view reaches a vector op, so the chip reads the wrong bytes",
    "tiled_conv": "A convolution, tiled over several cores",
    "pipeline": "A program of several cores, with its chip",
    "hang": "A program whose cores wait for each other for ever",
    "pass_log": "A log of compiler passes, one stage a pass",
    "task_graph": "A network's compute ops, to be scheduled on cores",
    "intrinsic": "Loop nests that can, and cannot, become one instruction",
    "generator": "A code generator, to be specialised",
}


def examples() -> list[str]:
    """The names of the bundled examples, first the one that `pimviz lab` opens."""
    return list(DESCRIPTIONS)


def example(name: str = "strided_fault") -> Path:
    """The path of a bundled example: a folder or a file that `load` and `explore` take."""
    if name not in DESCRIPTIONS:
        raise PimvizError(f"there is no example {quote(name)}; there are {', '.join(DESCRIPTIONS)}")
    return next(path for path in _FOLDER.iterdir() if path.name.partition(".")[0] == name)
