"""A field: the words, or the concepts, of every segment, under index-wide document numbers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Ints, bounded, offsets_of, owners, spans
from tercet.store.segment import Layer

_CALL_COST = 300
_MOST_TERMS = 1 << 28


class Matches(NamedTuple):
    """Entries of the term-by-document matrix."""

    terms: Ints
    docs: Ints
    frequencies: Ints
    in_title: Ints


def _joined(parts: list[Matches]) -> Matches:
    if len(parts) == 1:
        return parts[0]
    empty = Matches(*[np.empty(0, np.int32)] * 4)
    return Matches(*map(np.concatenate, zip(empty, *parts, strict=True)))


def by_segment(bases: Ints, docs: Ints) -> Iterator[tuple[int, Ints, Ints]]:
    """For each segment with some of these documents: it, their places, their local numbers."""
    if len(bases) == 2:
        yield 0, np.arange(len(docs)), docs
        return
    segments = bases.searchsorted(docs, "right") - 1
    for segment in np.flatnonzero(np.bincount(segments)).tolist():
        places = np.flatnonzero(segments == segment)
        yield segment, places, docs[places] - bases[segment]


class Field:
    """Statistics count live documents only. Postings include deleted ones, which a mask removes."""

    def __init__(self, layers: Sequence[Layer], bases: Ints, live: Bools | None) -> None:
        self.layers = layers
        self.bases = bases
        self._live = live
        self._lookups = 0
        # Opening stays cheap: the table is made only once searching has cost as much.
        self._table_cost = max((len(layer.postings.terms) for layer in layers), default=0)
        self.size = int(bases[-1])
        """How many document numbers there are, deleted ones included."""
        self.documents = self.size if live is None else int(live.sum())

    @cached_property
    def lengths(self) -> Ints:
        return self._per_document([layer.lengths for layer in self.layers])

    @cached_property
    def title_lengths(self) -> Ints:
        return self._per_document([layer.title_lengths for layer in self.layers])

    @cached_property
    def total_length(self) -> int:
        return self._total(self.lengths)

    @cached_property
    def total_title_length(self) -> int:
        return self._total(self.title_lengths)

    def counts(self, terms: Ints) -> Ints:
        """Two rows: each term's document frequency and collection frequency."""
        self._lookups += len(terms) + _CALL_COST
        if self._lookups > self._table_cost:
            return self._table.take(terms + 1, axis=1, mode="clip")
        counts = np.zeros((2, len(terms)), np.int64)
        for layer in self.layers:
            counts += layer.counts(terms)
        return counts

    @cached_property
    def _table(self) -> Ints:
        """Every term's counts, between two columns of zeros for terms that are in no segment."""
        last = max((int(layer.postings.terms.max(initial=0)) for layer in self.layers), default=0)
        if last > _MOST_TERMS:
            raise ValueError("a term's id is out of range")
        table = np.zeros((2, last + 3), np.int64)
        for layer in self.layers:
            table[:, layer.postings.terms + 1] += layer.counts(layer.postings.terms)
        return table

    def distinct_terms(self) -> int:
        return int(np.count_nonzero(self._table[0]))

    def matches(self, terms: Ints, within: Bools | None = None) -> Matches:
        """The postings of some terms, or those within a mask.

        The result's `terms` are places in the argument.
        """
        parts = []
        for base, layer in zip(self.bases.tolist(), self.layers, strict=False):
            postings = layer.postings
            starts, stops = postings.bounds(terms)
            slices = [slice(0, 0), *map(slice, starts.tolist(), stops.tolist())]
            docs = np.concatenate([postings.docs[where] for where in slices])
            if len(bounded(docs, len(layer.lengths))) != (stops - starts).sum():
                raise IndexError("postings are out of range")
            counts = postings.frequencies, postings.in_title
            if within is None:
                places = np.repeat(np.arange(len(terms)), stops - starts)
                frequencies, in_title = (np.concatenate([c[s] for s in slices]) for c in counts)
            else:
                kept, ends = within[base:].take(docs).nonzero()[0], np.cumsum(stops - starts)
                docs, places = docs[kept], ends.searchsorted(kept, "right")
                frequencies, in_title = (c.take(kept + (stops - ends)[places]) for c in counts)
            parts.append(Matches(places, docs.astype(np.intp) + base, frequencies, in_title))
        return _joined(parts)

    def bags(self, docs: Ints) -> Matches:
        """The terms of some documents, without stop words. The result's `docs` are places."""
        parts = []
        for segment, places, local in by_segment(self.bases, docs) if self.layers else ():
            layer = self.layers[segment]
            starts, stops = layer.bounds(local)
            items, owner = spans(starts, stops), owners(offsets_of(stops - starts))
            terms = layer.terms_at(items)
            in_title = items < (starts + layer.title_sizes[local])[owner]
            # Sorting one key groups by document and term, with the title's items marked.
            keys = places[owner] << 32 | terms.astype(np.int64) << 1 | in_title
            keys = np.sort(keys[terms >= 0])
            firsts = np.flatnonzero(np.diff(keys >> 1, prepend=-1))
            frequencies = np.diff(firsts, append=len(keys))
            titled = np.minimum(np.add.reduceat(keys & 1, firsts), 255)
            keys = keys[firsts]
            parts.append(Matches((keys & 0xFFFFFFFF) >> 1, keys >> 32, frequencies, titled))
        return _joined(parts)

    def _per_document(self, parts: list[Ints]) -> Ints:
        return np.concatenate(parts) if parts else np.zeros(self.size, np.int32)

    def _total(self, values: Ints) -> int:
        return int((values if self._live is None else values[self._live]).sum())
