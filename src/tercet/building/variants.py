"""Finds the spellings that stemming leaves apart, such as "statistic" and "statistician"."""

import numpy as np

from tercet.arrays import Array, Ints, offsets_of
from tercet.ranking.space import Space
from tercet.ranking.weighting import Weighting

_SHARED_LETTERS = 5
_LOOSE_LETTERS = 2
"""How many of the shorter stem's last letters may differ."""
_REACH = 12
"""How far apart two variants may be in alphabetical order."""
_WIDTH = 24
_SPELLING_CREDIT = 0.4
"""What a shared beginning is worth when the vectors are unrelated, as rare words' often are."""
_SMALLEST_SHARE = 0.1
_BLOCK = 1 << 16


def _lookalikes(stems: list[str]) -> tuple[Ints, Ints, Array]:
    """Pairs of places, each way round, and the share of their letters that they begin with."""
    eligible = [
        n for n, s in enumerate(stems) if _SHARED_LETTERS <= len(s) <= _WIDTH and s.isalpha()
    ]
    places = np.array(sorted(eligible, key=stems.__getitem__), np.int64)
    padded = np.array([stems[place] for place in places.tolist()], f"U{_WIDTH + 1}")
    letters = padded.view(np.uint32).reshape(len(places), _WIDTH + 1)
    lengths = np.count_nonzero(letters, axis=1)
    with_next = (letters[:-1] != letters[1:]).argmax(axis=1)
    shared, pairs = with_next, []
    for step in range(1, _REACH + 1):
        own, other = lengths[:-step], lengths[step:]
        needed = np.maximum(_SHARED_LETTERS, np.minimum(own, other) - _LOOSE_LETTERS)
        found = np.flatnonzero(shared >= needed)
        likeness = 2 * shared[found] / (own[found] + other[found])
        first, second = places[found], places[found + step]
        pairs += [(first, second, likeness), (second, first, likeness)]
        shared = np.minimum(shared[:-1], with_next[step:])
    firsts, seconds, likenesses = map(np.concatenate, zip(*pairs, strict=True))
    return firsts, seconds, likenesses


def variant_arrays(space: Space, weighting: Weighting) -> dict[str, Array]:
    """For each word row: its variants' terms, and how much an occurrence of each counts for it."""
    terms = [term for table in space.snapshot.vocabulary.tables for term in table.tolist()]
    rows, others, likeness = _lookalikes([terms[term] for term in space.words.tolist()])
    cosines = np.zeros(len(rows))
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        cosines[block] = np.vecdot(space.directions(rows[block]), space.directions(others[block]))
    idf = weighting.idf(space.words)
    # A common variant must not stand in for a rare word at the rare word's weight.
    shares = likeness**2 * np.minimum(idf[others] / idf[rows], 1)
    shares *= np.clip(_SPELLING_CREDIT + cosines, 0, 1)
    kept = np.flatnonzero(shares >= _SMALLEST_SHARE)
    kept = kept[np.argsort(rows[kept], kind="stable")]
    return {
        "offsets": offsets_of(np.bincount(rows[kept], minlength=len(space.words))),
        "terms": space.words[others[kept]],
        "shares": shares[kept].astype(np.float32),
    }
