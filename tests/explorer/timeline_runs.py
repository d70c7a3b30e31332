"""A run of each kind that Timeline and Traffic show."""

import functools

import numpy as np

import pimviz
from tests.analysis.diff.runs import RELU, foreign, pipeline, run

HOSTILE = "</script><img src=x onerror=alert(1)>"
THROUGHPUT = {"sim_config.sim_mode": 0, "sim_config.sim_time": 0.0004}


def deadlock_in_throughput():
    """Cores 0 and 1 each send first. Core 2 goes round and round."""
    ring = [[{"op": op, "core": other, "size": 8} for op in ("send", "recv")] for other in (1, 0)]
    return run(*ring, [RELU], **THROUGHPUT)


def many_cores():
    return foreign(
        *((core, "mac", "pe", 7 * step + core, 7 * step + core + 2) for core in range(130) for step in range(40))
    )


_MAKERS = {
    "layers": lambda: pimviz.load(pimviz.example("network")).trace,
    "fractions": lambda: pipeline(**{"core_config.period": 0.7, "core_config.matrix_config.period": 0.78125}),
    "throughput": lambda: pipeline(**THROUGHPUT | {"sim_config.sim_time": 0.004}),
    "deadlock": deadlock_in_throughput,
    "stuck": lambda: pimviz.load(pimviz.example("hang")).trace,
    "lowered": lambda: pimviz.simulate(
        pimviz.lower(list(pimviz.load(pimviz.example("tiled_conv")).dumps.values())[-1])
    ),
    "foreign": lambda: foreign(
        (2, HOSTILE, HOSTILE, 5e9, 6e9 + 0.25),
        (2, "b", "pe", 1, 1),
        (7, "send", "dma", 3, 9),
        (7, "c", "dma", 3, np.nan),
    ),
    "many cores": many_cores,
    "empty": lambda: run([]),
}
KINDS = list(_MAKERS)


@functools.cache
def run_of(kind):
    return _MAKERS[kind]()


def some_window(trace, rng):
    length = trace.length_ns or 1.0
    start = rng.uniform(0, 0.9 * length)
    return [start, start + length * 10 ** rng.uniform(-2.5, 0)]


def assert_same(ours, theirs, place=""):
    """`theirs` has come back from a script, as JSON."""
    if isinstance(ours, dict):
        for name, value in ours.items():
            assert_same(value, theirs[name], f"{place}.{name}")
        return
    try:
        numbers = None if isinstance(ours, str) else np.array(ours, float)
    except (TypeError, ValueError):
        numbers = None
    if numbers is not None:
        np.testing.assert_allclose(np.array(theirs, float), numbers, rtol=1e-7, atol=1e-14, err_msg=place)
    elif isinstance(ours, str):
        assert ours == theirs, place
    else:
        assert len(ours) == len(theirs), place
        for at, (one, other) in enumerate(zip(ours, theirs, strict=True)):
            assert_same(one, other, f"{place}[{at}]")


def assert_same_figure(ours, theirs):
    """The figure's own hover labels are left out in the page, where the script has better ones."""
    drawn = [
        {
            trace["uid"]: trace
            for trace in each["data"]
            if trace.get("visible", True) and trace.get("uid", "hover") != "hover"
        }
        for each in (ours, theirs)
    ]
    assert list(drawn[0]) == list(drawn[1])
    assert_same(*drawn)
    assert_same({name: part for name, part in ours["layout"].items() if name != "title"}, theirs["layout"])
