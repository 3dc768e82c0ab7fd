"""The settings of the two networks, and what a training reports."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's: its 3 x 512 network, with torch-rnn's settings."""

    layers: int = 3
    units: int = 512
    embedding: int = 64
    batch: int = 50
    length: int = 50
    """Of a training sequence. The state carries on from one to the next."""
    epochs: int = 50
    rate: float = 0.002
    halving: int = 5
    """Epochs between halvings of the rate."""
    clamp: float = 5.0
    held_out: float = 0.2
    fewest_batches: int = 8
    """In an epoch. torch-rnn refuses a text too short for this many; here the batch shrinks."""
    updates: int | None = None
    """Makes a quick recipe: this many updates whatever the text, starting from its unigram model,
    at a rate that falls to zero."""
    streams: int = 1
    """Samples drawn side by side."""
    longest: int = 20_000
    """Symbols in a stream."""
    enough: int | None = 200
    """Whole samples are kept until they have this many symbols; None keeps full streams."""

    @property
    def quick(self) -> bool:
        return self.updates is not None

    def rate_at(self, epoch: int, share_done: float) -> float:
        if self.quick:
            return self.rate * min(1, 2 * (1 - share_done))
        return self.rate * 0.5 ** (epoch // self.halving)


PAPER = Recipe()
FAST = Recipe(
    layers=1, units=96, embedding=48, batch=24, length=16, rate=0.02, held_out=0.0,
    fewest_batches=1, updates=40, streams=256, longest=48, enough=None,
)  # fmt: skip


class Report(NamedTuple):
    """Losses are in nats a symbol, and None where no text was held out."""

    symbols: int
    updates: int
    held_out_loss: float | None
    unigram_loss: float | None
    """On the same held-out text."""
    ended: bool
    """Whether sampling stopped at an end symbol. word-lstm always draws to its limit."""
