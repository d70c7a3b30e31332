"""Every screen."""

from pimviz.screens import (
    compare,
    generators,
    memory,
    memory_program,
    overview,
    patterns,
    schedule,
    source,
    source_program,
    strided,
    sweep,
    timeline,
    traffic,
    values,
)
from pimviz.screens.core import Screen

SCREENS: list[Screen] = [
    overview.SCREEN,
    source.SCREEN,
    source_program.SCREEN,
    strided.SCREEN,
    memory.SCREEN,
    memory_program.SCREEN,
    schedule.SCREEN,
    timeline.SCREEN,
    traffic.SCREEN,
    compare.SCREEN,
    values.SCREEN,
    patterns.SCREEN,
    generators.SCREEN,
    sweep.SCREEN,
]
