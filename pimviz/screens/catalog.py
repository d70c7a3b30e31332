"""Every screen."""

from pimviz.screens import (
    compare,
    memory,
    overview,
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
    schedule.SCREEN,
    timeline.SCREEN,
    traffic.SCREEN,
    compare.SCREEN,
    values.SCREEN,
    sweep.SCREEN,
]
