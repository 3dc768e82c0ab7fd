"""Many topics' documents, written to a folder as each is finished, so that a batch can resume."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import compress
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zlib import crc32

from tercet import progress
from tercet.cluster import current_cluster
from tercet.errors import InputError
from tercet.formats.files import write_atomically
from tercet.formats.records import Qrels
from tercet.formats.topic_ids import match_topics
from tercet.ranking.collection import Collection
from tercet.ranking.hits import Hits
from tercet.ranking.query import Allowed, Query
from tercet.ranking.syntax import Syntax
from tercet.store.replica import Replica
from tercet.synthesis.document import Request, request, synthesize_many
from tercet.synthesis.generators import Generator

_LONGEST_NAME = 100
_log = logging.getLogger("tercet")
_Finished = tuple[int, str, dict[str, Any]]


def write_batch(
    collection: Collection,
    generator: Generator,
    hits: Mapping[str, Hits],
    folder: Path,
    qrels: Qrels | None = None,
) -> list[str]:
    """Write TOPIC.json and TOPIC.svg for each topic that lacks them, and return those topics.

    A topic's sources are its relevant documents, or its hits where it has none.
    """
    relevant = {} if qrels is None else _relevant(collection, list(hits), qrels)
    requests = {topic: request(found, relevant.get(topic)) for topic, found in hits.items()}
    names = _file_names(list(requests))
    orders = {
        topic: {
            "topic": topic,
            "query": query.typed,
            "generator": generator.name,
            "seed": generator.seed,
            "given": list(map(collection.snapshot.id_of, docs)),
        }
        for topic, (query, docs) in requests.items()
    }
    left = [t for t in requests if not _is_done(folder / f"{names[t]}.json", orders[t])]
    if done := len(requests) - len(left):
        _log.info(f"{done:,} of {len(requests):,} topics are done already.")
    with progress.task("Synthesising", len(left)) as advance:
        for place, cloud, content in _finished(collection, generator, [requests[t] for t in left]):
            topic = left[place]
            with write_atomically(folder / f"{names[topic]}.svg") as file:
                file.write(cloud.encode())
            with write_atomically(folder / f"{names[topic]}.json") as file:
                file.write(json.dumps(orders[topic] | content).encode())
            advance()
    return left


def _finished(
    collection: Collection, generator: Generator, requests: list[Request]
) -> Iterator[_Finished]:
    """Each request's place, cloud and content; from the cluster's workers, if there is one."""
    cluster = current_cluster()
    if cluster is None:
        for place, synthesis in synthesize_many(collection, generator, requests):
            yield place, synthesis.cloud.svg(), synthesis.todict()
    else:
        jobs = ((n, q.text, q.allowed, q.syntax, docs) for n, (q, docs) in enumerate(requests))
        yield from cluster.map(_on_worker, (Replica.of(collection.snapshot), generator), jobs)


def _on_worker(
    shared: tuple[Replica, Generator], job: tuple[int, str, Allowed, Syntax | None, list[int]]
) -> _Finished:
    (replica, generator), (place, text, allowed, syntax, docs) = shared, job
    collection = Collection(replica.open())
    request = Query(collection.snapshot, text, allowed, syntax=syntax), docs
    [(_, cloud, content)] = _finished(collection, generator, [request])
    return place, cloud, content


def _relevant(collection: Collection, topics: list[str], qrels: Qrels) -> dict[str, list[str]]:
    relevant = {}
    for judged, topic in match_topics(qrels, topics).items():
        ids = [id for id, grade in qrels[judged].items() if grade > 0]
        if present := list(compress(ids, collection.snapshot.find(ids) >= 0)):
            relevant[topic] = present
    if not relevant:
        raise InputError("No topic has a relevant document in the index. Check the qrels.")
    if lacking := len(topics) - len(relevant):
        _log.warning(f"{lacking:,} topics have no relevant document here, and use their hits.")
    return relevant


def _file_names(topics: list[str]) -> dict[str, str]:
    """Inside the folder, and distinct even where file names ignore case."""
    names = {topic: quote(topic, safe="", errors="surrogatepass") for topic in topics}
    uses = Counter(name[:_LONGEST_NAME].lower() for name in names.values())
    for topic, name in names.items():
        if len(name) > _LONGEST_NAME or uses[name.lower()] > 1:
            names[topic] = f"{name[:_LONGEST_NAME]}+{crc32(name.encode()):08x}"
    return names


def _is_done(path: Path, order: Mapping[str, object]) -> bool:
    if not path.exists():
        return False
    try:
        found = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        found = {}
    for key, wanted in order.items():
        if found.get(key) != wanted:
            differing = "set of documents" if key == "given" else key
            raise InputError(
                f"{path} was not made with this {differing}. Choose another folder, or remove it."
            )
    return True
