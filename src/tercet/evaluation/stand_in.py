"""An automatic stand-in for the raters of the cloud study. Its ranks are not people's.

A query's relevant documents are split into halves. One half gives four clouds: the synthetic one,
and those of three of its documents. Each cloud is run as a BM25 query with that half removed, and
the clouds are ranked by their average precision on the other half.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean
from zlib import crc32

import numpy as np

from tercet.arrays import Ints
from tercet.errors import InputError
from tercet.evaluation.measures import Graded, Measure
from tercet.formats.topic_ids import match_topics
from tercet.index import Index
from tercet.ranking.collection import Collection
from tercet.ranking.lexical import Bm25
from tercet.ranking.query import Query
from tercet.ranking.terms import Terms
from tercet.synthesis.document import synthesize_many
from tercet.synthesis.frequent import document_terms
from tercet.synthesis.generators import generator_named

FEWEST_RELEVANT = 6
_RIVALS = 3
_DEPTH = 1000


@dataclass(frozen=True)
class StandIn:
    generator: str
    ranks: dict[str, float]
    """Each topic's mean rank for its synthetic cloud, from 1 (best) to 4. Chance is 2.5."""

    @property
    def mean_rank(self) -> float:
        return fmean(self.ranks.values())


def stand_in(
    index: Index,
    topics: Mapping[str, str],
    qrels: Mapping[str, Mapping[str, int]],
    *,
    generator: str | None = None,
    splits: int = 5,
    seed: int = 0,
    device: str | None = None,
) -> StandIn:
    """Every generator meets the same splits and the same rivals. Tied clouds share their ranks."""
    collection, snapshot = index.collection, index.snapshot
    writer = generator_named(generator, seed, device)
    trials = list(_trials(index, topics, qrels, splits, seed))
    if not trials:
        raise InputError(
            f"No topic has {FEWEST_RELEVANT} relevant documents in the index. "
            "Check that the topics, the qrels and the index belong together."
        )
    requests = ((Query(snapshot, topics[t], snapshot.live), seen.tolist()) for t, seen, _ in trials)
    ranks: dict[str, list[float]] = {topic: [] for topic, _, _ in trials}
    for place, synthesis in synthesize_many(collection, writer, requests):
        topic, seen, unseen = trials[place]
        real = [document_terms(snapshot, doc).terms for doc in seen[:_RIVALS].tolist()]
        own, *rivals = (
            _average_precision(collection, cloud, seen, unseen)
            for cloud in (synthesis.frequent.terms, *real)
        )
        ranks[topic].append(1 + sum((rival > own) + (rival == own) / 2 for rival in rivals))
    return StandIn(writer.name, {topic: fmean(found) for topic, found in ranks.items()})


def _trials(
    index: Index,
    topics: Mapping[str, str],
    qrels: Mapping[str, Mapping[str, int]],
    splits: int,
    seed: int,
) -> Iterator[tuple[str, Ints, Ints]]:
    """Each topic with its halves. The order is random, so the first three are a random three."""
    for judged, topic in match_topics(qrels, topics).items():
        docs = index.snapshot.find(sorted(id for id, grade in qrels[judged].items() if grade > 0))
        docs = docs[docs >= 0]
        random = np.random.default_rng([seed, crc32(topic.encode())])
        for _ in range(splits if len(docs) >= FEWEST_RELEVANT else 0):
            seen, unseen = np.split(random.permutation(docs), [len(docs) // 2])
            yield topic, seen, unseen


def _average_precision(collection: Collection, cloud: Terms, seen: Ints, unseen: Ints) -> float:
    snapshot = collection.snapshot
    allowed = np.ones(snapshot.size, np.bool_) if snapshot.live is None else snapshot.live.copy()
    allowed[seen] = False
    found = Bm25().bm25(collection, cloud, allowed, _DEPTH).docs
    graded = Graded(np.isin(found, unseen).astype(np.int64), np.ones(len(unseen), np.int64))
    return Measure.parse("AP")(graded)
