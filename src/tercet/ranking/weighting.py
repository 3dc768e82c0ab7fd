"""BM25's weights, which scoring, feedback and text vectors all share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tercet.arrays import Array, Floats, Ints
from tercet.ranking.terms import Terms
from tercet.store.field import Field, Matches

BURSTINESS = 0.4
TITLE_WEIGHT = 3.0
"""How many more times a title's words count, where titles count more."""


def idf(documents: int, frequencies: Array) -> Floats:
    """Never negative, and zero for a term that no document has."""
    return np.asarray(
        np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5)) * (frequencies > 0)
    )


def recurrence(documents: Array, occurrences: Array) -> Floats:
    """About how often a term occurs in a document that has it."""
    return np.asarray(np.minimum((occurrences + 2.6) / (documents + 2), 3))


@dataclass(frozen=True)
class Weighting:
    """BM25 over one field, counting each title item `title` more times."""

    field: Field
    k1: float = 1.2
    b: float = 0.75
    title: float = 0.0

    @cached_property
    def norms(self) -> Floats:
        """For each document, the frequency at which a term earns half its most."""
        field = self.field
        lengths, total = field.lengths.astype(np.float64), float(field.total_length)
        if self.title:
            lengths += self.title * field.title_lengths
            total += self.title * field.total_title_length
        average = total / field.documents if total else 1.0
        return self.k1 * (1 - self.b + self.b * lengths / average)

    @cached_property
    def memos(self) -> list[tuple[Floats, Floats]]:
        """For each segment, room for its postings' saturations and each term's highest.

        Batches fill in the terms that they use; the rest is never touched, and takes no memory.
        """
        postings = [layer.postings for layer in self.field.layers]
        return [(np.zeros(len(p.docs)), np.zeros(len(p.terms) + 1)) for p in postings]

    def idf(self, terms: Ints) -> Floats:
        return idf(self.field.documents, self.field.counts(terms)[0])

    def importance(self, terms: Ints, burstiness: float = BURSTINESS) -> Floats:
        """Idf, raised for terms that recur where they occur: those are what a text is about."""
        documents, occurrences = self.field.counts(terms)
        boosts = recurrence(documents, occurrences) ** burstiness
        return np.asarray(idf(self.field.documents, documents) * boosts)

    def frequencies(self, matches: Matches) -> Array:
        if not self.title:
            return matches.frequencies
        return matches.frequencies + self.title * matches.in_title.astype(np.float64)

    def saturated(self, frequencies: Array, docs: Ints) -> Floats:
        return np.asarray(frequencies / (frequencies + self.norms.take(docs)))

    def ceilings(self, terms: Terms) -> Floats:
        """What each weighted term would earn at an endless frequency."""
        return terms.weights * self.idf(terms.ids) * (self.k1 + 1)

    def scores(self, terms: Terms) -> Floats:
        """Every document's score."""
        ceilings = self.ceilings(terms)
        order = np.argsort(-ceilings, kind="stable")  # the batch's order, so that sums round alike
        matches = self.field.matches(terms.ids[order])
        gains = self.saturated(self.frequencies(matches), matches.docs)
        gains *= ceilings[order][matches.terms]
        return np.bincount(matches.docs, gains, self.field.size).astype(np.float64, copy=False)

    def bags(self, docs: Ints) -> tuple[Matches, Floats]:
        """Some documents' terms, and each one's weight in its document."""
        bags = self.field.bags(docs)
        saturated = self.saturated(self.frequencies(bags), docs[bags.docs])
        return bags, saturated * self.idf(bags.terms)
