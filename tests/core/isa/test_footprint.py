import random

import pytest

from pimviz.core.isa import footprint
from pimviz.core.isa.addresses import addresses
from pimviz.core.isa.footprint import footprints, live_bytes
from tests.core.isa.programs import WIDTHS, op, program


def test_a_case_worked_by_hand():
    first = [
        WIDTHS,
        op("ld", 0, 900, size=10),
        op("lldi", 50, len=4),
        op("vrelu", 20, 2, len=6),
        op("st", 0, 20, size=6),
    ]
    found = addresses(program(first, [], [op("lldi", -4, len=200)]))
    live = live_bytes(found)
    assert live.tolist() == [10, 6 + 4, 6 + 6, 6, 200]
    assert footprints(found, live).to_numpy().tolist() == [
        ["local", 2, -4, 196, 0, 200, 1],
        ["local", 0, 0, 54, 0, 12, 8],
        ["global", -1, 0, 910, 0, 0, -1],
    ]


@pytest.mark.parametrize("seed", range(5))
def test_live_bytes_against_a_backward_pass_over_sets(seed, monkeypatch):
    rng = random.Random(seed)
    steps = [(*(rng.randrange(200) for _ in range(3)), rng.randrange(40)) for _ in range(40)]
    found = addresses(program([WIDTHS, *(op("vvadd", *at, len=length) for *at, length in steps)]))
    writes = [set(range(d, d + length)) for d, _, _, length in steps]
    needed, expected = set(), []
    for index, (_, a, b, length) in reversed(list(enumerate(steps))):
        needed = needed - writes[index] | {*range(a, a + length), *range(b, b + length)}
        expected.insert(0, len(needed & set().union(*writes[:index]) | writes[index]))
    assert live_bytes(found).tolist() == expected
    monkeypatch.setattr(footprint, "_MOST_PIECES_AN_OPERAND", 2)
    assert live_bytes(found).max() >= max(expected) / 2
