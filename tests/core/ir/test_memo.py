"""What the reader remembers changes nothing but its speed."""

import gc
import random
import re
import weakref

import pytest

from pimviz.core.ir import all_ops, attribute_key, parse_ir
from pimviz.core.ir.memo import Memo
from tests.core.ir.test_syntax import LINES


def facts(text):
    dump = parse_ir(text)
    ops = [
        (op.name, op.line, op.end_line, attribute_key(op.attributes), op.syntax, [value.type for value in op.results])
        for op in all_ops(dump)
    ]
    return ops, dump.uses.values.tolist(), [problem[:2] for problem in dump.problems]


@pytest.mark.parametrize("seed", range(6))
def test_lines_that_repeat_with_other_numbers_or_damage(seed, monkeypatch):
    rng = random.Random(seed)

    def varied(line):
        line = re.sub(
            r"(?<=[\[ <x])\d+", lambda found: rng.choice([found[0]] * 6 + ["7", "12", ""][: 2 + seed % 2]), line
        )
        return line + rng.choice([""] * 30 + ["\n        {tag}", ' loc("a")', "  // %c0"])

    text = "\n".join([*LINES[:2], *map(varied, LINES[2:-1] * 8), LINES[-1]])
    remembered = facts(text)
    monkeypatch.setattr(Memo, "learn", lambda *_: None)
    monkeypatch.setattr(Memo, "learn_holder", lambda *_: None)
    assert facts(text) == remembered


def test_a_loop_that_reads_dumps_still_frees_them(monkeypatch):
    monkeypatch.setattr("pimviz.core.ir.collector._MANY_OBJECTS", 1000)
    text, dumps = "module {\n" + "x.a\n" * 2000 + "}", []
    gc.collect()
    for _ in range(3):
        dump = parse_ir(text)
        dump.itself = dump
        dumps.append(weakref.ref(dump))
        aged = not any(each is all_ops(dump)[0] for age in (0, 1) for each in gc.get_objects(age))
        assert aged == (len(dumps) == 1 and not gc.get_freeze_count())  # Python 3.12 starts with some frozen.
    del dump
    gc.collect()
    assert [each() for each in dumps] == [None] * 3
