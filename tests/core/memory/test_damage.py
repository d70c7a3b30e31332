"""Whatever is done to a dump's text, the analyses give a result or a `PimvizError`."""

import contextlib
import random
import re
import warnings

import pytest

import pimviz
from pimviz.core.ir import line_numbers, parse_ir
from pimviz.core.memory import unroll
from tests.core.memory.dumps import function
from tests.core.memory.test_unrolling import ORDINARY

NUMBERS = [
    "0",
    "1",
    "-1",
    "3",
    "1000",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "9" * 25,
    "?",
    "1.5",
]


def texts():
    dumps = [pimviz.read_ir(pimviz.example(name)) for name in ("strided_fault", "tiled_conv")]
    dumps.append(function(ORDINARY, "%m: memref<4x4xf32>"))
    return ["\n".join(re.sub(" = dense<.*", "", dump.line(n)) for n in line_numbers(dump)) for dump in dumps]


def damage(text, rng):
    for _ in range(rng.randint(1, 4)):
        pattern = rng.choice(
            [r"(?<![\w%])\d+", r"(?<![\w%])\d+", r"%\w+", r"\b(pim|memref|scf|arith)\.\w+", r"f32|index"]
        )
        found = list(re.finditer(pattern, text))
        new = rng.choice(NUMBERS) if r"\d" in pattern else rng.choice([*(each[0] for each in found), "i1", "!a.b"])
        start, end = rng.choice(found).span()
        text = text[:start] + new + text[end:]
    return text


def analyse(text):
    with warnings.catch_warnings(), contextlib.suppress(pimviz.PimvizError):
        warnings.simplefilter("ignore", pimviz.PimvizWarning)
        dump = parse_ir(text)
        assert len(pimviz.views(dump)) >= len(unroll(dump).inputs)
        assert set(pimviz.accesses(dump).buffer) <= {-1, *pimviz.buffers(dump).buffer}
        peaks = pimviz.peak_memory(dump)
        assert (peaks.placed_bytes >= peaks.live_bytes).all()
        assert pimviz.check(dump).line.notna().all()
        unroll(dump).require_static()


@pytest.mark.parametrize("which", range(3))
def test_damaged_dumps(which):
    text, rng = texts()[which], random.Random(which)
    for _ in range(12):
        analyse(damage(text, rng))
