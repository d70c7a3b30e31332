"""One program, or several, on many chips."""

from pimviz.sim.sweeps.journal import is_sweep_file, read_sweep
from pimviz.sim.sweeps.ranking import sensitivity
from pimviz.sim.sweeps.results import is_sweep, sweep_inputs
from pimviz.sim.sweeps.study import sweep

__all__ = ["is_sweep", "is_sweep_file", "read_sweep", "sensitivity", "sweep", "sweep_inputs"]
