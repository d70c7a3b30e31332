"""Schedules a graph file with SAGA, and prints the makespan and CPU time of each scheduler as JSON.

Run by the scheduling benchmark, under a Python that has anrg-saga: saga_peer.py GRAPH CORES SCHEDULER...
"""

import itertools
import json
import logging
import sys
import time
from pathlib import Path

import saga
import saga.schedulers

logging.disable()
content, cores = json.loads(Path(sys.argv[1]).read_text()), [f"core {n}" for n in range(int(sys.argv[2]))]
links = [(a, b, 1.0) for a, b in itertools.combinations(cores, 2)] + [(a, a, float("inf")) for a in cores]
results = {}
for name in sys.argv[3:]:
    network = saga.Network.create([(core, 1.0) for core in cores], links)
    graph = saga.TaskGraph.create(
        [(str(task["id"]), task["weight"]) for task in content["tasks"]],
        [(str(edge["source"]), str(edge["target"]), edge["weight"]) for edge in content["edges"]],
    )
    start = time.process_time()
    makespan = getattr(saga.schedulers, f"{name}Scheduler")().schedule(network, graph).makespan
    results[name] = {"makespan": makespan, "cpu_s": time.process_time() - start}
print(json.dumps(results))
