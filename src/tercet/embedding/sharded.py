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

from tercet.arrays import Floats, Ints, distinct, offsets_of, spans
from tercet.embedding.corpus import Shard
from tercet.embedding.layout import padded_table
from tercet.embedding.state import State

if TYPE_CHECKING:
    from tercet.embedding.trainer import Trainer

MERGES_PER_EPOCH = 4


class Change(NamedTuple):
    rows: Ints
    """Ascending."""
    steps: Floats


Mapper = Callable[[Callable[[Any, Any], Any], Any, Iterable[Any]], Iterator[Any]]


def adasum(changes: Sequence[Change]) -> Change:
    """Row by row: add steps that are unrelated, and average those that say the same thing."""
    if len(changes) == 1:
        return changes[0]
    first, second = adasum(changes[: len(changes) // 2]), adasum(changes[len(changes) // 2 :])
    rows = distinct(np.concatenate([first.rows, second.rows]))
    steps = np.zeros((2, len(rows), first.steps.shape[1]), np.float32)
    steps[0, rows.searchsorted(first.rows)] = first.steps
    steps[1, rows.searchsorted(second.rows)] = second.steps
    overlap = np.vecdot(steps[0], steps[1])
    kept = 1 - overlap / (2 * np.maximum(np.vecdot(steps, steps), 1e-30))
    return Change(rows, np.einsum("sr,srd->rd", kept, steps))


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


def _train_shard(shared: tuple["Trainer", list[Floats]], task: _Task) -> _Outcome:
    trainer, before = shared
    tables = [padded_table(len(table), trainer.settings.dimensions) for table in before]
    for copy, table in zip(tables, before, strict=True):
        copy[:] = table
    state = State(tables[0], tables[-1], task.vectors.copy())
    loss, targets = trainer.train_range(
        state, task.shard, range(len(task.shard)), 0, task.stretch,
        threads=1, random=default_rng(task.seed), advance=lambda amount: None,
    )  # fmt: skip
    changes = []
    for steps, table in zip(tables, before, strict=True):
        steps -= table
        rows = np.flatnonzero(steps.any(axis=1))
        changes.append(Change(rows, steps[rows]))
    return _Outcome(changes, state.documents, loss, targets)


def _select(shard: Shard, docs: Ints) -> Shard:
    starts, stops = shard.offsets[docs], shard.offsets[docs + 1]
    places = spans(starts, stops)
    concepts = None if shard.concepts is None else shard.concepts[places]
    return Shard(shard.words[places], concepts, offsets_of(stops - starts))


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
        count = self.shards * max(ceil(MERGES_PER_EPOCH * (stretch[1] - stretch[0]) - 0.01), 1)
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
            outcomes: list[_Outcome] = list(self.map(_train_shard, (self.trainer, tables), tasks))
            for number, task, outcome in zip(numbers, tasks, outcomes, strict=True):
                state.documents[first_row + groups[number]] = outcome.vectors
                loss, targets = loss + outcome.loss, targets + outcome.targets
                advance(len(task.shard.words))
            for place, table in enumerate(tables if outcomes else ()):
                rows, steps = adasum([outcome.changes[place] for outcome in outcomes])
                table[rows] += steps
        return loss, targets
