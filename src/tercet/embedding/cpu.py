"""Training on processor threads, which share the tables without locks.

A row that several cores write keeps moving between their caches. So each thread works on copies
of the busiest rows, and hands its changes in the more often the busier a row is.
"""

from dataclasses import dataclass

from tercet.arrays import Floats, Ints, best
from tercet.embedding.layout import BLOCK, HotRows, padded_table
from tercet.embedding.sampling import Batch
from tercet.embedding.schedule import job_size
from tercet.embedding.settings import ModelSettings
from tercet.embedding.state import State

_HELD = 128
"""The load that a copy takes, at most, between two exchanges with the shared row."""
_CROWD = 8.0
"""The most that the rate times all other threads' held loads may be; beyond, changes are damped."""
_HOT_BYTES = 0
"""The room for one table's copies."""


@dataclass(frozen=True)
class Processor:
    settings: ModelSettings
    word_count: int
    loads: Floats
    spare: list[HotRows]
    """Copies that no thread is using."""

    def threads(self, allowed: int) -> int:
        return allowed

    def sizes(self, positions: int, threads: int) -> tuple[int, int]:
        size = min(job_size(self.settings), max(2048, positions // (6 * threads) + 1))
        return size, size

    def ascend(self, state: State, batch: Batch, rows: Ints, rate: float, threads: int) -> float:
        from tercet.embedding.kernel import ascend

        settings = self.settings
        documents = padded_table(len(rows), settings.dimensions)
        documents[:, : settings.dimensions] = state.documents[rows]
        hot = self._hot_rows() if threads > 1 and _HOT_BYTES else None
        crowd = rate * (settings.window_weight + settings.document_weight) * _HELD * (threads - 1)
        loss = ascend(
            batch,
            state.inputs,
            state.outputs,
            documents,
            self.word_count,
            settings,
            rate,
            hot=hot,
            damping=_CROWD / max(crowd, _CROWD),
        )
        state.documents[rows] = documents[:, : settings.dimensions]
        if hot is not None:
            self.spare.append(hot)
        return loss

    def pull_together(self, state: State, pairs: Ints, step: float) -> None:
        from tercet.embedding.kernel import pull_together

        for table in state.tables:
            pull_together(table, pairs, step)

    def settle(self, state: State) -> None:
        """The state is always up to date."""

    def _hot_rows(self) -> HotRows:
        try:
            return self.spare.pop()
        except IndexError:
            rows = best(self.loads, min(_HOT_BYTES // (4 * self.settings.dimensions), 4096))
            rows = rows[self.loads[rows] > 0]
            periods = _HELD / (self.loads[rows] * BLOCK)
            return HotRows.of(rows, periods, self.settings.dimensions)
