"""Ranks a batch of queries on the cluster's workers, when there is a cluster."""

from collections.abc import Iterator, Sequence
from itertools import chain

from tercet.cluster import current_cluster
from tercet.ranking.collection import Collection
from tercet.ranking.query import Allowed
from tercet.ranking.ranker import Ranker, Ranking
from tercet.store.replica import Replica

_JOBS_PER_SLOT = 4


def _rank(shared: tuple[Replica, Ranker, Allowed, int], texts: Sequence[str]) -> list[Ranking]:
    replica, ranker, allowed, k = shared
    return list(ranker.rank_many(Collection(replica.open()), texts, allowed, k))


def rank_all(
    ranker: Ranker, collection: Collection, texts: Sequence[str], allowed: Allowed, k: int
) -> Iterator[Ranking]:
    cluster = current_cluster()
    if cluster is None:
        return ranker.rank_many(collection, texts, allowed, k)
    step = len(texts) // (_JOBS_PER_SLOT * cluster.slots) + 1
    jobs = (texts[start : start + step] for start in range(0, len(texts), step))
    shared = Replica.of(collection.snapshot), ranker, allowed, k
    return chain.from_iterable(cluster.map(_rank, shared, jobs))
