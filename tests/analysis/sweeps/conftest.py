import pytest

import pimviz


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

    def simulate(program, chip, events):
        assert not events
        chips.append(chip)
        return pimviz.simulate(program, chip, events=events)

    monkeypatch.setattr("pimviz.analysis.sweeps.workers.simulate", simulate)
    return chips
