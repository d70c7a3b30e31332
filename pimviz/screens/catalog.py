"""Every screen."""

from pimviz.screens import compare, memory, overview, schedule, strided, timeline, traffic
from pimviz.screens.core import Screen

SCREENS: list[Screen] = [
    overview.SCREEN,
    strided.SCREEN,
    memory.SCREEN,
    schedule.SCREEN,
    timeline.SCREEN,
    traffic.SCREEN,
    compare.SCREEN,
]
