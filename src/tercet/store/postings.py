"""Positional postings of one segment, for words or for concepts.

An item is a token or a mention. Positions number a segment's items from its first document on,
so that a phrase is an intersection of shifted lists.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Arrays, Ints, locate, offsets_of
from tercet.jit import kernel


class Items(NamedTuple):
    """What is to be inverted. Item `i` has the terms `primary[ids[i]]` and `secondary[ids[i]]`."""

    ids: Ints
    primary: Ints
    secondary: Ints
    """-1 where there is none."""
    offsets: Ints
    """Where each document's items start."""
    title_sizes: Ints
    """How many of each document's items are in its title."""


@kernel()
def _fill(
    ids: Ints,
    terms_of: Ints,
    offsets: Ints,
    title_sizes: Ints,
    cursors: Ints,
    docs: Ints,
    frequencies: Ints,
    in_title: Ints,
    positions: Ints,
) -> None:
    """Advance each term's cursors (last document, posting, position) over its items.

    With empty outputs this only counts.
    """
    writing = len(positions) > 0
    for doc in range(len(title_sizes)):
        title_end = offsets[doc] + title_sizes[doc]
        for item in range(offsets[doc], offsets[doc + 1]):
            for which in range(2):
                term = terms_of[ids[item], which]
                if term < 0:
                    break
                cursors[term, 1] += cursors[term, 0] != doc
                cursors[term, 0] = doc
                if writing:
                    posting = cursors[term, 1] - 1
                    docs[posting] = doc
                    frequencies[posting] += 1
                    if item < title_end and in_title[posting] < 255:
                        in_title[posting] += 1
                    positions[cursors[term, 2]] = item
                cursors[term, 2] += 1


def invert(items: Items) -> dict[str, Array]:
    """The arrays of `Postings`."""
    pairs = np.stack([items.primary, items.secondary], axis=1)
    present = np.zeros(pairs.max(initial=0) + 2, np.bool_)
    present[pairs] = True
    present[-1] = False
    terms = np.flatnonzero(present).astype(np.int32)
    local = np.where(pairs < 0, -1, (np.cumsum(present) - 1)[pairs]).astype(np.int32)
    # One set of array types means one compilation.
    ids = np.require(items.ids, np.int32, ["C", "W"])
    source = ids, local, np.array(items.offsets, np.int64), np.array(items.title_sizes, np.int32)

    def fill(cursors: Ints, postings: int, positions: int) -> dict[str, Array]:
        arrays: dict[str, Array] = {
            "docs": np.empty(postings, np.int32),
            "frequencies": np.zeros(postings, np.int32),
            "in_title": np.zeros(postings, np.uint8),
            "positions": np.empty(positions, np.int32),
        }
        cursors[:, 0] = -1
        _fill.sized(4 * len(items.ids))(*source, cursors, *arrays.values())
        return arrays

    cursors = np.zeros((len(terms), 3), np.int32)
    fill(cursors, 0, 0)
    offsets, position_offsets = offsets_of(cursors[:, 1]), offsets_of(cursors[:, 2])
    cursors[:, 1], cursors[:, 2] = offsets[:-1], position_offsets[:-1]
    arrays = fill(cursors, offsets[-1], position_offsets[-1])
    return {"terms": terms, "offsets": offsets, "position_offsets": position_offsets, **arrays}


class Postings:
    def __init__(self, arrays: Arrays) -> None:
        self.terms = arrays["terms"]
        """The ids of the terms present, ascending."""
        self.offsets = arrays["offsets"]
        self.docs = arrays["docs"]
        self.frequencies = arrays["frequencies"]
        self.in_title = arrays["in_title"]
        """The part of each frequency that is in the title."""
        self._position_offsets = arrays["position_offsets"]
        self._positions = arrays["positions"]

    def bounds(self, terms: Ints) -> tuple[Ints, Ints]:
        """Where each term's postings start and stop; the range is empty for an absent term."""
        return _ranges(self.offsets, locate(self.terms, terms))

    def counts(self, terms: Ints) -> Ints:
        """Two rows: each term's document frequency and collection frequency."""
        places = locate(self.terms, terms)
        ranges = _ranges(self.offsets, places), _ranges(self._position_offsets, places)
        return np.array([stops - starts for starts, stops in ranges])

    def positions(self, term: int) -> Ints:
        starts, stops = _ranges(self._position_offsets, locate(self.terms, np.array([term])))
        return self._positions[starts[0] : stops[0]]


def _ranges(offsets: Ints, places: Ints) -> tuple[Ints, Ints]:
    return offsets[np.maximum(places, 0)], offsets[places + 1]
