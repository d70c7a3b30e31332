import json
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

import pimviz
from pimviz import PimvizError
from pimviz.support.progress import watching
from tests.analysis.sweeps.arrival import Arrival

ROB = "core_config.rob_size"
GRID = {ROB: range(1, 11), "network_config.bus_width": [0, 8, 16, 32, 64]}


@pytest.fixture(scope="module")
def expected(program, chip):
    return pimviz.sweep(program, chip, GRID)


@pytest.fixture
def traveller(program, tmp_path):
    """The program, and a function that gives the ids of the processes that have unpacked it, once for each time."""
    log = tmp_path / "arrivals"
    return replace(program, config={"arrival": Arrival(log)}), lambda: log.read_text().split()


def test_threads_are_left_running(program, chip, expected):
    with ThreadPoolExecutor(3) as pool:
        pd.testing.assert_frame_equal(pimviz.sweep(program, chip, GRID, pool), expected)
        assert pool.submit(int).result() == 0
    with pytest.raises(PimvizError, match="Executor or a Dask client"):
        pimviz.sweep(program, chip, GRID, 4)


def test_processes_get_the_program_once_and_a_broken_pool_loses_nothing(traveller, chip, expected, tmp_path):
    program, arrivals = traveller
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        pd.testing.assert_frame_equal(pimviz.sweep(program, chip, GRID, pool), expected)
        assert len(arrivals()) == len(set(arrivals())) <= 2
        victims = [pool.submit(os.getpid).result()]

        def kill_one(label, fraction):
            if fraction > 0.3 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        with watching(kill_one), pytest.raises(PimvizError, match="the same call does the rest"):
            pimviz.sweep(program, chip, GRID, pool, output=tmp_path / "out.jsonl")
    assert 15 <= len(pimviz.read_sweep(tmp_path / "out.jsonl")) < 50
    pd.testing.assert_frame_equal(pimviz.sweep(program, chip, GRID, output=tmp_path / "out.jsonl"), expected)


def test_a_cluster_that_loses_a_worker(cli, traveller, chip, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    program, arrivals = traveller
    status_pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}  # Dask serves them even with no dashboard.
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": status_pages}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        victims = [next(iter(workers.values()))]

        def kill_one(label, fraction):
            if fraction > 0.3 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        with watching(kill_one):
            frame = pimviz.sweep(program, chip, GRID, client, output=tmp_path / "out.jsonl")
        assert not victims
        pd.testing.assert_frame_equal(frame, expected)
        assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 1 + len(expected)
        assert [arrivals().count(str(pid)) for pid in workers.values()] == [1, 1]

        status, out, _ = cli(
            "sweep", program.path, chip.path, "-s", f"{ROB}=4", "--json", "--scheduler", cluster.scheduler_address
        )
        assert (status, json.loads(out)[0]["latency_ns"]) == (0, pimviz.simulate(program, chip).latency_ns)
        left = client.run(lambda dask_worker: [name for name in dask_worker.plugins if "pimviz" in name])
        assert not any(left.values())
    with pytest.raises(PimvizError, match="the Dask client is closed"):
        pimviz.sweep(program, chip, GRID, client)
