"""Training on several machines: each takes some documents, and their changes are merged.

A document's vector has one owner in each round. The word and concept tables are shared: every
shard starts a round from the same copy and returns the rows that it changed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from tercet.arrays import Floats, Ints, offsets_of
from tercet.embedding.corpus import Shard
from tercet.embedding.merging import Change, adasum, apply, change_since, halved, restored
from tercet.embedding.state import State

if TYPE_CHECKING:
    from tercet.embedding.trainer import Trainer

_MERGES_PER_EPOCH = 4
_LARGE_TABLE = 1 << 24
"""Floats from which moving a table rivals training it, so that it is merged half as often."""
_TASK_POSITIONS = 40_000_000
"""About the most that a worker is sent at once."""
_RUNS_PER_TASK = 32
"""A task is this many runs of consecutive documents, since a collection may be sorted by topic."""

Mapper = Callable[[Callable[[Any, Any], Any], Any, Iterable[Any]], Iterator[Any]]


class _Run(NamedTuple):
    shard: Shard
    rows: Ints
    """Of its documents' vectors."""


class _Task(NamedTuple):
    runs: list[Shard]
    vectors: Floats
    stretch: tuple[float, float]
    seed: int


class _Outcome(NamedTuple):
    changes: list[Change]
    vectors: Floats
    loss: float
    targets: int


def _train_task(shared: tuple["Trainer", list[Ints]], task: _Task) -> _Outcome:
    trainer, before = shared
    tables = list(map(restored, before))
    state = State(tables[0], tables[-1], task.vectors.copy())
    loss, targets = trainer.train_shard(
        state, Shard.joined(task.runs), 0, task.stretch,
        threads=1, random=default_rng(task.seed), advance=lambda amount: None,
    )  # fmt: skip
    changes = list(map(change_since, before, tables))
    return _Outcome(changes, state.documents, loss, targets)


def _runs(shard: Shard, first_row: int, positions: int) -> Iterator[_Run]:
    marks = np.arange(shard.offsets[0], shard.offsets[-1], positions)
    for start, stop in pairwise(sorted({*shard.offsets.searchsorted(marks).tolist(), len(shard)})):
        yield _Run(shard.part(start, stop), np.arange(first_row + start, first_row + stop))


@dataclass(frozen=True)
class ShardedTrainer:
    """Shares out a `Trainer`'s work."""

    trainer: "Trainer"
    slots: int
    map: Mapper

    def _merges(self, state: State) -> int:
        size = self.trainer.settings.dimensions * len(state.outputs)
        return _MERGES_PER_EPOCH if size < _LARGE_TABLE else _MERGES_PER_EPOCH // 2

    def appetite(self, state: State, sizes: Sequence[int], total: int) -> int:
        """How many of the next shards come nearest to one round, and at least one."""
        wanted = min(total / self._merges(state), _TASK_POSITIONS * self.slots)
        return int(np.abs(np.cumsum(sizes) - wanted).argmin()) + 1

    def train_shards(
        self,
        state: State,
        shards: Sequence[tuple[Shard, int]],
        stretch: tuple[float, float],
        *,
        random: Generator,
        advance: Callable[[float], None],
    ) -> tuple[float, int]:
        """Like `Trainer.train_shard`, for shards that each come with their first row."""
        count = self.slots * max(round(self._merges(state) * (stretch[1] - stretch[0])), 1)
        length = ceil(sum(shard.positions for shard, _ in shards) / (count * _RUNS_PER_TASK)) or 1
        runs = [run for shard, first_row in shards for run in _runs(shard, first_row, length)]
        order = random.permutation(len(runs))
        done = offsets_of([runs[number].shard.positions for number in order])
        groups = np.split(order, done.searchsorted(np.linspace(0, done[-1], count + 1)[1:-1]))
        stretches = list(pairwise(np.linspace(*stretch, count + 1).tolist()))
        seeds = random.integers(2**63, size=count).tolist()
        loss, targets = 0.0, 0
        for first in range(0, count, self.slots):
            tasks, owned = [], []
            for number in range(first, first + self.slots):
                if chosen := [runs[place] for place in groups[number]]:
                    owned.append(np.concatenate([run.rows for run in chosen]))
                    texts, vectors = [run.shard for run in chosen], state.documents[owned[-1]]
                    tasks.append(_Task(texts, vectors, stretches[number], seeds[number]))
            for rows, task, outcome in zip(owned, tasks, self._round(state, tasks), strict=True):
                state.documents[rows] = outcome.vectors
                loss, targets = loss + outcome.loss, targets + outcome.targets
                advance(sum(run.positions for run in task.runs))
        return loss, targets

    def _round(self, state: State, tasks: list[_Task]) -> list[_Outcome]:
        if not tasks:
            return []
        sent = [halved(table, self.trainer.settings.dimensions) for table in state.tables]
        outcomes: list[_Outcome] = list(self.map(_train_task, (self.trainer, sent), tasks))
        for place, table in enumerate(state.tables):
            apply(table, adasum([outcome.changes[place] for outcome in outcomes]))
        return outcomes
