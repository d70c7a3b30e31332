"""Small runs whose times can be worked out by hand."""

import pandas as pd

import pimviz
from pimviz.core.isa import assemble, default_chip, program_from_cores
from pimviz.core.trace import trace_from_events

GLOBAL_READ = "global_memory_config.read_latency_cycle"

LOAD = {"op": "ld", "size": 16}
RELU = {"op": "vrelu", "len": 16}


def program(*cores):
    return program_from_cores(dict(enumerate(map(assemble, cores))), {core: [] for core in range(len(cores))})


def run(*cores, **settings):
    """The cores' instructions on the default chip, with `settings` changed."""
    code = program(*cores)
    return pimviz.simulate(code, default_chip(code).replace(settings))


def foreign(*events, name="other.csv"):
    """Another simulator's trace of `(core, op, unit, start_ns, end_ns)`."""
    frame = pd.DataFrame(events, columns=["core", "op", "unit", "start_ns", "end_ns"])
    return trace_from_events(frame.astype({"start_ns": float, "end_ns": float}), name)


def pipeline(**settings):
    workspace = pimviz.load(pimviz.example("pipeline"))
    return pimviz.simulate(workspace.program, workspace.chip.replace(settings))
