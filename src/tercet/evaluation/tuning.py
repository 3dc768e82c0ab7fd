"""Two-fold cross-validation: each topic is answered with settings chosen on the other fold."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from tercet import progress
from tercet.arrays import Floats, Ints
from tercet.errors import InputError
from tercet.evaluation.measures import UNJUDGED, Graded, Measure
from tercet.evaluation.systems import System
from tercet.formats.records import Qrels, Run, Topics
from tercet.ranking.hits import Hits
from tercet.ranking.query import Query
from tercet.ranking.ranker import Ranker
from tercet.store.snapshot import Snapshot


@dataclass(frozen=True)
class Trial:
    """What every system of an experiment is given, and how it is judged."""

    topics: Topics
    qrels: Qrels
    """For the same topics."""
    measures: list[str]
    """Settings are tuned on the first."""
    k: int
    test: str
    seed: int

    @property
    def folds(self) -> list[list[str]]:
        """Random halves, which depend on the seed and the topics' ids but not on their order."""
        order = sorted(self.topics, key=lambda id: sha256(f"{self.seed} {id!a}".encode()).digest())
        halves = set(order[::2]), set(order[1::2])
        return [[topic for topic in self.topics if topic in half] for half in halves]

    def relevant(self, topic: str, snapshot: Snapshot) -> Ints:
        """The numbers of a topic's relevant documents."""
        docs = snapshot.find([id for id, grade in self.qrels[topic].items() if grade > 0])
        return np.sort(docs[docs >= 0])


def cross_validated(system: System, trial: Trial) -> tuple[Run, list[Ranker]]:
    """The system's run, and the ranker that answered each fold."""
    candidates, folds = system.candidates(), trial.folds
    collection, snapshot = system.index.collection, system.index.snapshot
    is_tuned = len(candidates) > 1
    if is_tuned and not all(folds):
        raise InputError(f"Tuning {system.name} needs two judged topics or more. There is one.")
    queries = {topic: Query(snapshot, text, snapshot.live) for topic, text in trial.topics.items()}
    chosen, run = candidates[:1] * 2, {}
    with snapshot.reading(), progress.task(system.name, len(queries)) as advance:
        if is_tuned:
            values = {}
            for topic, query in queries.items():
                values[topic] = _values(system, candidates, query, trial.qrels[topic], trial)
                advance(0.9)
            totals = [np.sum([values[topic] for topic in sorted(fold)], axis=0) for fold in folds]
            chosen = [candidates[int(total.round(10).argmax())] for total in reversed(totals)]
        for fold, ranker in zip(folds, chosen, strict=True):
            for topic in fold:
                query = queries[topic]
                hits = Hits(collection, query, ranker.rank(collection, query, trial.k))
                run[topic] = dict(zip(hits.ids, hits.scores, strict=True))
                advance(0.1 if is_tuned else 1)
    return {topic: run[topic] for topic in trial.topics}, chosen


def _values(
    system: System, candidates: list[Ranker], query: Query, judged: dict[str, int], trial: Trial
) -> Floats:
    """One topic's measure under each candidate. It works on numbers, to spare reading ids."""
    measure = Measure.parse(trial.measures[0])
    ideal = Graded.of((), judged).ideal
    grades = np.full(query.snapshot.size + 1, UNJUDGED)  # the last takes documents not found
    grades[query.snapshot.find(list(judged))] = list(judged.values())
    rankings = (ranker.rank(system.index.collection, query, trial.k) for ranker in candidates)
    return np.array([measure(Graded(grades[ranking.docs], ideal)) for ranking in rankings])
