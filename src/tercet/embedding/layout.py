"""How the kernel wants its work and its tables laid out."""

import numpy as np

from tercet.arrays import Floats
from tercet.embedding.settings import ModelSettings

BLOCK = 32
"""Positions whose contexts are formed together, before any of their inputs move."""
DRAWS = 5
"""Noise rows in a group: what fits in sixteen vector registers."""
SLAB = 64
"""Rows are padded with zeros to a multiple of this many floats."""
LINE = 16
"""Floats in a cache line."""
STEP_LIMIT = 0.2
"""The most that the rate times a row's repeats in one block may be. A row's steps in a block add
up blindly, so without a limit one document of the same word over and over ruins every vector."""
SCORE_LIMIT = 4.0
"""The most that one output's step in the document term may move its score. That grows with the
square of the document vector's length, and once steps overshoot, vectors lengthen without end."""


def group_size(settings: ModelSettings) -> int:
    """How many targets of one kind, in one block, share their noise rows.

    Each noise row takes the whole group's steps at once, so a higher rate needs smaller groups.
    Groups of 16 are a few percent faster, and give clearly worse document vectors.
    """
    return 8 if settings.learning_rate * settings.window_weight <= 0.045 else 4


def padded_table(rows: int, dimensions: int) -> Floats:
    """A table of zeros whose rows are padded, and start on cache lines."""
    stride = -(-dimensions // SLAB) * SLAB
    if stride % 128 == 0:
        stride += LINE  # or one column of all rows would compete for a few cache sets
    memory = np.zeros(rows * stride + LINE, np.float32)
    skip = -memory.ctypes.data // 4 % LINE
    return memory[skip : skip + rows * stride].reshape(rows, stride)


def strip_padding(table: Floats, dimensions: int) -> Floats:
    """Close up the rows within the table's own memory. The table is unusable afterwards."""
    packed = table.reshape(-1)[: len(table) * dimensions].reshape(len(table), dimensions)
    for start in range(0, len(table), 1024):
        packed[start : start + 1024] = table[start : start + 1024, :dimensions].copy()
    return packed
