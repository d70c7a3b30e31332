"""Every screen."""

from pimviz.screens import memory, overview, strided
from pimviz.screens.core import Screen

SCREENS: list[Screen] = [
    overview.SCREEN,
    strided.SCREEN,
    memory.SCREEN,
]
