"""The paper's query vector: the query is an unseen document, fitted with the model held still."""

import numpy as np

from tercet.arrays import Floats, Ints, unit
from tercet.embedding.corpus import Shard
from tercet.embedding.inference import infer
from tercet.embedding.settings import ModelSettings
from tercet.ranking.collection import Collection
from tercet.ranking.memo import remembered
from tercet.ranking.query import Query
from tercet.ranking.space import Space
from tercet.ranking.streams import Placed, interleave


def token_terms(query: Query) -> Ints:
    """The term of each of a query's tokens, or -1 where it is not one of the query's words."""
    snapshot, tokens = query.snapshot, query.tokens
    terms = snapshot.vocabulary.find(snapshot.analyzer.terms(tokens.forms))[tokens.ids]
    return np.where(np.isin(terms, query.words.ids), terms, -1)


def inferred_vector(collection: Collection, query: Query) -> Floats:
    """A unit vector, or zero if the model knows nothing in the query."""
    space = collection.space
    concepts = query.concepts.ids.tobytes() if len(space.concepts) else b""
    key = "inferred", query.text, query.words.ids.tobytes(), concepts
    vector = remembered(space.snapshot, key, lambda: _fitted(space, query))
    if len(marked := query.relevant):
        return unit(vector + unit(trained_vectors(collection, marked).sum(axis=0)))
    return vector


def trained_vectors(collection: Collection, docs: Ints) -> Floats:
    """The unit vectors that training gave some documents."""
    return unit(collection.space.snapshot.rows("trained", docs))


def _fitted(space: Space, query: Query) -> Floats:
    model, training = space.model, space.snapshot.manifest.training
    assert training is not None
    tables = model["inputs"], model["outputs"], model["counts"]
    settings = ModelSettings(**training["settings"])
    return unit(infer(_stream(space, query), *tables, len(space.words), settings)[0])


def _stream(space: Space, query: Query) -> Shard:
    terms = token_terms(query)
    # Words that the user added to an expanded query are in no token.
    rows = space.word_rows(np.append(terms, np.setdiff1d(query.words.ids, terms)))
    placed = None
    if len(space.concepts) and (mentions := query.mentions) is not None:
        concepts = mentions.concepts
        concept_rows = space.concept_rows(concepts)
        kept = (concept_rows >= 0) & np.isin(concepts, query.concepts.ids)
        kept &= space.snapshot.concepts.counts(concepts)[0] > 0
        placed = Placed(mentions.starts[kept], mentions.lengths[kept], concept_rows[kept])
    return interleave(rows, np.array([0, len(rows)]), placed)
