"""The order of the work, and the learning rate along it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from tercet.arrays import offsets_of
from tercet.embedding.corpus import Shard
from tercet.embedding.sampling import Passages
from tercet.embedding.settings import ModelSettings


@dataclass(frozen=True)
class Job:
    """Some tens of milliseconds of training, at one learning rate."""

    passages: Passages
    rate: float
    epochs: float
    """How much of an epoch this is."""
    seed: int


def rate_at(progress: float, settings: ModelSettings) -> float:
    """The learning rate after this many epochs."""
    return settings.learning_rate * (1 - progress / settings.epochs)


def job_size(settings: ModelSettings) -> int:
    """The most positions in a job: few enough that an interrupt never waits long."""
    work = max(settings.dimensions, 128) * (1 + max(settings.negatives, settings.window // 8))
    return max(256, 100_000_000 // work)


def plan_jobs(
    shard: Shard,
    stretch: tuple[float, float],
    settings: ModelSettings,
    threads: int,
    random: Generator,
) -> list[Job]:
    """One pass over a shard, in random order, between two points of the schedule (in epochs)."""
    total = shard.positions
    size = min(job_size(settings), max(2048, total // (6 * threads) + 1))
    passages = Passages.cut(shard, range(len(shard)), size)
    passages = passages[random.permutation(len(passages.documents))]
    done = offsets_of(passages.lengths)
    cuts = np.unique(done.searchsorted(np.append(np.arange(0, total, size), total)))
    progress = np.interp(done[cuts], (0, total), stretch).tolist()
    seeds = random.integers(2**63, size=len(cuts) - 1).tolist()
    return [
        Job(passages[start:stop], rate_at((before + after) / 2, settings), after - before, seed)
        for (start, stop), (before, after), seed in zip(
            pairwise(cuts), pairwise(progress), seeds, strict=True
        )
    ]
