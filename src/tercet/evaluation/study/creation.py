"""Makes a study's clouds. Each topic is saved as it is finished, so that a run can resume."""

import hashlib
import json
import logging
import secrets
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from random import Random, SystemRandom
from typing import NamedTuple

from tercet import progress
from tercet.errors import InputError
from tercet.evaluation.study.blinding import matched_clouds, padded_pictures, seating
from tercet.evaluation.study.database import prepare, read_facts, transaction, write_facts
from tercet.evaluation.study.design import PLACES, Design
from tercet.formats.topic_ids import match_topics
from tercet.index import Index
from tercet.ranking.query import Query
from tercet.store.snapshot import Snapshot
from tercet.synthesis.cloud import Cloud
from tercet.synthesis.document import synthesize_many
from tercet.synthesis.frequent import document_terms
from tercet.synthesis.generators import Generator

_log = logging.getLogger(__name__)
_REAL = len(PLACES) - 1
_FEWEST_TERMS = 2
"""A rater must be able to name two."""
_AMPLE_TERMS = 20

Counts = dict[str, float]


class _Topic(NamedTuple):
    id: str
    number: int
    query: str
    relevant: list[str]
    shown: dict[str, Counts]


def create(
    folder: Path,
    index: Index,
    topics: Mapping[str, str],
    qrels: Mapping[str, Mapping[str, int]],
    design: Design,
    generator: Generator,
) -> None:
    snapshot = index.snapshot
    with snapshot.reading():
        plan = _plan(snapshot, topics, qrels, design, generator.seed)
    if not plan:
        raise InputError(
            f"No topic has a query and {_REAL} relevant documents with words in the index. "
            "Check that the topics, the qrels and the index belong together."
        )
    facts = {
        "design": asdict(design),
        "generator": generator.name,
        "seed": generator.seed,
        "language": snapshot.analyzer.language,
        "inputs": hashlib.sha256(json.dumps(plan).encode()).hexdigest(),
    }
    prepare(folder)
    done = _begin(folder, facts, list(topics))
    left = [topic for topic in plan if topic.id not in done]
    if done:
        _log.info("%d of %d topics were made before.", len(plan) - len(left), len(plan))
    requests = (
        (Query(snapshot, topic.query, snapshot.live), snapshot.find(topic.relevant).tolist())
        for topic in left
    )
    with progress.task("Making clouds", len(left)) as advance:
        for place, synthesis in synthesize_many(index.collection, generator, requests):
            _save(folder, left[place], synthesis.frequent.todict(), design)
            advance()
    _finish(folder, design)


def _plan(
    snapshot: Snapshot,
    topics: Mapping[str, str],
    qrels: Mapping[str, Mapping[str, int]],
    design: Design,
    seed: int,
) -> list[_Topic]:
    grades = {topic: qrels[judged] for judged, topic in match_topics(qrels, topics).items()}
    # The shortest of matched clouds sets the length of all four.
    ample = _FEWEST_TERMS if design.full_clouds else _AMPLE_TERMS
    plan = []
    for number, (topic, query) in enumerate(topics.items()):
        ids = sorted(id for id, grade in grades.get(topic, {}).items() if grade > 0)
        relevant = [id for id, doc in zip(ids, snapshot.find(ids), strict=True) if doc >= 0]
        shown = _draw(snapshot, relevant, ample, Random(f"{seed} {topic}"))
        if query.strip() and len(shown) == _REAL:
            plan.append(_Topic(str(topic), number, query, relevant, shown))
    return plan


def _draw(snapshot: Snapshot, ids: list[str], ample: int, random: Random) -> dict[str, Counts]:
    """Three documents at random. Where too few have ample terms, the longest make up the three."""
    drawn: dict[str, Counts] = {}
    for id in random.sample(ids, len(ids)):
        drawn[id] = document_terms(snapshot, snapshot.number_of(id)).todict()
        if sum(len(counts) >= ample for counts in drawn.values()) == _REAL:
            break
    longest = sorted(drawn, key=lambda id: -len(drawn[id]))[:_REAL]
    return {id: drawn[id] for id in longest if len(drawn[id]) >= _FEWEST_TERMS}


def _begin(folder: Path, facts: dict[str, object], topics: list[str]) -> set[str]:
    """The topics that an earlier run of the same study has finished."""
    with transaction(folder, writing=True) as db:
        done = {topic for (topic,) in db.execute("SELECT topic FROM queries")}
        earlier = read_facts(db)
        changed = [name for name, value in facts.items() if earlier.get(name) != value]
        if changed and done:
            name = changed[0]
            what = "topics, qrels or index" if name == "inputs" else f"{name} ({earlier[name]})"
            raise InputError(
                f"{folder} holds a study that differs in its {what}. "
                "Repeat the first command to resume it, or name a new folder."
            )
        if changed:
            write_facts(db, **facts, topics=list(map(str, topics)))
            write_facts(db, id=secrets.token_hex(4), token=secrets.token_urlsafe(24))
    return done


def _save(folder: Path, topic: _Topic, synthetic: Counts, design: Design) -> None:
    if len(synthetic) < _FEWEST_TERMS:
        _log.warning("Topic %s is left out: its synthetic document has too few words.", topic.id)
        return
    counts = [synthetic, *topic.shown.values()]
    clouds = list(map(Cloud, counts)) if design.full_clouds else matched_clouds(counts)
    rows = [
        (topic.id, number, document, json.dumps(list(cloud.weights)), picture)
        for number, (document, cloud, picture) in enumerate(
            zip([None, *topic.shown], clouds, padded_pictures(clouds), strict=True)
        )
    ]
    with transaction(folder, writing=True) as db:
        # Another process may be running the same command.
        db.execute("INSERT OR IGNORE INTO queries VALUES (?, ?, ?)", topic[:3])
        db.executemany("INSERT OR IGNORE INTO clouds VALUES (?, ?, ?, ?, ?)", rows)


def _finish(folder: Path, design: Design) -> None:
    with transaction(folder, writing=True) as db:
        topics = [topic for (topic,) in db.execute("SELECT topic FROM queries")]
        if not topics:
            raise InputError("No synthetic document had words enough. Try another generator.")
        if not read_facts(db).get("ready"):
            # Not seeded, or anyone with the topics could work out the places.
            seats = seating(topics, design.raters, SystemRandom())
            db.executemany("INSERT INTO seats (topic, arrangement) VALUES (?, ?)", seats)
            write_facts(db, ready=True)
