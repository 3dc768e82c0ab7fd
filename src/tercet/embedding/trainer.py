"""Training: a state, and passes over documents that move it along the schedule."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import isfinite
from typing import Any, Protocol

from numpy.random import Generator, default_rng

from tercet.arrays import Ints, offsets_of
from tercet.cluster import current_cluster
from tercet.embedding.corpus import Corpus, Shard
from tercet.embedding.cpu import Processor
from tercet.embedding.devices import CPU, check_device
from tercet.embedding.sampling import Batch, PairSampler, Sampler, row_loads
from tercet.embedding.schedule import Job, plan_jobs
from tercet.embedding.settings import ModelSettings
from tercet.embedding.sharded import ShardedTrainer
from tercet.embedding.state import State as State
from tercet.embedding.vectors import Vectors
from tercet.errors import InputError
from tercet.progress import task


class Backend(Protocol):
    """The arithmetic of training, on one kind of device."""

    def threads(self, allowed: int) -> int:
        """How many threads should run jobs."""

    def sizes(self, positions: int, threads: int) -> tuple[int, int]:
        """The most positions in a job and in a passage, for a pass over this many."""

    def ascend(self, state: State, batch: Batch, rows: Ints, rate: float, threads: int) -> float:
        """Step through a batch, whose passages have these document rows, and return its loss."""

    def pull_together(self, state: State, pairs: Ints, step: float) -> None:
        """Turn the rows of each pair toward each other."""

    def settle(self, state: State) -> None:
        """Bring the state's arrays up to date."""


class Trainer:
    """What stays fixed while a state is trained: the settings, and what is sampled from."""

    def __init__(self, corpus: Corpus, settings: ModelSettings, device: str = CPU) -> None:
        self.settings = settings
        self._sampler = Sampler.of(corpus, settings, default_rng([settings.seed, 1]))
        self._related = PairSampler.of(corpus, settings)
        loads = row_loads(corpus, settings, self._sampler.chances)
        self._backend: Backend = Processor(settings, corpus.word_count, loads, [])
        if device != CPU:
            check_device(device)
            from tercet.embedding.gpu import Card

            self._backend = Card(settings, corpus.word_count, loads, self._sampler.noise, device)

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
        in the schedule, in epochs, the pass starts and ends. On a GPU, call `settle` before
        reading the state.
        """
        threads = self._backend.threads(threads)
        positions = int(shard.offsets[documents.stop] - shard.offsets[documents.start])
        sizes = self._backend.sizes(positions, threads)
        jobs = plan_jobs(shard, documents, stretch, self.settings, sizes, random)
        threads = max(min(threads, len(jobs)), 1)
        loss, targets = 0.0, 0
        pool = ThreadPoolExecutor(threads, "tercet-training")
        try:
            results = pool.map(lambda job: self._run(job, state, shard, first_row, threads), jobs)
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

    def settle(self, state: State) -> None:
        """Bring the state's arrays up to date. A GPU keeps the tables between passes."""
        self._backend.settle(state)

    def _run(
        self, job: Job, state: State, shard: Shard, first_row: int, threads: int
    ) -> tuple[float, int]:
        random = default_rng(job.seed)
        batch = self._sampler.batch(shard, job.passages, random)
        rows = job.passages.documents + first_row
        loss = self._backend.ascend(state, batch, rows, job.rate, threads)
        if self._related is not None:
            step = min(job.rate * self.settings.relation_strength, 0.5)  # a pair must not cross
            self._backend.pull_together(state, self._related.pairs(job.epochs, random), step)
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
    device: str = CPU,
    checkpoints: Checkpoints | None = None,
) -> Vectors:
    """Learn vectors for a corpus. On one CPU thread, the result repeats bit for bit."""
    if threads < 1:
        raise InputError(f"Training needs at least one thread, not {threads}.")
    corpus.check()
    trainer, state = Trainer(corpus, settings, device), State.start(corpus, settings)
    runner: Trainer | ShardedTrainer = trainer
    if device == CPU and (cluster := current_cluster()) is not None:
        runner = ShardedTrainer(trainer, cluster.slots, cluster.map)
    first_rows = offsets_of([len(shard) for shard in corpus.shards]).tolist()
    sizes = [int(shard.offsets[-1] - shard.offsets[0]) for shard in corpus.shards]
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
                number = order.pop(0)
                shard = corpus.shards[number]
                stretch = (epoch + done / total, epoch + (done + sizes[number]) / total)
                shard_loss, shard_targets = runner.train_range(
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
                if checkpoints is not None and checkpoints.is_due():
                    trainer.settle(state)
                    reached = [order, loss, targets, done, random.bit_generator.state]
                    checkpoints.save(state, reached)
            state.losses.append(loss / max(targets, 1))
            advance(0, f"epoch {epoch + 1}/{settings.epochs}, loss {state.losses[-1]:.3f}")
    trainer.settle(state)
    return state.finish()
