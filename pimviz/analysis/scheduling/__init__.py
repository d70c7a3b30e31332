"""Task graphs, from a `spat` dump or a JSON file, and their schedules."""

from pimviz.analysis.scheduling.extraction import has_tasks, task_graph
from pimviz.analysis.scheduling.graph import TaskGraph, read_graph
from pimviz.analysis.scheduling.schedules import Schedule, as_graph, schedule

__all__ = ["Schedule", "TaskGraph", "as_graph", "has_tasks", "read_graph", "schedule", "task_graph"]
