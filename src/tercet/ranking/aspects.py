"""A query's aspects: each a word with its variants, or a concept with its narrower ones.

An aspect's frequency in a document adds up its members', so that BM25 saturates them together.
"""

from dataclasses import dataclass, replace

import numpy as np

from tercet.arrays import Bools, Floats, Ints
from tercet.ranking.query import Allowed
from tercet.ranking.terms import Terms
from tercet.ranking.weighting import Weighting, idf
from tercet.store.field import Matches
from tercet.store.snapshot import Snapshot

_NARROWER_SHARE = 0.5
_NARROWER_CONCEPTS = 300


@dataclass(frozen=True)
class Aspects:
    """Entries of an aspect-by-document table of frequencies, each over its document's norm."""

    aspects: Ints
    docs: Ints
    frequencies: Floats
    weights: Floats
    """One for each aspect."""

    @classmethod
    def gather(
        cls,
        weighting: Weighting,
        matches: Matches,
        members: tuple[Ints, Floats],
        weights: Floats,
        allowed: Allowed,
    ) -> "Aspects":
        """`members` gives each matched term's aspect, and how much one occurrence counts."""
        owners, shares = members
        aspects, docs = owners[matches.terms], matches.docs
        frequencies = weighting.frequencies(matches) * shares[matches.terms] / weighting.norms[docs]
        if allowed is not None:
            kept = allowed[docs]
            aspects, docs, frequencies = aspects[kept], docs[kept], frequencies[kept]
        if len(owners) > len(weights) and len(docs):
            keys = aspects << 32 | docs
            order = keys.argsort(kind="stable")  # a few sorted runs, which this merges quickly
            firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
            frequencies = np.add.reduceat(frequencies[order], firsts)
            aspects, docs = aspects[order[firsts]], docs[order[firsts]]
        return cls(aspects, docs, frequencies, weights)

    def select(self, entries: Bools) -> "Aspects":
        return Aspects(
            self.aspects[entries], self.docs[entries], self.frequencies[entries], self.weights
        )

    def scores(self, size: int, own_share: float) -> Floats:
        """BM25 for every document, as if its neighbours had none of the aspects."""
        gains = self.frequencies / (self.frequencies + 1 / own_share) * self.weights[self.aspects]
        return np.bincount(self.docs, gains, size).astype(np.float64, copy=False)

    def neighbour_gains(self, pool: "Pool", own_share: float) -> Floats:
        """What each pooled document gains by mixing its neighbours' frequencies with its own."""
        if not len(self.docs):
            return np.zeros(len(pool.own))
        table = np.zeros((pool.size + 1, len(self.weights)), np.float32)
        table[pool.slots[self.docs], self.aspects] = self.frequencies
        own = own_share * table.take(pool.own, axis=0)
        borrowed = pool.weights[:, None, :] @ table.take(pool.neighbours, axis=0)
        mixed = own + (1 - own_share) * borrowed[:, 0]
        return np.asarray((mixed / (mixed + 1) - own / (own + 1)) @ self.weights)


class Pool:
    """Some documents and their neighbours, renumbered as rows of a small table."""

    def __init__(self, snapshot: Snapshot, docs: Ints) -> None:
        self.docs = docs
        neighbours = snapshot.rows("neighbours", docs)
        self.weights = snapshot.rows("closeness", docs)
        needed = np.concatenate([docs, neighbours.ravel()])
        self.slots = np.zeros(snapshot.size, np.int32)
        """Each document's row. All those not needed share row zero, which nothing reads."""
        self.slots[needed] = np.arange(1, len(needed) + 1, dtype=np.int32)
        distinct = needed[self.slots[needed] == np.arange(1, len(needed) + 1)]
        self.slots[distinct] = np.arange(1, len(distinct) + 1, dtype=np.int32)
        self.size = len(distinct)
        self.own, self.neighbours = self.slots[docs], self.slots[neighbours]


def concept_aspects(
    snapshot: Snapshot, weighting: Weighting, concepts: Terms, allowed: Allowed
) -> tuple[Aspects, Terms]:
    """The aspects, weighted by the idf of all their members together, and those members."""
    graph = snapshot.graph
    owners, ids, shares = list(range(len(concepts))), concepts.ids.tolist(), [1.0] * len(concepts)
    for place, concept in enumerate(concepts.ids.tolist()):
        # A narrower mined term contains the broader one's words, which match by themselves.
        if graph is not None and not graph.is_mined(concept):
            narrower = graph.descendants(concept, _NARROWER_CONCEPTS)
            narrower = narrower[weighting.field.counts(narrower)[0] > 0].tolist()
            ids += narrower
            owners += [place] * len(narrower)
            shares += [_NARROWER_SHARE] * len(narrower)
    members = Terms(np.array(ids, np.int64), np.array(shares))
    grouping = np.array(owners, np.int64), members.weights
    matches = weighting.field.matches(members.ids)
    found = Aspects.gather(weighting, matches, grouping, concepts.weights, snapshot.live)
    frequencies = np.bincount(found.aspects, minlength=len(concepts))
    weights = concepts.weights * idf(weighting.field.documents, frequencies)
    found = replace(found, weights=weights)
    return found if allowed is None else found.select(allowed[found.docs]), members
