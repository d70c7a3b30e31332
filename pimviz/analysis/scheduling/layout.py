"""Where a picture puts each task."""

from __future__ import annotations

import numpy as np

from pimviz.analysis.scheduling.graph import TaskGraph, ends
from pimviz.analysis.scheduling.network import Links, network, parents_first

_SWEEPS = 3


def _lists(links: Links) -> list[list[int]]:
    others, first = links.task.tolist(), links.first.tolist()
    return [others[first[task] : first[task + 1]] for task in range(len(first) - 1)]


def layout(graph: TaskGraph) -> tuple[np.ndarray, np.ndarray]:
    """Each task's column, after those of all that it depends on; and its height there, between 0 and 1.

    A column is sorted by the mean height of its tasks' neighbours, so that few edges cross.
    """
    count = len(graph.tasks)
    source, target = np.hstack([ends(graph, graph.edges), ends(graph, graph.hidden_edges)])
    net = network(np.zeros(count), source, target, np.zeros(len(source)))
    parents, children, order = _lists(net.parents), _lists(net.children), parents_first(net).tolist()

    column = [0] * count
    for task in order:
        column[task] = max((column[parent] + 1 for parent in parents[task]), default=0)
    columns: dict[int, list[int]] = {}
    for task in range(count):
        if children[task] and not parents[task]:  # Beside its first child, to keep its edges short.
            column[task] = min(column[child] for child in children[task]) - 1
        columns.setdefault(column[task], []).append(task)

    height = [0.5] * count
    for sweep in range(_SWEEPS):
        neighbours = children if sweep % 2 else parents
        for _, tasks in sorted(columns.items(), reverse=bool(sweep % 2)):
            pull = {task: [height[other] for other in neighbours[task]] or [height[task]] for task in tasks}
            tasks.sort(key=lambda task: sum(pull[task]) / len(pull[task]))
            for rank, task in enumerate(tasks):
                height[task] = (rank + 0.5) / len(tasks)
    return np.array(column, dtype=np.int64), np.array(height)
