"""Runs the same jobs on a Dask cluster that otherwise run on threads.

The calling process keeps the only copy of anything that matters, and workers hold no state that
cannot be sent again, so losing a worker costs only the jobs that it was running.
"""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import cycle
from typing import Any, TypeVar

from tercet.errors import TercetError, import_extra

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")

_PATIENCE_SECONDS = 10
_RESTART_SECONDS = 30
"""How long each attempt waits for a worker, once work has begun."""
_ATTEMPTS = 4
_LOST = "The cluster's scheduler, or every one of its workers, was lost."


class _Parcel:
    """Keeps Dask from looking inside a value for tasks to run."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _call(work: _Parcel, shared: _Parcel, job: _Parcel) -> Any:
    return work.value(shared.value, job.value)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def slots(self) -> int:
        """How many jobs run at once."""
        return max(len(self._slots()), 1)

    def _slots(self) -> list[str]:
        with self._connected():
            return [name for name, count in self._client.nthreads().items() for _ in range(count)]

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Dask has many errors for a scheduler that has gone."""
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise TercetError(_LOST) from error
            raise

    def map(
        self, work: Callable[[Shared, Job], Result], shared: Shared, jobs: Iterable[Job]
    ) -> Iterator[Result]:
        """`work(shared, job)` for each job, in order. `shared` travels to each worker once."""
        running: deque[tuple[Job, Any]] = deque()
        slots = self._slots()
        sent, workers = self._send(shared), cycle(slots or [None])

        def start(job: Job) -> Any:
            # Left alone, Dask would queue many jobs on one worker.
            worker = next(workers)
            place = {"workers": [worker], "allow_other_workers": True} if worker else {}
            with self._connected(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                parcels = _Parcel(work), sent, _Parcel(job)
                return self._client.submit(_call, *parcels, pure=False, **place)

        def finish(job: Job, future: Any) -> Any:
            from distributed import KilledWorker

            nonlocal sent
            for _ in range(_ATTEMPTS):
                try:
                    return future.result()
                except KilledWorker:
                    break
                except CancelledError:  # every worker that had `shared` is gone, or the scheduler
                    if sent.status != "finished":
                        sent = self._send(shared)
                    future = start(job)
            raise TercetError("One job stopped several workers in turn. See their logs.")

        for job in jobs:
            running.append((job, start(job)))
            if len(running) > 2 * len(slots):
                yield finish(*running.popleft())
        while running:
            yield finish(*running.popleft())

    def _send(self, value: Any) -> Any:
        """As data, since a task's arrays would be copied many times. Workers fetch it from each
        other: Dask's broadcast never returns if one of them stops meanwhile.
        """
        for _ in range(_ATTEMPTS):
            with self._connected(), suppress(OSError, CancelledError):  # a worker stopped just then
                return self._client.scatter(_Parcel(value), hash=False, timeout=_RESTART_SECONDS)
        raise TercetError(_LOST)


_current: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


def current_cluster() -> Cluster | None:
    return _current.get()


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within this block, builds, batches of searches and batch synthesis use a Dask scheduler.

    Dask runs whatever code it is sent, so use it on trusted networks only.
    """
    if address is None:
        yield
        return
    distributed = import_extra("distributed", "cluster", "A cluster")
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TercetError(
            f"No Dask scheduler answers at {address}. Start one with: dask scheduler"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise TercetError(
                f"The cluster has no workers. Start one: dask worker {address}"
            ) from None
        token = _current.set(Cluster(client))
        try:
            yield
        finally:
            _current.reset(token)
