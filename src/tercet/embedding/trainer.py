"""Training: a state, and passes over documents that move it along the schedule."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import ceil, isfinite
from typing import Any, Protocol

from numpy.random import Generator, default_rng

from tercet.arrays import offsets_of
from tercet.cluster import current_cluster
from tercet.embedding.corpus import Corpus, Shard
from tercet.embedding.layout import padded_table
from tercet.embedding.sampling import PairSampler, Sampler
from tercet.embedding.schedule import Job, plan_jobs
from tercet.embedding.settings import ModelSettings
from tercet.embedding.sharded import ShardedTrainer
from tercet.embedding.state import State as State
from tercet.embedding.vectors import Vectors
from tercet.errors import InputError
from tercet.progress import task

_LARGEST_TURN = 0.25
"""Of a related pair in one step. A stronger pull takes more steps, or the pair would cross over."""


class Trainer:
    """What stays fixed while a state is trained: the settings, and what is sampled from."""

    def __init__(self, corpus: Corpus, settings: ModelSettings) -> None:
        self.settings = settings
        self._word_count = corpus.word_count
        self._sampler = Sampler.of(corpus, settings, default_rng([settings.seed, 1]))
        self._related = PairSampler.of(corpus, settings)

    def train_shard(
        self,
        state: State,
        shard: Shard,
        first_row: int,
        stretch: tuple[float, float],
        *,
        threads: int,
        random: Generator,
        advance: Callable[[float], None],
    ) -> tuple[float, int]:
        """Pass once over a checked shard's documents; return the loss and target count.

        The shard's vectors start at `first_row` of `state.documents`, and `stretch` says where
        in the schedule, in epochs, the pass starts and ends. Threads share the tables unlocked.
        """
        jobs = plan_jobs(shard, stretch, self.settings, threads, random)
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
            turn = job.rate * settings.relation_strength
            visits = max(ceil(turn / _LARGEST_TURN), 1)
            pairs = self._related.pairs(job.epochs * visits, random)
            for table in state.tables:
                pull_together(table, pairs, turn / visits)
        return loss, len(batch.rows)


class Checkpoints(Protocol):
    """Keeps a state, and its place within an epoch, which is JSON."""

    def restore(self, state: State) -> list[Any] | None: ...
    def is_due(self) -> bool: ...
    def save(self, state: State, place: list[Any]) -> None: ...


def train(
    corpus: Corpus,
    settings: ModelSettings,
    *,
    threads: int,
    checkpoints: Checkpoints | None = None,
) -> Vectors:
    """Learn vectors for a corpus. On one thread, the result repeats bit for bit."""
    if threads < 1:
        raise InputError(f"Training needs at least one thread, not {threads}.")
    corpus.check()
    trainer, state = Trainer(corpus, settings), State.start(corpus, settings)
    cluster = current_cluster()
    sharded = None if cluster is None else ShardedTrainer(trainer, cluster.slots, cluster.map)
    first_rows = offsets_of([len(shard) for shard in corpus.shards]).tolist()
    sizes = [shard.positions for shard in corpus.shards]
    total = max(sum(sizes), 1)
    place = None if checkpoints is None else checkpoints.restore(state)
    with task("Training", sum(sizes) * (settings.epochs - len(state.losses))) as advance:
        for epoch in range(len(state.losses), settings.epochs):
            random = default_rng([settings.seed, 2, epoch])
            order, loss, targets, done = random.permutation(len(sizes)).tolist(), 0.0, 0, 0
            if place is not None:
                order, loss, targets, done, random.bit_generator.state = place
                advance(done)
                place = None
            while order:
                count = sharded.appetite(state, [sizes[n] for n in order], total) if sharded else 1
                shards = [(corpus.shards[n], first_rows[n]) for n in order[:count]]
                del order[:count]
                size = sum(shard.positions for shard, _ in shards)
                stretch = (epoch + done / total, epoch + (done + size) / total)
                if sharded is None:
                    found = trainer.train_shard(
                        state, *shards[0], stretch, threads=threads, random=random, advance=advance
                    )
                else:
                    found = sharded.train_shards(
                        state, shards, stretch, random=random, advance=advance
                    )
                loss, targets, done = loss + found[0], targets + found[1], done + size
                if checkpoints is not None and checkpoints.is_due():
                    reached = [order, loss, targets, done, random.bit_generator.state]
                    checkpoints.save(state, reached)
            state.losses.append(loss / max(targets, 1))
            advance(0, f"epoch {epoch + 1}/{settings.epochs}, loss {state.losses[-1]:.3f}")
    return state.finish()
