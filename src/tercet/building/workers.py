"""Runs jobs on threads. The jobs' kernels release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from tercet.arrays import Ints
from tercet.cluster import current_cluster

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")


def in_order(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int) -> Iterator[Result]:
    """Like `map`, reading only a few jobs ahead, so that a stream stays a stream."""
    if threads == 1:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def spread(
    work: Callable[[Shared, Job], Result], shared: Shared, jobs: Iterable[Job], threads: int
) -> Iterator[Result]:
    """`in_order`, but on the cluster if there is one. The work must not need the index's folder."""
    cluster = current_cluster()
    if cluster is None:
        return in_order(partial(work, shared), jobs, threads)
    return cluster.map(work, shared, jobs)


def chunks(sizes: Ints, limit: int) -> list[Ints]:
    """Runs of consecutive indices whose sizes add up to about the limit."""
    totals = np.cumsum(sizes, dtype=np.int64) // limit
    cuts = [0, *(np.flatnonzero(np.diff(totals)) + 1).tolist(), len(sizes)]
    return [np.arange(start, stop) for start, stop in pairwise(cuts) if stop > start]
