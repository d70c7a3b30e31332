"""Running a program, to find its time and energy."""

from pimviz.core.sim.simulation import simulate

__all__ = ["simulate"]
