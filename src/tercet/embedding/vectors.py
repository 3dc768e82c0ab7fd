"""What training produces."""

from dataclasses import dataclass

from tercet.arrays import Floats


@dataclass(frozen=True)
class Vectors:
    """Float32 tables. Words and concepts share one row space, words first."""

    inputs: Floats
    """Rows as context. Without the window term there are none, and this is `outputs` again."""
    outputs: Floats
    """Rows as targets."""
    documents: Floats
    """One row per document, through all shards in order; zeros for an empty one."""
    losses: list[float]
    """The mean loss per target in each epoch."""
