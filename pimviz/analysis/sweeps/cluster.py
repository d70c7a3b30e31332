"""Running points on a Dask cluster."""

from __future__ import annotations

import contextlib
import uuid
from collections.abc import Iterator

from distributed import Client, WorkerPlugin, get_worker

from pimviz.analysis.sweeps.results import Outcome
from pimviz.analysis.sweeps.workers import Job, Submit, Task, run_task
from pimviz.support.errors import PimvizError

_CONNECT_SECONDS = 10


class _Delivery(WorkerPlugin):
    """Dask gives a plugin to each worker once, also to one that joins later. Scattered data can die with a worker."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _run_point(delivery: str, task: Task) -> Outcome:
    return run_task(get_worker().plugins[delivery].job, task)


@contextlib.contextmanager
def on_cluster(job: Job, client: Client) -> Iterator[Submit]:
    if client.status != "running":
        raise PimvizError(f"the Dask client is {client.status}")
    delivery = f"pimviz-sweep-{uuid.uuid4().hex}"
    client.register_plugin(_Delivery(job), name=delivery)
    executor = client.get_executor(pure=False)
    try:
        yield lambda task: executor.submit(_run_point, delivery, task)
    finally:
        if client.status == "running":
            with contextlib.suppress(OSError, ValueError):  # A worker, or the scheduler, is gone already.
                client.unregister_worker_plugin(delivery)


def connect(address: str) -> Client:
    """A client of the scheduler at that address."""
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PimvizError(f"there is no Dask scheduler at {address}: {error}") from error
