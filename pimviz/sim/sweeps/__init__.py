"""One program, or several, on many chips."""

from pimviz.sim.sweeps.journal import read_sweep
from pimviz.sim.sweeps.ranking import sensitivity
from pimviz.sim.sweeps.results import is_ranking, is_sweep, sweep_inputs
from pimviz.sim.sweeps.study import sweep

__all__ = ["is_ranking", "is_sweep", "read_sweep", "sensitivity", "sweep", "sweep_inputs"]
