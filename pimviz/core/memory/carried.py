"""Values that a loop carries from one iteration to the next, solved for all iterations at once.

The body is rehearsed on a guess at every iteration's values. If each iteration then yields what the next was
guessed to start with, the guess is exact, by induction. Each round is right for one more iteration than the last,
and two leaps settle the usual cases in a few rounds: summing the changes, for values that advance, and repeating
the iterations so far, for those that swap or cycle.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pimviz.core.ir.model import Block, Value
from pimviz.core.memory.numbers import Number, Unknown, first_unknown, simplest
from pimviz.core.memory.records import NotUnderstood, View
from pimviz.core.memory.stated import stated_view, with_stated
from pimviz.core.memory.walk import Walk

_MAX_ROUNDS = 2048
_MAX_WORK = 60_000_000  # rounds times iterations
_ARRAYS_PER_GUESS = 5
_VISITS_PER_GUESS = 20
_EARLY_ROUNDS = 64
_EARLY_PAUSE = 4  # rounds between two leaps of one kind; after the early rounds, as many as those


def not_static(value: Value, like: Any, walk: Walk) -> View | Unknown:
    """What stands for a carried value that cannot be followed."""
    return stated_view(value, walk.top) if type(like) is View else Unknown(value)


def _numbers(held: Any) -> list[Number]:
    return held.numbers() if type(held) is View else [held]


def _same(a: Number, b: Number) -> bool:
    return type(a) is type(b) if Unknown in (type(a), type(b)) else bool(np.all(a == b))


def _handed_on(initial: Number, yielded: Number, trip: np.ndarray) -> Number:
    """What each iteration starts with, if each yields `yielded`."""
    before = np.roll(yielded, 1) if type(yielded) is np.ndarray else yielded
    return first_unknown((initial, yielded)) or simplest(np.where(trip == 0, initial, before))


def _summed(initial: Number, change: Number, trip: np.ndarray) -> np.ndarray:
    """What each iteration starts with, if each adds `change`."""
    total = np.cumsum(np.broadcast_to(change, len(trip))) - change
    return initial + total - total[np.arange(len(trip)) - trip]


def _repeated(values: np.ndarray, trip: np.ndarray, exact: int) -> np.ndarray:
    """The values, with the latest of the first `exact` trips continued if they repeat with a steady gain."""
    start = exact // 4  # The first trips may differ from the rest.
    known = np.flatnonzero((trip >= start) & (trip < exact))
    for period in range(1, (exact - start - 1) // 2 + 1):
        seen = known[trip[known] > start + period]
        if (values[seen] - values[seen - period] == values[seen - 1] - values[seen - 1 - period]).all():
            later = np.flatnonzero(trip >= exact)
            laps, phase = np.divmod(trip[later] - start, period)
            model = later - trip[later] + start + phase
            values = values.copy()
            values[later] = values[model] + laps * (values[model + period] - values[model])
            break
    return values


def _next_guess(initial: Number, guess: Number, yielded: Number, trip: np.ndarray, rounds: int) -> Number:
    handed = _handed_on(initial, yielded, trip)
    if type(handed) is not np.ndarray or type(guess) is Unknown or _same(handed, guess):
        return handed
    phase = rounds % (_EARLY_PAUSE if rounds < _EARLY_ROUNDS else _EARLY_ROUNDS)
    if phase == 2:
        return _summed(initial, yielded - guess, trip)
    return _repeated(handed, trip, rounds + 1) if phase == 0 else handed


def settle(
    walk: Walk,
    body: Block,
    arguments: Sequence[Value],
    initial: Sequence[Any],
    yields: Sequence[Value],
    trip: np.ndarray,
) -> bool:
    """Give each of the body's `arguments` its value in every iteration. False if that would take too long."""
    guesses = list(initial)
    for rounds in range(1, min(_MAX_ROUNDS, _MAX_WORK // max(len(trip), 1)) + 1):
        for argument, guess in zip(arguments, guesses, strict=True):
            walk.set(argument, guess)
        if not len(trip):
            return True
        if walk.visits_left < 0:
            break
        take_back = walk.checkpoint()
        with walk.at(keeps_steps=False), np.errstate(all="ignore"):  # A wrong guess may divide by zero.
            walk.run(body)
        take_back()
        walk.visit(len(arguments) * _VISITS_PER_GUESS, len(trip) * len(arguments) * _ARRAYS_PER_GUESS)
        exact = True
        for at, (argument, start, guess) in enumerate(zip(arguments, initial, guesses, strict=True)):
            yielded = walk.get(yields[at])
            if (type(yielded) is View) != (type(start) is View) or len(_numbers(yielded)) != len(_numbers(start)):
                raise NotUnderstood(f"{argument.name} starts with one type and goes on with another")
            triples = list(zip(_numbers(start), _numbers(guess), _numbers(yielded), strict=True))
            numbers = [_next_guess(*triple, trip, rounds) for triple in triples]
            exact &= all(_same(_handed_on(first, last, trip), now) for first, now, last in triples)
            if type(start) is View:
                root = guess.root if yielded.root is guess.root else None
                exact &= root is guess.root
                view = start.changed(value=argument, scope=walk.scope, root=root, source=None, window=None, outside=0)
                guesses[at] = view.with_numbers(numbers)
            else:
                guesses[at] = numbers[0]
        if exact:
            for argument in arguments:
                if type(held := walk.get(argument)) is View:
                    walk.set(argument, with_stated(held, argument))
            return True
    return False
