"""Whole dumps, from a seed."""

from dataclasses import dataclass

import numpy as np

from tests.dumps import recipes
from tests.dumps.faults import FAULTS, MEANINGFUL
from tests.dumps.writer import SPELLINGS, Module


@dataclass(frozen=True)
class Case:
    """`outputs` is `None` where a fault leaves the dump without any; `errors` has a (rule, line) for each one."""

    text: str
    inputs: list
    outputs: list | None
    errors: list

    def save(self, folder):
        path = folder / "pim1_buff.mlir"
        path.write_text(self.text)
        return path


def correct_case(seed, spelling=None, *, softmax=True):
    """A correct dump. One seed gives the same program in every spelling. No instruction computes a softmax."""
    return _case(seed, spelling, softmax, None)


def faulty_case(seed, rule, spelling=None):
    """A dump that breaks `rule` once. Successive seeds go through the ways to break it."""
    return _case(seed, spelling, False, rule)


def _case(seed, spelling, softmax, rule):
    rng = np.random.default_rng(seed)
    numbers = rng.permutation(6)[: rng.integers(2 if rule else 1, 5)].tolist()
    module = Module(rng, spelling or SPELLINGS[seed % 3], "f64" if rng.random() < 0.2 else "f32", numbers)
    choices = [recipe for recipe in recipes.RECIPES if softmax or recipe is not recipes.softmax]
    held = {core.number: recipes.load(core, rng.integers(1, 6, 2).tolist()) for core in module.cores}

    def two_cores():
        return (module.cores[k] for k in rng.permutation(len(numbers))[:2])

    # Both ends of a channel are written at one moment of this loop, so its order is one in which the cores can run.
    moments = int(rng.integers(4, 14))
    # Were a send without a partner not the last, it would take the partner of the next.
    fault_moment = moments - 1 if rule == "unmatched-channel" else rng.integers(moments)
    for moment in range(moments):
        if len(numbers) > 1 and rng.random() < 0.3:
            core, target = two_cores()
            recipes.store(target, held[target.number])
            held[target.number] = recipes.hand_over(core, held[core.number], target)
        else:
            core = module.cores[rng.integers(len(numbers))]
            held[core.number] = recipes.pick(core, choices)(core, held[core.number])
        if rule and moment == fault_moment:
            FAULTS[rule][seed % len(FAULTS[rule])](*two_cores())
    for core in module.cores:
        recipes.store(core, held[core.number])

    lines = module.lines()
    return Case(
        text="".join(f"{line.text}\n" for line in lines),
        inputs=[value.data for value in module.arguments],
        outputs=[value.data for value in module.outputs] if rule is None or rule in MEANINGFUL else None,
        errors=[(line.rule, number) for number, line in enumerate(lines, 1) if line.rule],
    )
