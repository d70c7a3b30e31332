"""Every screen."""

from pimviz.explorer.core import Screen
from pimviz.explorer.screens.compare import view as compare
from pimviz.explorer.screens.generators import view as generators
from pimviz.explorer.screens.memory import view as memory
from pimviz.explorer.screens.memory_program import view as memory_program
from pimviz.explorer.screens.overview import view as overview
from pimviz.explorer.screens.patterns import view as patterns
from pimviz.explorer.screens.schedule import view as schedule
from pimviz.explorer.screens.source import view as source
from pimviz.explorer.screens.source_program import view as source_program
from pimviz.explorer.screens.strided import view as strided
from pimviz.explorer.screens.sweep import view as sweep
from pimviz.explorer.screens.timeline import view as timeline
from pimviz.explorer.screens.traffic import view as traffic
from pimviz.explorer.screens.values import view as values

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
