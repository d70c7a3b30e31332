"""Pairing the ops of two sequences, in order, in about linear time.

Keys are tried from the most telling to the least. Each pairs the ends that the two sides have in common, and then
the ops whose key is unique. What lies between is left to the next key, and a small rest is paired by likeness.
"""

from __future__ import annotations

import bisect
import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from pimviz.analysis.diff.keys import Fingerprints, Labels
from pimviz.core.ir import Op

Key = Callable[[Fingerprints, Op], Hashable]

_MAX_TABLE_CELLS = 1024
_DOUBTFUL_OPS = 4
"""So many ops of a common end, next to a difference, are left to likeness: one of them may be the new one."""
_MAX_USERS = 32
_MAX_ROUNDS = 4
_REACH = 16
_SKIPS = sorted(itertools.product(range(_REACH), repeat=2), key=max)[1:]


def _rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest run of the pairs in which the second numbers rise, as the first already do."""
    if (seconds := [second for _, second in pairs]) == sorted(seconds):
        return pairs
    ends: list[int] = []
    lengths = []
    for second in seconds:
        length = bisect.bisect_left(ends, second)
        ends[length : length + 1] = [second]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(run):
            run.append(pair)
    return run[::-1]


def _anchors(a: list[Hashable], b: list[Hashable], repeats: bool) -> list[tuple[int, int]]:
    """Places of keys that each side has once. With `repeats`, the n-th of a key on each side."""
    if not repeats:
        count_a, count_b, place = Counter(a), Counter(b), dict(zip(b, range(len(b)), strict=True))
        return _rising([(at, place[key]) for at, key in enumerate(a) if count_a[key] == count_b.get(key) == 1])
    places: dict[Hashable, list[int]] = {}
    for at in range(len(b) - 1, -1, -1):
        places.setdefault(b[at], []).append(at)
    return _rising([(at, places[key].pop()) for at, key in enumerate(a) if places.get(key)])


def _common_start(a: Sequence[Hashable], b: Sequence[Hashable]) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _walk(a: list[Hashable], b: list[Hashable]) -> list[tuple[int, int]]:
    """Pairs for text that repeats itself and has no anchors: go along both, and get back in step after a difference."""
    pairs, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
            continue
        del pairs[max(0, len(pairs) - _DOUBTFUL_OPS) :]
        step = next(((x, y) for x, y in _SKIPS if a[i + x : i + x + 2 * _REACH] == b[j + y : j + y + 2 * _REACH]), None)
        if step is None:
            break
        i, j = i + step[0], j + step[1]
    return pairs


def _overlap(a: Counter[Hashable], b: Counter[Hashable]) -> float:
    total = (a | b).total()
    return (a & b).total() / total if total else 1.0


class InStep:
    """Pairs ops by their labels alone, going along both sides. It is quick, and right where little has changed."""

    def __init__(self, labels: Labels) -> None:
        self.partner: dict[Op, Op] = {}
        self._label = labels.__getitem__

    def align(self, a: list[Op], b: list[Op]) -> None:
        if len(a) == len(b) and [op.name for op in a] == [op.name for op in b]:
            self.partner.update(zip(a, b, strict=True))
            return
        keys_a, keys_b = list[Hashable](map(self._label, a)), list[Hashable](map(self._label, b))
        i = j = 0
        for x, y in [*_walk(keys_a, keys_b), (len(a), len(b))]:
            if x > i and y > j:
                end = _common_start(keys_a[i:x][::-1], keys_b[j:y][::-1])
                pairs = [
                    *zip(a[i : x - end], b[j : y - end], strict=False),
                    *zip(a[x - end : x], b[y - end : y], strict=True),
                ]
                self.partner.update(pair for pair in pairs if pair[0].name == pair[1].name)
            if x < len(a):
                self.partner[a[x]] = b[y]
            i, j = x + 1, y + 1


class Aligner:
    """`partner` has the pairs that are found, from the first dump to the second."""

    def __init__(self, a: Fingerprints, b: Fingerprints, labels: Labels) -> None:
        self.partner: dict[Op, Op] = {}
        self._a, self._b, self._labels = a, b, labels
        self._keys: list[Key] = [
            lambda side, op: hash((side.sources[op], side.users[op])),
            Fingerprints.neighbours,
            lambda side, op: side.contents[op],
            lambda side, op: labels[op],
            lambda side, op: (op.name, str(op.attributes.get("sym_name"))),
            lambda side, op: op.name,
        ]

    def align(self, a: list[Op], b: list[Op], level: int = 0, rounds: int = 0) -> None:
        if not a or not b:
            return
        if len(a) == len(b) == 1:
            if a[0].name == b[0].name:
                self.partner[a[0]] = b[0]
            return
        if not level and list(map(self._a.sources.get, a)) == list(map(self._b.sources.get, b)):
            self.partner.update(zip(a, b, strict=True))
            return
        if level and len(a) * len(b) <= _MAX_TABLE_CELLS:
            self._by_likeness(a, b)
            return
        if level == len(self._keys) + 2:
            return
        repeats = level >= len(self._keys)  # The last resorts: by label, and then by name, however often they occur.
        key = self._keys[(3, 5)[level - len(self._keys)] if repeats else level]
        keys_a, keys_b = [key(self._a, op) for op in a], [key(self._b, op) for op in b]
        if keys_a == keys_b:
            self.partner.update(zip(a, b, strict=True))
            return
        pairs = _anchors(keys_a, keys_b, True) if repeats else self._sure_pairs(keys_a, keys_b, level)
        again = bool(pairs) and rounds < _MAX_ROUNDS and not repeats  # In a shorter stretch, more keys are unique.
        i = j = 0
        for x, y in [*pairs, (len(a), len(b))]:
            if x > i and y > j:
                self.align(a[i:x], b[j:y], level + (not again), rounds + again)
            if x < len(a):
                self.partner[a[x]] = b[y]
            i, j = x + 1, y + 1

    def _sure_pairs(self, a: list[Hashable], b: list[Hashable], level: int) -> list[tuple[int, int]]:
        start = _common_start(a, b)
        end = _common_start(a[start:][::-1], b[start:][::-1])
        if level:
            overlap = max(0, start + _common_start(a[::-1], b[::-1]) - min(len(a), len(b)))
            start, end = max(0, start - _DOUBTFUL_OPS - min(overlap, _DOUBTFUL_OPS)), max(0, end - _DOUBTFUL_OPS)
        middle_a, middle_b = a[start : len(a) - end], b[start : len(b) - end]
        middle = _anchors(middle_a, middle_b, False)
        if not middle and level and len(middle_a) * len(middle_b) > _MAX_TABLE_CELLS:
            middle = _walk(middle_a, middle_b)
        return [
            *((at, at) for at in range(start)),
            *((start + x, start + y) for x, y in middle),
            *((len(a) - back, len(b) - back) for back in range(end, 0, -1)),
        ]

    def _by_likeness(self, a: list[Op], b: list[Op]) -> None:
        """The pairs with the greatest sum of likeness, from a small table."""
        traits = {op: self._traits(op) for op in (*a, *b)}
        best = [[0.0] * (len(b) + 1) for _ in range(len(a) + 1)]
        for i in range(len(a) - 1, -1, -1):
            for j in range(len(b) - 1, -1, -1):
                paired = best[i + 1][j + 1] + self._likeness(a[i], b[j], traits) if a[i].name == b[j].name else 0
                best[i][j] = max(paired, best[i + 1][j], best[i][j + 1])
        i = j = 0
        while i < len(a) and j < len(b):
            if best[i][j] == best[i][j + 1]:
                j += 1
            elif best[i][j] == best[i + 1][j]:
                i += 1
            else:
                self.partner[a[i]] = b[j]
                i, j = i + 1, j + 1

    def _traits(self, op: Op) -> tuple[Counter[Hashable], Counter[Hashable]]:
        """The labels of the op's users, and of the ops inside it."""
        users = [self._labels[user] for value in op.results[:_MAX_USERS] for user in value.uses[:_MAX_USERS]]
        return Counter(users), Counter([self._labels[inner] for inner in op.walk()][1:])

    def _likeness(self, x: Op, y: Op, traits: dict[Op, tuple[Counter[Hashable], Counter[Hashable]]]) -> float:
        labels, (users_x, inside_x), (users_y, inside_y) = self._labels, traits[x], traits[y]
        score = 1.0 + 6 * (labels[x] == labels[y]) + ([v.type for v in x.results] == [v.type for v in y.results])
        score += (self._a.sources[x] == self._b.sources[y]) + (self._a.users[x] == self._b.users[y])
        score += 2 * _overlap(users_x, users_y) + 4 * (inside_x & inside_y).total()
        if "sym_name" in x.attributes:
            score += 20 * (x.attributes["sym_name"] == y.attributes.get("sym_name"))
        for u, v in zip(x.operands[:_MAX_USERS], y.operands, strict=False):
            if u.index == v.index and u.owner is not None and v.owner is not None:
                same = self.partner.get(u.owner) is v.owner
                score += (1.5 * same + 0.5 * (labels[u.owner] == labels[v.owner])) / min(len(x.operands), _MAX_USERS)
        for u, v in zip(x.results[:_MAX_USERS], y.results, strict=False):
            users = set(v.uses[:_MAX_USERS])
            agreeing = sum(self.partner.get(user) in users for user in u.uses[:_MAX_USERS])
            score += 2 * agreeing / max(1, len(users))
        return score
