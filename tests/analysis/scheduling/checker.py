"""What a valid schedule is, and the two published schedulers step by step. None of it uses pimviz's code."""

from collections import defaultdict
from functools import cache
from itertools import pairwise, permutations, product


def faults(content, result, cores):
    """Everything that is wrong with a schedule of the graph that the JSON `content` describes."""
    weight = {task["id"]: task["weight"] for task in content["tasks"]}
    rows = {row["id"]: row for row in result.tasks.to_dict("records")}
    if len(result.tasks) != len(weight) or rows.keys() != weight.keys():
        return ["not every task runs once"]
    found, lanes = [], defaultdict(list)
    for task, row in rows.items():
        lanes[row["core"]].append((row["start"], row["finish"], str(task)))
        if row["start"] < 0 or row["finish"] != row["start"] + weight[task]:
            found.append(f"task {task} does not run for its weight")
    if sorted(lanes) != list(range(len(lanes))) or len(lanes) > (cores or len(weight)):
        found.append("the cores are not numbered from 0 within the limit")
    for lane in lanes.values():
        found += [f"tasks {a[2]} and {b[2]} overlap" for a, b in pairwise(sorted(lane)) if b[0] < a[1]]
    for edge in content["edges"]:
        source, target = rows[edge["source"]], rows[edge["target"]]
        if target["start"] < source["finish"] + (edge["weight"] if source["core"] != target["core"] else 0):
            found.append(f"task {target['id']} starts before the data of task {source['id']} arrives")
    if result.makespan != max((row["finish"] for row in rows.values()), default=0):
        found.append("the makespan is not the last finish")
    return found


class Naive:
    """Tasks are numbered as listed. Each scheduler gives every task's `(core, start)`."""

    def __init__(self, content):
        number = {task["id"]: index for index, task in enumerate(content["tasks"])}
        self.tasks = range(len(number))
        self.weight = [task["weight"] for task in content["tasks"]]
        self.cost = {(number[edge["source"]], number[edge["target"]]): edge["weight"] for edge in content["edges"]}
        self.parents = [[other for other in self.tasks if (other, task) in self.cost] for task in self.tasks]
        self.children = [[other for other in self.tasks if (task, other) in self.cost] for task in self.tasks]

    def _ready(self, task, core, placed):
        arrivals = (
            placed[parent][1] + self.weight[parent] + self.cost[parent, task] * (placed[parent][0] != core)
            for parent in self.parents[task]
        )
        return max(arrivals, default=0)

    def _orders(self):
        return (
            order for order in permutations(self.tasks) if all(order.index(a) < order.index(b) for a, b in self.cost)
        )

    def optimum(self, cores):
        """The shortest makespan, by trying every order and every choice of cores."""
        lengths = []
        for order, choice in product(self._orders(), product(range(cores), repeat=len(self.tasks) - 1)):
            placed, free = {}, [0] * cores
            for task, core in zip(order, (0, *choice), strict=True):
                placed[task] = core, max(free[core], self._ready(task, core, placed))
                free[core] = placed[task][1] + self.weight[task]
            lengths.append(max(free))
        return min(lengths)

    def heft(self, cores):
        @cache
        def rank(task):
            return self.weight[task] + max((self.cost[task, kid] + rank(kid) for kid in self.children[task]), default=0)

        listed, placed, lanes = [], {}, [[] for _ in range(cores or len(self.tasks))]
        while len(listed) < len(self.tasks):
            listed.append(next(t for t in self.tasks if t not in listed and set(self.parents[t]) <= set(listed)))
        for task in sorted(listed, key=lambda task: -rank(task)):
            offers = []
            for core, lane in enumerate(lanes):
                start = self._ready(task, core, placed)
                for begin, end in sorted(lane):
                    if start + self.weight[task] <= begin:
                        break
                    start = max(start, end)
                offers.append((start, core))
            start, core = min(offers)
            placed[task] = core, start
            lanes[core].append((start, start + self.weight[task]))
        return [placed[task] for task in self.tasks]

    def _times(self, lists):
        """Each task's core, earliest start and latest start; the length; and who comes before whom."""
        core = {task: index for index, tasks in enumerate(lists) for task in tasks}
        cost = {(a, b): 0 if core.get(a, -1) == core.get(b, -2) else weight for (a, b), weight in self.cost.items()}
        cost |= {pair: 0 for tasks in lists for pair in pairwise(tasks)}

        @cache
        def earliest(task):
            return max((earliest(a) + self.weight[a] + c for (a, b), c in cost.items() if b == task), default=0)

        length = max(earliest(task) + self.weight[task] for task in self.tasks)

        @cache
        def latest(task):
            return min((latest(b) - c for (a, b), c in cost.items() if a == task), default=length) - self.weight[task]

        @cache
        def after(task):
            return {later for a, b in cost if a == task for later in {b} | after(b)}

        return core, earliest, latest, length, after

    def _slot(self, lists, task, here):
        """`(overrun, position, start)`."""
        core, earliest, latest, length, after = self._times(lists)
        weight, tasks = self.weight, lists[here]
        arrivals = [earliest(p) + weight[p] + self.cost[p, task] * (core.get(p) != here) for p in self.parents[task]]
        deadlines = [latest(kid) - self.cost[task, kid] * (core.get(kid) != here) for kid in self.children[task]]
        early, late = max(arrivals, default=0), min(deadlines, default=length) - weight[task]
        slots = []
        for at in range(len(tasks) + 1):
            if not any(other in after(task) for other in tasks[:at]) and not any(task in after(t) for t in tasks[at:]):
                start = max(early, earliest(tasks[at - 1]) + weight[tasks[at - 1]]) if at else early
                pushed = start + weight[task] - latest(tasks[at]) if at < len(tasks) else 0
                slots.append((max(0, start - late, pushed), at, start))
        return min(slots)

    def dcp(self, cores):
        """Also gives each step's task, and the length after it."""
        lists, steps = [], []
        for _ in self.tasks:
            core, earliest, latest, _, _ = self._times(lists)
            urgent = sorted(self.tasks, key=lambda t, a=earliest, b=latest: (b(t) - a(t), a(t), t))
            task = next(task for task in urgent if task not in core)
            child = next((other for other in urgent if other in self.children[task]), None)
            used, lists = len(lists), [*lists, []]
            if used == cores:
                candidates = range(used)
            elif earliest(task) == latest(task):
                candidates = [*(core[t] for t in self.parents[task] + self.children[task] if t in core), used]
            else:
                candidates = [here for here in range(used) if not self._slot(lists, task, here)[0]] or [used]
            trials = []
            for here in candidates:
                overrun, at, start = self._slot(lists, task, here)
                trial = [[*tasks[:at], task, *tasks[at:]] if n == here else tasks for n, tasks in enumerate(lists)]
                if child is not None:
                    start += self._times(trial)[1](child) if child in core else self._slot(trial, child, here)[2]
                trials.append((overrun, start, len(trials), trial))
            lists = [tasks for tasks in min(trials)[3] if tasks]
            steps.append((task, self._times(lists)[3]))
        core, earliest, *_ = self._times(lists)
        return [(core[task], earliest(task)) for task in self.tasks], steps
