import pytest

import pimviz
from pimviz.core.sim.simulation import simulate_totals


@pytest.fixture(scope="session")
def program():
    return pimviz.read_program(pimviz.example("pipeline") / "program.json")


@pytest.fixture(scope="session")
def chip():
    return pimviz.read_chip(pimviz.example("pipeline") / "chip.json")


@pytest.fixture
def simulated(monkeypatch):
    """The chips that sweeps simulate in this process."""
    chips = []

    def simulate(program, chip, speedup):
        chips.append(chip)
        return simulate_totals(program, chip, speedup)

    monkeypatch.setattr("pimviz.analysis.sweeps.workers.simulate_totals", simulate)
    return chips
