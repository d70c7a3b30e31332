"""The schedulers' quality and speed: `python -m tests.benchmarks.scheduling [PYTHON_WITH_SAGA]`.

SAGA (`anrg-saga` on PyPI) is no dependency. Give the Python of an environment that has it to run it side by side.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import pimviz
from pimviz.support.compiling import always_compiled
from tests.analysis.scheduling.checker import faults
from tests.analysis.scheduling.graphs import KINDS, make_graph
from tests.benchmarks.measure import cpu_seconds, peak_megabytes, show
from tests.shared import CORPUS

GRAPHS = CORPUS / "graphs"
PEER_SCHEDULERS = ["Heft", "Cpop", "ETF", "MCT", "FCP", "FLB", "MinMin", "MaxMin", "Sufferage"]


def saga(python, path, cores, *names):
    command = [python, Path(__file__).with_name("saga_peer.py"), path, str(cores), *names]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def written(folder, kind, count, ratio=1.0):
    path = folder / f"{kind}_{count}.json"
    path.write_text(json.dumps(make_graph(kind, count, ratio, seed="benchmark")))
    return path


def checked(path, cores, algorithm):
    result = pimviz.schedule(path, cores, algorithm)
    assert faults(json.loads(path.read_text()), result, cores) == []
    return result.makespan


def quality():
    rows = json.loads((GRAPHS / "expected.json").read_text())
    lengths = {"the peer": [row["peer_makespan"] for row in rows]}
    lengths |= {
        name: [checked(GRAPHS / row["graph"], row["cores"], name) for row in rows] for name in ("heft", "dcp", "best")
    }
    for name, found in lengths.items():
        excess = [length / row["optimum"] - 1 for length, row in zip(found, rows, strict=True) if row["optimum"]]
        figure = f"{statistics.mean(excess):.2%}, {max(excess):.1%}"
        show(f"{name}: mean and worst excess over {len(excess)} proved optima", figure, "mean <= 1%" * (name == "best"))
    ratios = [ours / theirs for ours, theirs in zip(lengths["best"], lengths["the peer"], strict=True)]
    show(
        f"best / the peer on {len(rows)} rows: mean, worst", f"{statistics.mean(ratios):.3f}, {max(ratios):.3f}", "<= 1"
    )


def unseen(python, folder):
    ratios = []
    for number, kind in enumerate(KINDS):
        path, cores = written(folder, kind, 120, [0.2, 1, 5][number % 3]), [4, 8][number % 2]
        theirs = min(result["makespan"] for result in saga(python, path, cores, *PEER_SCHEDULERS).values())
        ratios.append(checked(path, cores, "best") / theirs)
    show(
        f"best / SAGA's best on {len(ratios)} new graphs: mean, worst",
        f"{statistics.mean(ratios):.3f}, {max(ratios):.3f}",
    )


def speed(python, path, cores):
    graph = pimviz.read_graph(path)
    theirs = python and saga(python, path, cores, "Heft")["Heft"]["cpu_s"]
    if theirs:
        show(f"{path.stem} on {cores} cores: SAGA's HEFT", f"{theirs:.2f} s")
    for name, target in (("heft", "100" * (len(graph.tasks) >= 2000)), ("best", "1"), ("dcp", "")):
        ours = cpu_seconds(lambda name=name: pimviz.schedule(graph, cores, name), repeat=2)
        ratio = f"{theirs / ours:,.1f} times as fast{target and f' (target: over {target})'}" if theirs else ""
        show(f"{path.stem} on {cores} cores: {name}", f"{ours:.4f} s", ratio)


def scale(folder):
    unlimited = {}
    for kind, count in (("layered", 100_000), ("sparse", 100_000), ("layered", 600_000)):
        path = written(folder, kind, count)
        show(f"{path.stem}: read_graph", f"{cpu_seconds(lambda path=path: pimviz.read_graph(path), 1):.2f} s")
        graph = pimviz.read_graph(path)
        for cores, name in ((16, "heft"), (None, "heft"), (256, "best")):
            seconds = cpu_seconds(lambda graph=graph, cores=cores, name=name: pimviz.schedule(graph, cores, name), 1)
            show(f"{path.stem}: {name}, cores={cores}", f"{seconds:.2f} s")
            if cores is None:
                unlimited[path.stem] = seconds
    ratio = unlimited["layered_600000"] / unlimited["layered_100000"]
    show("heft, cores=None: 600,000 tasks / 100,000", f"{ratio:.1f}", "<= 8")
    path = folder / "layered_100000.json"
    memory = peak_megabytes(f"import pimviz; pimviz.schedule({str(path)!r}, 16, 'heft')")
    show(f"{path.stem}: peak memory of a process that reads it and runs HEFT", f"{memory:.0f} MB")


def main(python=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with always_compiled():
            pimviz.schedule(written(folder, "layered", 60), 3)  # Compile first.
        if GRAPHS.is_dir():
            quality()
            speed(python, GRAPHS / "layered_2000_ccr1.json", 16)
            speed(python, GRAPHS / "fft_1024_ccr5.json", 16)
        speed(python, written(folder, "sparse", 1000, 5), 2)
        if python:
            unseen(python, folder)
        scale(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
