"""Training on processor threads, which share the state's tables without locks."""

from dataclasses import dataclass

from tercet.arrays import Ints
from tercet.embedding.layout import padded_table
from tercet.embedding.sampling import Batch
from tercet.embedding.schedule import Split, job_size
from tercet.embedding.settings import ModelSettings
from tercet.embedding.state import State


@dataclass(frozen=True)
class Cpu:
    settings: ModelSettings
    word_count: int

    def begin(self, state: State, lengths: Ints, threads: int) -> Split:
        size = min(job_size(self.settings), max(2048, int(lengths.sum()) // (6 * threads) + 1))
        return Split(size, size, threads)

    def ascend(self, state: State, batch: Batch, documents: Ints, rate: float) -> float:
        from tercet.embedding.kernel import ascend

        settings = self.settings
        vectors = padded_table(len(documents), settings.dimensions)
        vectors[:, : settings.dimensions] = state.documents[documents]
        loss = ascend(batch, state.inputs, state.outputs, vectors, self.word_count, settings, rate)
        state.documents[documents] = vectors[:, : settings.dimensions]
        return loss

    def pull_together(self, state: State, pairs: Ints, step: float) -> None:
        from tercet.embedding.kernel import pull_together

        for table in state.tables:
            pull_together(table, pairs, step)

    def settle(self, state: State) -> None:
        """The state is always up to date."""
