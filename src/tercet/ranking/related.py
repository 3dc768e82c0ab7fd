"""The words, concepts and documents nearest to a text or a document."""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats, Ints, best
from tercet.ranking.collection import Collection
from tercet.ranking.query import Query
from tercet.ranking.ranker import top
from tercet.ranking.semantic import query_vector
from tercet.store.field import Field


@dataclass(frozen=True)
class Neighbour:
    id: str
    """A word, a concept's id in its source, or a document's id."""
    label: str
    """The word, the concept's label or the document's title."""
    score: float
    """The cosine."""


@dataclass(frozen=True)
class Related:
    words: list[Neighbour]
    concepts: list[Neighbour]
    documents: list[Neighbour]


def related_to_text(collection: Collection, query: Query, k: int) -> Related:
    vector = query_vector(collection, query.words, query.concepts)
    words, concepts = _nearest_terms(collection, vector, query.words.ids, k)
    return Related(words, concepts, _nearest_documents(collection, vector, None, k))


def related_to_document(collection: Collection, doc: int, k: int) -> Related:
    vector = collection.space.documents(np.array([doc]))[0]
    words, concepts = _nearest_terms(collection, vector, np.empty(0, np.int64), k)
    return Related(words, concepts, _nearest_documents(collection, vector, doc, k))


def _nearest_terms(
    collection: Collection, direction: Floats, typed: Ints, k: int
) -> tuple[list[Neighbour], list[Neighbour]]:
    if not direction.any():
        return [], []
    snapshot, space = collection.snapshot, collection.space
    cosines = space.term_similarities(direction)
    split = len(space.words)
    cosines[:split][np.isin(space.words, typed)] = -np.inf
    terms, scores = _in_use(snapshot.words, space.words, cosines[:split], k)
    words = [Neighbour(w, w, s) for w, s in zip(snapshot.spell(terms), scores, strict=True)]
    graph = snapshot.graph
    if graph is None:
        return words, []
    terms, scores = _in_use(snapshot.concepts, space.concepts, cosines[split:], k)
    pairs = zip(terms.tolist(), scores, strict=True)
    return words, [Neighbour(graph.ids[c], graph.labels[c], score) for c, score in pairs]


def _in_use(field: Field, terms: Ints, cosines: Floats, k: int) -> tuple[Ints, list[float]]:
    """The nearest terms that a live document has.

    A term seen in one document only says which document that was, so it comes last.
    """
    frequencies = field.counts(terms)[0]
    usable = np.flatnonzero((frequencies > 0) & (cosines > 0))
    chosen = usable[best(cosines[usable] + (frequencies[usable] > 1), k)]
    chosen = chosen[np.argsort(-cosines[chosen], kind="stable")]
    return terms[chosen], cosines[chosen].tolist()


def _nearest_documents(
    collection: Collection, vector: Floats, own: int | None, k: int
) -> list[Neighbour]:
    snapshot = collection.snapshot
    cosines = collection.space.similarities(vector)
    if own is not None:
        cosines[own] = 0
    ranking = top(cosines, cosines != 0, snapshot.live, k)
    documents = map(snapshot.document, ranking.docs.tolist())
    return [
        Neighbour(d.id, d.title, s) for d, s in zip(documents, ranking.scores.tolist(), strict=True)
    ]
