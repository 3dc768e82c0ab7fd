"""Table 1: are two documents of one query nearer each other than to another query's?"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from tercet.arrays import Floats, Ints, unit
from tercet.index import Index
from tercet.ranking.inferred import trained_vectors

TRIPLETS = 100
"""For each query."""

Cosines = Callable[[Ints], Floats]
"""Every pair's cosine among some documents."""


def draw_triplets(pools: Mapping[str, Ints], seed: int) -> dict[str, Ints]:
    """Rows of two documents from a query's pool, and one that only other pools have."""
    random = np.random.default_rng(seed)
    everything = np.unique(np.concatenate(list(pools.values())))
    triplets = {}
    for topic in sorted(pools):
        pool = pools[topic]
        others = np.setdiff1d(everything, pool)
        if len(pool) > 1 and len(others):
            first = random.integers(len(pool), size=TRIPLETS)
            second = (first + random.integers(1, len(pool), TRIPLETS)) % len(pool)
            triplets[topic] = np.stack(
                [pool[first], pool[second], random.choice(others, TRIPLETS)], 1
            )
    return triplets


def error_rates(cosines: Cosines, triplets: Mapping[str, Ints]) -> Floats:
    """For each query, how often the third document is the nearer one. A tie is half an error."""
    rates = []
    for rows in triplets.values():
        docs, places = np.unique(rows, return_inverse=True)
        anchor, partner, stranger = places.reshape(rows.shape).T
        among = cosines(docs)
        rates.append(np.mean(1 + np.sign(among[anchor, stranger] - among[anchor, partner])) / 2)
    return np.array(rates, np.float64)


def representations(models: Mapping[str, Index], default: Index) -> dict[str, Cosines]:
    """Documents are numbered as the paper's models number them."""
    plain = models["PV"]
    ways: dict[str, Cosines] = {
        "TF-IDF": partial(_tf_idf, plain),
        "Averaged word vectors": partial(_averaged, plain),
    }
    for name, index in models.items():
        ways[name] = partial(_trained, index)
    if default.collection.has_vectors:
        ways["tercet"] = lambda docs: _among(default_vectors(default, plain, docs))
    return ways


def default_vectors(default: Index, numbering: Index, docs: Ints) -> Floats:
    ids = list(map(numbering.snapshot.id_of, docs.tolist()))
    return default.collection.space.documents(default.snapshot.find(ids))


def _among(vectors: Floats) -> Floats:
    units = unit(vectors.astype(np.float64))
    return np.asarray(units @ units.T)


def _trained(index: Index, docs: Ints) -> Floats:
    return _among(trained_vectors(index.collection, docs))


def _counts(index: Index, docs: Ints) -> tuple[csr_array, Ints]:
    """A row for each document, and the term of each column."""
    bags = index.snapshot.words.bags(docs)
    terms, columns = np.unique(bags.terms, return_inverse=True)
    entries = bags.frequencies.astype(np.float64), (bags.docs, columns)
    return csr_array(entries, (len(docs), len(terms))), terms


def _tf_idf(index: Index, docs: Ints) -> Floats:
    counts, terms = _counts(index, docs)
    weights = counts * index.collection.words().idf(terms)
    products = (weights @ weights.T).toarray()
    lengths = np.maximum(np.sqrt(products.diagonal()), 1e-12)
    return np.asarray(products / lengths / lengths[:, None])


def _averaged(index: Index, docs: Ints) -> Floats:
    counts, terms = _counts(index, docs)
    space = index.collection.space
    rows = space.word_rows(terms)
    return _among(counts @ (space.model["inputs"][rows] * (rows >= 0)[:, None]))
