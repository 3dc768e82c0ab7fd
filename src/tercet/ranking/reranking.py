"""Re-ranking by the paper's equation 8, of BM25's hits or of another engine's."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tercet.arrays import Floats, Ints, best
from tercet.errors import InputError
from tercet.formats.files import FilePath
from tercet.formats.records import Run
from tercet.formats.runs import read_run
from tercet.formats.topic_ids import match_topics, some_topics
from tercet.ranking.collection import Collection
from tercet.ranking.inferred import inferred_vector, trained_vectors
from tercet.ranking.lexical import Bm25Settings
from tercet.ranking.query import Query
from tercet.ranking.ranker import NOTHING, Ranker, Ranking, parameter
from tercet.store.snapshot import Snapshot

_log = logging.getLogger("tercet")

RUN_WEIGHT = 0.3
"""The share of another engine's score beside a whole ranker's."""


@dataclass(frozen=True)
class Rerank(Bm25Settings):
    """BM25's best documents, mixed with the cosine of an inferred query vector."""

    alpha: float = parameter(0.9, high=1)
    """BM25's share."""
    depth: int = parameter(2000, low=1)
    """How many documents are re-ranked, or `k` if that is more."""

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        first = self.bm25(collection, query.words, query.allowed, max(self.depth, k))
        evidence = {"words": first.scores, "vector": _cosines(collection, query, first.docs)}
        return _mixed(first.docs, evidence, self.alpha, k)._replace(concepts=query.concepts)


def rerank_hits(
    collection: Collection,
    query: Query,
    hits: Mapping[str, float],
    ranker: Ranker,
    weight: float | None,
    k: int,
) -> Ranking:
    """Equation 8 with another engine's scores in place of BM25's.

    `Rerank` supplies its cosine as the second score, and any other ranker its own score. Hits
    that the index lacks, or that the query does not allow, are left out.
    """
    if weight is None:
        weight = ranker.alpha if isinstance(ranker, Rerank) else RUN_WEIGHT
    if not 0 <= weight <= 1:
        raise InputError(f"The run's weight must be from 0 to 1, not {weight!r}.")
    docs, given = _candidates(query, hits)
    if isinstance(ranker, Rerank):
        evidence = {"run": given, "vector": _cosines(collection, query, docs)}
        return _mixed(docs, evidence, weight, k)._replace(concepts=query.concepts)
    if not len(docs):
        return NOTHING
    among = np.zeros(collection.snapshot.size, np.bool_)
    among[docs] = True
    own = ranker.rank(collection, replace(query, allowed=among), len(docs))
    # A hit that the ranker passes over is no better than the worst that it found.
    floor = float(own.scores.min(initial=0))
    scores = np.full(len(among), floor)
    scores[own.docs] = own.scores
    mixed = _mixed(docs, {"run": given, "ranker": scores[docs]}, weight, k)
    return mixed._replace(expansion=own.expansion, concepts=own.concepts, variants=own.variants)


def hits_by_topic(
    snapshot: Snapshot, topics: Mapping[str, str], run: FilePath | Run, encoding: str
) -> list[dict[str, float]]:
    """Each topic's hits in a run. Says what the run holds that cannot be re-ranked."""
    if not isinstance(run, Mapping):
        run = read_run(run, encoding)
    partners = match_topics(topics, run)
    if not partners:
        raise InputError(
            f"The run to re-rank has {some_topics(run)}, and the topics file has "
            f"{some_topics(topics)}. Give the topics that the run answers."
        )
    lists = [run[partners[topic]] if topic in partners else {} for topic in topics]
    ids = list({str(id): None for hits in lists for id in hits})
    missing = int(np.count_nonzero(snapshot.find(ids) < 0))
    if ids and missing == len(ids):
        raise InputError(
            f"No document of the run, such as {ids[0]!r}, is in the index. "
            "Index the same collection, with the same ids."
        )
    if missing:
        _log.warning("Documents of the run that the index lacks, left out: %d.", missing)
    if len(run) > len(partners):
        _log.warning(
            "Topics of the run that have no query, left out: %d.", len(run) - len(partners)
        )
    return lists


def _candidates(query: Query, hits: Mapping[str, float]) -> tuple[Ints, Floats]:
    try:
        scores = np.array(list(hits.values()), np.float64)
    except (AttributeError, TypeError, ValueError):
        raise InputError("The hits to re-rank must be a dict from id to score.") from None
    if not np.isfinite(scores).all():
        raise InputError("A hit to re-rank has a score that is not a finite number. Give it one.")
    docs = query.snapshot.find(list(map(str, hits)))
    kept = docs >= 0
    if query.allowed is not None:
        kept[kept] = query.allowed[docs[kept]]
    order = best(scores[kept], len(scores))
    return docs[kept][order], scores[kept][order]


def _cosines(collection: Collection, query: Query, docs: Ints) -> Floats:
    vector = inferred_vector(collection, query)
    return np.asarray(np.vecdot(trained_vectors(collection, docs), vector), np.float64)


def _mixed(docs: Ints, evidence: Mapping[str, Floats], alpha: float, k: int) -> Ranking:
    """Two kinds of score, each scaled to run from 0 to 1. Ties keep the order given."""
    if not len(docs):
        return NOTHING
    weighted = zip(evidence.items(), (alpha, 1 - alpha), strict=True)
    parts = {name: share * _scaled(scores) for (name, scores), share in weighted}
    scores = np.add(*parts.values())
    places = best(scores, k)
    return Ranking(docs[places], scores[places], parts={n: p[places] for n, p in parts.items()})


def _scaled(scores: Floats) -> Floats:
    low, high = scores.min(), scores.max()
    return np.asarray((scores - low) / (high - low) if high > low else scores != 0, np.float64)
