"""Training on several machines: each takes some documents, and their changes are merged.

A document's vector has one owner in each round. The word and concept tables are shared: every
shard starts a round from the same copy and returns the rows that it changed.
"""

from collections.abc import Callable, Iterable, Iterator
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


Mapper = Callable[[Callable[[Any, Any], Any], Any, Iterable[Any]], Iterator[Any]]


class _Task(NamedTuple):
    shard: Shard
    vectors: Floats
    stretch: tuple[float, float]
    seed: int


class _Outcome(NamedTuple):
    changes: list[Change]
    vectors: Floats
    loss: float
    targets: int


def _train_shard(shared: tuple["Trainer", list[Ints]], task: _Task) -> _Outcome:
    trainer, before = shared
    tables = list(map(restored, before))
    state = State(tables[0], tables[-1], task.vectors.copy())
    loss, targets = trainer.train_range(
        state, task.shard, range(len(task.shard)), 0, task.stretch,
        threads=1, random=default_rng(task.seed), advance=lambda amount: None,
    )  # fmt: skip
    changes = list(map(change_since, before, tables))
    return _Outcome(changes, state.documents, loss, targets)


def _select(shard: Shard, docs: Ints) -> Shard:
    starts, stops = shard.offsets[docs], shard.offsets[docs + 1]
    parts = list(map(slice, starts.tolist(), stops.tolist()))

    def joined(rows: Ints) -> Ints:
        return np.concatenate([rows[part] for part in parts])

    concepts = None if shard.concepts is None else joined(shard.concepts)
    return Shard(joined(shard.words), concepts, offsets_of(stops - starts))


@dataclass(frozen=True)
class ShardedTrainer:
    """Stands in for a `Trainer`, whose own `train_range` does each shard's work."""

    trainer: "Trainer"
    shards: int
    map: Mapper

    def train_range(
        self,
        state: State,
        shard: Shard,
        documents: range,
        first_row: int,
        stretch: tuple[float, float],
        *,
        threads: int,
        random: Generator,
        advance: Callable[[float], None],
    ) -> tuple[float, int]:
        size = self.trainer.settings.dimensions * len(state.outputs)
        merges = _MERGES_PER_EPOCH if size < _LARGE_TABLE else _MERGES_PER_EPOCH // 2
        count = self.shards * max(ceil(merges * (stretch[1] - stretch[0]) - 0.01), 1)
        order = documents.start + random.permutation(len(documents))
        done = offsets_of(shard.offsets[order + 1] - shard.offsets[order])
        groups = np.split(order, done.searchsorted(np.linspace(0, done[-1], count + 1)[1:-1]))
        stretches = list(pairwise(np.linspace(*stretch, count + 1).tolist()))
        seeds = random.integers(2**63, size=count).tolist()
        tables = state.tables
        loss, targets = 0.0, 0
        for first in range(0, count, self.shards):
            numbers = [n for n in range(first, first + self.shards) if len(groups[n])]
            tasks = [
                _Task(
                    _select(shard, groups[n]),
                    state.documents[first_row + groups[n]],
                    stretches[n],
                    seeds[n],
                )
                for n in numbers
            ]
            sent = [halved(table, self.trainer.settings.dimensions) for table in tables]
            outcomes: list[_Outcome] = list(self.map(_train_shard, (self.trainer, sent), tasks))
            for number, task, outcome in zip(numbers, tasks, outcomes, strict=True):
                state.documents[first_row + groups[number]] = outcome.vectors
                loss, targets = loss + outcome.loss, targets + outcome.targets
                advance(len(task.shard.words))
            for place, table in enumerate(tables if outcomes else ()):
                apply(table, adasum([outcome.changes[place] for outcome in outcomes]))
        return loss, targets
