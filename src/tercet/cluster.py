"""Runs the same jobs on a Dask cluster that otherwise run on threads.

The calling process keeps the only copy of anything that matters, and workers hold no state that
cannot be sent again, so losing a worker costs only the jobs that it was running.
"""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import cycle
from typing import Any, TypeVar

from tercet.errors import TercetError, import_extra

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")

_PATIENCE_SECONDS = 10


class _Parcel:
    """Keeps Dask from looking inside a value for tasks to run."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unchanged(parcel: _Parcel) -> _Parcel:
    return parcel


def _call(work: _Parcel, shared: _Parcel, job: _Parcel) -> Any:
    return work.value(shared.value, job.value)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def slots(self) -> int:
        """How many jobs run at once."""
        return max(sum(self._client.nthreads().values()), 1)

    def map(
        self, work: Callable[[Shared, Job], Result], shared: Shared, jobs: Iterable[Job]
    ) -> Iterator[Result]:
        """`work(shared, job)` for each job, in order. `shared` travels to each worker once."""
        running: deque[Any] = deque()
        # A task rather than scattered data, so that the scheduler can send it again by itself.
        sent = self._submit(_unchanged, _Parcel(shared))
        slots = [name for name, threads in self._client.nthreads().items() for _ in range(threads)]
        for job, worker in zip(jobs, cycle(slots or [None])):
            # Left alone, Dask would queue every job on the worker that has `shared`.
            place = {"workers": [worker], "allow_other_workers": True} if worker else {}
            running.append(self._submit(_call, _Parcel(work), sent, _Parcel(job), **place))
            if len(running) > 2 * len(slots):
                yield _result(running.popleft())
        while running:
            yield _result(running.popleft())

    def _submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False, **options)


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker as error:
        raise TercetError("One job stopped several workers in turn. See their logs.") from error
    except CancelledError as error:
        raise TercetError("The connection to the cluster's scheduler was lost.") from error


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
