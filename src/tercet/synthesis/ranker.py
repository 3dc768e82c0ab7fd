"""The `synthetic` ranker: BM25's top hits, by their closeness to the document made from them."""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats, best
from tercet.ranking.collection import Collection
from tercet.ranking.lexical import Bm25Settings
from tercet.ranking.query import Query
from tercet.ranking.ranker import NOTHING, Ranking, parameter
from tercet.ranking.semantic import query_vector
from tercet.ranking.terms import NO_TERMS, Terms
from tercet.synthesis.document import synthesize
from tercet.synthesis.generators import generator_named


@dataclass(frozen=True)
class Synthetic(Bm25Settings):
    generator: str | None = None
    device: str | None = None
    seed: int = parameter(0)
    feedback_documents: int = parameter(10, low=1, high=1000)
    depth: int = parameter(1000)
    """How many of BM25's hits are ranked again, or `k` if that is more. 0 ranks every document."""
    original_weight: float = parameter(0.5, high=1)
    """Of the BM25 score for the query itself."""
    vector_weight: float = parameter(0.5, high=1)
    """The share of closeness that is a cosine, where the index has vectors."""

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        generator = generator_named(self.generator, self.seed, self.device)
        first = self.bm25(collection, query.words, query.allowed, self.feedback_documents)
        if not len(first.docs):
            return NOTHING
        picked = query.relevant
        if query.allowed is not None:
            picked = picked[query.allowed[picked]]
        sources = picked if len(picked) else first.docs
        terms = synthesize(collection, generator, query, sources.tolist()).frequent.terms
        return self.closest(collection, query, terms, k, f"synthetic ({generator.name})")

    def closest(
        self, collection: Collection, query: Query, terms: Terms, k: int, label: str = "synthetic"
    ) -> Ranking:
        """Rank by a synthetic document's terms. `label` names its part of each score."""
        weighting, allowed = collection.words(self.k1, self.b), query.allowed
        terms = terms[~np.isin(terms.ids, query.dropped)]
        if self.depth:
            docs = self.bm25(collection, query.words, allowed, max(self.depth, k)).docs
        else:
            docs = np.arange(collection.snapshot.size) if allowed is None else allowed.nonzero()[0]
        closeness = _scaled(weighting.scores(terms)[docs])
        if collection.has_vectors and self.vector_weight:
            vector = query_vector(collection, terms, NO_TERMS)
            cosines = _scaled(collection.snapshot.products("vectors", vector, docs))
            closeness += self.vector_weight * (cosines - closeness)
        parts = {
            "words": self.original_weight * _scaled(weighting.scores(query.words)[docs]),
            label: (1 - self.original_weight) * closeness,
        }
        scores = parts["words"] + parts[label]
        places = best(scores, k)
        if not self.depth:
            places = places[scores[places] > 0]
        shares = {name: part[places] for name, part in parts.items()}
        return Ranking(docs[places], scores[places], terms.summing_to(1), parts=shares)


def _scaled(scores: Floats) -> Floats:
    positive = np.maximum(scores, 0, dtype=np.float64)
    return np.asarray(positive / (positive.max(initial=0) or 1.0))
