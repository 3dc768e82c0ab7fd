"""A text as the model reads it: a word at each position, some with a concept."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Ints
from tercet.embedding.corpus import Shard


class Placed(NamedTuple):
    """Mentions, by token position among all the texts."""

    starts: Ints
    lengths: Ints
    rows: Ints


def interleave(word_rows: Ints, offsets: Ints, mentions: Placed | None) -> Shard:
    """Drop the tokens that have no row, and attach each concept to its mention's last word.

    Where mentions share a last word, the further ones get positions of their own beside it.
    """
    kept = word_rows >= 0
    if mentions is None:
        return Shard(
            word_rows[kept].astype(np.int32), None, np.flatnonzero(kept).searchsorted(offsets)
        )
    heads = mentions.starts + mentions.lengths - 1
    concepts = np.full(len(word_rows), -1, np.int32)
    concepts[heads] = mentions.rows
    further = np.flatnonzero(concepts[heads] != mentions.rows)
    further = further[np.argsort(heads[further], kind="stable")]
    kept[heads] = True
    places = np.flatnonzero(kept)
    beside = places.searchsorted(heads[further])
    return Shard(
        np.insert(word_rows[kept], beside, -1).astype(np.int32, copy=False),
        np.insert(concepts[kept], beside, mentions.rows[further]),
        places.searchsorted(offsets) + heads[further].searchsorted(offsets),
    )
