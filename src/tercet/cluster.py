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
from typing import Any, TypeVar

from tercet.errors import TercetError, import_extra

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")

_PATIENCE_SECONDS = 10
_ATTEMPTS = 5


class _Parcel:
    """Keeps Dask from looking inside a value for tasks, or scattering its items one by one."""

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
        return max(sum(self._client.nthreads().values()), 1)

    def map(
        self, work: Callable[[Shared, Job], Result], shared: Shared, jobs: Iterable[Job]
    ) -> Iterator[Result]:
        """`work(shared, job)` for each job, in order. `shared` travels to each worker once."""
        from distributed import KilledWorker

        client, running = self._client, deque[tuple[Job, Any]]()

        def send() -> Any:
            return client.scatter(_Parcel(shared), broadcast=True, hash=False)

        def submit(job: Job) -> tuple[Job, Any]:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                return job, client.submit(_call, _Parcel(work), sent, _Parcel(job), pure=False)

        def collect() -> Result:
            nonlocal sent
            job, future = running.popleft()
            for _ in range(_ATTEMPTS):
                try:
                    return future.result()  # type: ignore[no-any-return]
                except (CancelledError, KilledWorker):
                    sent = send()  # its last copy may have gone with a worker
                    job, future = submit(job)
            raise TercetError("The cluster lost the same job several times. See its workers' logs.")

        sent, ahead = send(), 2 * self.slots
        for job in jobs:
            running.append(submit(job))
            if len(running) >= ahead:
                yield collect()
        while running:
            yield collect()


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
