"""Documents' vectors in closed form, before they are centred."""

from collections.abc import Callable

import numpy as np

from tercet import progress
from tercet.arrays import Floats, Ints, distinct, unit
from tercet.building.workers import chunks, in_order
from tercet.jit import kernel
from tercet.ranking.collection import Collection
from tercet.ranking.space import CONCEPT_WEIGHT, Space
from tercet.ranking.weighting import TITLE_WEIGHT, Weighting

_CHUNK_ITEMS = 1_000_000
_BLOCK_ROWS = 4096


@kernel(fastmath={"contract"})
def _add_terms(
    ids: Ints,
    offsets: Ints,
    title_sizes: Ints,
    slots: Ints,
    table: Floats,
    title: float,
    norms: Floats,
    sums: Floats,
) -> None:
    """Add each document's rows, by their saturated frequencies. Slot 0 is for having no row."""
    frequencies, met = np.zeros(len(table), np.float32), np.empty(len(table) + 1, np.int32)
    for doc in range(len(sums)):
        count, title_end, total = 0, offsets[doc] + title_sizes[doc], sums[doc]
        for item in range(offsets[doc], offsets[doc + 1]):
            met[count] = slot = slots[ids[item]]
            count += frequencies[slot] == 0
            frequencies[slot] += 1 + title * (item < title_end)
        for slot in met[:count]:
            weight, row = (
                np.float32(frequencies[slot] / (frequencies[slot] + norms[doc])),
                table[slot],
            )
            frequencies[slot] = 0
            for column in range(len(total)):
                total[column] += weight * row[column]


class _Directions:
    """Each term's direction times its importance, for a field's segments from `first` on."""

    def __init__(
        self, weighting: Weighting, first: int, space: Space, rows_of: Callable[[Ints], Ints]
    ) -> None:
        self._weighting = weighting
        terms = distinct(np.concatenate([s.postings.terms for s in weighting.field.layers[first:]]))
        self._slots = np.zeros(terms.max(initial=0) + 2, np.int32)  # a stop word's term is -1
        rows = rows_of(terms)
        terms, rows = terms[rows >= 0], rows[rows >= 0]
        self._slots[terms] = np.arange(1, len(terms) + 1)
        self.table = np.zeros((len(terms) + 1, space.dimensions), np.float32)
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            self.table[1:][block] = space.directions(rows[block])
        self.table[1:] *= weighting.importance(terms).astype(np.float32)[:, None]

    def add_to(self, sums: Floats, segment: int, threads: int) -> None:
        field = self._weighting.field
        layer, norms = field.layers[segment], self._weighting.norms[field.bases[segment] :]
        slots = self._slots if layer.content is None else self._slots[layer.content]

        def add(docs: Ints) -> None:
            start, stop = docs[0], docs[-1] + 1
            items = layer.ids, layer.offsets[start : stop + 1], layer.title_sizes[start:stop]
            _add_terms(*items, slots, self.table, TITLE_WEIGHT, norms[start:stop], sums[start:stop])

        list(in_order(add, chunks(np.diff(layer.offsets) + 1, _CHUNK_ITEMS), threads))


def direction_sums(collection: Collection, space: Space, first: int, threads: int) -> Floats:
    """Each document's BM25-weighted sum of its words' and concepts' directions, at length one.

    The segments, from `first` on, must be new ones, as a kernel reads them unchecked.
    """
    snapshot = collection.snapshot
    bounds = snapshot.bases - snapshot.bases[first]
    sums = np.zeros((bounds[-1], space.dimensions), np.float32)
    with progress.task("Embedding documents", len(sums)) as advance:
        fields = [_Directions(collection.words(title=TITLE_WEIGHT), first, space, space.word_rows)]
        if len(space.concepts):
            concepts = collection.concepts(title=TITLE_WEIGHT)
            fields.append(_Directions(concepts, first, space, space.concept_rows))
            fields[-1].table *= CONCEPT_WEIGHT
        for number, segment in enumerate(snapshot.segments[first:], first):
            own = sums[bounds[number] : bounds[number + 1]]
            for field in fields:
                field.add_to(own, number, threads)
            own[:] = unit(own)
            segment.release()
            advance(len(own))
    return sums
