"""One program, or several, on many chips."""

from pimviz.analysis.sweeps.journal import read_sweep
from pimviz.analysis.sweeps.ranking import sensitivity
from pimviz.analysis.sweeps.results import is_ranking, is_sweep, sweep_inputs
from pimviz.analysis.sweeps.study import sweep

__all__ = ["is_ranking", "is_sweep", "read_sweep", "sensitivity", "sweep", "sweep_inputs"]
