"""Training: a state, and passes over documents that move it along the schedule."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import isfinite

import numpy as np
from numpy.random import Generator, default_rng

from tercet.arrays import Floats, offsets_of
from tercet.embedding.corpus import Corpus, Shard
from tercet.embedding.layout import padded_table, strip_padding
from tercet.embedding.sampling import PairSampler, Sampler
from tercet.embedding.schedule import Job, plan_jobs
from tercet.embedding.settings import ModelSettings
from tercet.embedding.vectors import Vectors
from tercet.errors import InputError
from tercet.progress import task


@dataclass
class State:
    """All that training changes. `inputs` and `outputs` are padded."""

    inputs: Floats
    outputs: Floats
    documents: Floats
    losses: list[float] = field(default_factory=list)
    """One for each finished epoch."""

    @classmethod
    def start(cls, corpus: Corpus, settings: ModelSettings) -> "State":
        random, dimensions = default_rng([settings.seed, 0]), settings.dimensions
        inputs = outputs = padded_table(len(corpus.counts), dimensions)
        if settings.window_weight:
            inputs = padded_table(len(corpus.counts), dimensions)
            _randomise(inputs, dimensions, random)
            inputs[corpus.counts == 0] = 0
            if not settings.use_concepts:
                inputs[corpus.word_count :] = 0
        documents = np.empty((sum(map(len, corpus.shards)), dimensions), np.float32)
        _randomise(documents, dimensions, random)
        empty = [np.diff(shard.offsets) == 0 for shard in corpus.shards]
        documents[np.concatenate([np.zeros(0, bool), *empty])] = 0
        return cls(inputs, outputs, documents)

    def finish(self) -> Vectors:
        """Hand over the tables' memory. The state cannot be trained afterwards."""
        dimensions = self.documents.shape[1]
        inputs = outputs = strip_padding(self.outputs, dimensions)
        if self.inputs is not self.outputs:
            inputs = strip_padding(self.inputs, dimensions)
        return Vectors(inputs, outputs, self.documents, self.losses)


def _randomise(table: Floats, dimensions: int, random: Generator) -> None:
    random.random(dtype=np.float32, out=table)
    table -= 0.5
    table *= 2 / dimensions
    table[:, dimensions:] = 0


class Trainer:
    """What stays fixed while a state is trained: the settings, and what is sampled from."""

    def __init__(self, corpus: Corpus, settings: ModelSettings) -> None:
        self.settings = settings
        self._word_count = corpus.word_count
        self._sampler = Sampler.of(corpus, settings, default_rng([settings.seed, 1]))
        self._related = PairSampler.of(corpus, settings)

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
        """Pass once over some of a checked shard's documents; return the loss and target count.

        The shard's vectors start at `first_row` of `state.documents`, and `stretch` says where
        in the schedule, in epochs, the pass starts and ends. Threads share the tables unlocked.
        """
        jobs = plan_jobs(shard, documents, stretch, self.settings, threads, random)
        loss, targets = 0.0, 0
        pool = ThreadPoolExecutor(threads, "tercet-training")
        try:
            results = pool.map(lambda job: self._run(job, state, shard, first_row), jobs)
            for job, (job_loss, job_targets) in zip(jobs, results, strict=True):
                if not isfinite(job_loss):
                    raise InputError(
                        f"Training diverged at learning rate {self.settings.learning_rate}. "
                        "Try a lower one."
                    )
                loss += job_loss
                targets += job_targets
                advance(int(job.passages.lengths.sum()))
        finally:
            pool.shutdown(cancel_futures=True)
        return loss, targets

    def _run(self, job: Job, state: State, shard: Shard, first_row: int) -> tuple[float, int]:
        from tercet.embedding.kernel import ascend, pull_together

        settings, random = self.settings, default_rng(job.seed)
        batch = self._sampler.batch(shard, job.passages, random)
        rows = job.passages.documents + first_row
        documents = padded_table(len(rows), settings.dimensions)
        documents[:, : settings.dimensions] = state.documents[rows]
        loss = ascend(
            batch, state.inputs, state.outputs, documents, self._word_count, settings, job.rate
        )
        state.documents[rows] = documents[:, : settings.dimensions]
        if self._related is not None:
            pairs = self._related.pairs(job.epochs, random)
            step = min(job.rate * settings.relation_strength, 0.5)  # a pair must not cross over
            pull_together(state.outputs, pairs, step)
            if settings.window_weight:
                pull_together(state.inputs, pairs, step)
        return loss, len(batch.rows)


def train(corpus: Corpus, settings: ModelSettings, *, threads: int) -> Vectors:
    """Learn vectors for a corpus. On one thread, the result repeats bit for bit."""
    if threads < 1:
        raise InputError(f"Training needs at least one thread, not {threads}.")
    corpus.check()
    trainer, state = Trainer(corpus, settings), State.start(corpus, settings)
    first_rows = offsets_of([len(shard) for shard in corpus.shards]).tolist()
    sizes = [int(shard.offsets[-1] - shard.offsets[0]) for shard in corpus.shards]
    total = max(sum(sizes), 1)
    with task("Training", sum(sizes) * settings.epochs) as advance:
        for epoch in range(settings.epochs):
            random = default_rng([settings.seed, 2, epoch])
            loss, targets, done = 0.0, 0, 0
            for number in random.permutation(len(sizes)):
                shard = corpus.shards[number]
                stretch = (epoch + done / total, epoch + (done + sizes[number]) / total)
                shard_loss, shard_targets = trainer.train_range(
                    state,
                    shard,
                    range(len(shard)),
                    first_rows[number],
                    stretch,
                    threads=threads,
                    random=random,
                    advance=advance,
                )
                loss += shard_loss
                targets += shard_targets
                done += sizes[number]
            state.losses.append(loss / max(targets, 1))
            advance(0, f"epoch {epoch + 1}/{settings.epochs}, loss {state.losses[-1]:.3f}")
    return state.finish()
