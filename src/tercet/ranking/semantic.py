"""Ranking by vectors alone."""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats
from tercet.ranking.collection import Collection
from tercet.ranking.query import Query
from tercet.ranking.ranker import Ranker, Ranking, top
from tercet.ranking.terms import Terms

_UNSEEN_IMPORTANCE = 3.0
"""For a concept that no document names, whose vector is composed: that of a middling word."""

NO_VECTOR = Ranking(np.empty(0, np.int64), np.empty(0))
"""Empty, for a reason that `Hits.message` tells apart."""


def query_vector(collection: Collection, words: Terms, concepts: Terms) -> Floats:
    """A short text's vector, each term weighted by its importance. Zero if none has a vector."""
    importance = collection.concepts().importance(concepts.ids)
    concepts *= np.where(importance > 0, importance, _UNSEEN_IMPORTANCE)
    return collection.space.text_vector(words * collection.words().importance(words.ids), concepts)


@dataclass(frozen=True)
class Semantic(Ranker):
    """The cosine between the query's vector and each document's."""

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        vector = query_vector(collection, query.words, query.concepts)
        if not vector.any():
            return NO_VECTOR
        space = collection.space
        scores = space.similarities(space.centred(vector)).astype(np.float64)
        ranking = top(scores, scores != 0, query.allowed, k)
        return ranking._replace(concepts=query.concepts, parts={"vector": ranking.scores})
