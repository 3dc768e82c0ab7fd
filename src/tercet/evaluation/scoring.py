"""Scoring a run against relevance judgements."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from tercet.errors import InputError
from tercet.evaluation.measures import DEFAULT_MEASURES, Graded, Measure
from tercet.formats.files import DEFAULT_ENCODING, FilePath
from tercet.formats.qrels import read_qrels
from tercet.formats.runs import ranked_scores, read_run
from tercet.formats.topic_ids import match_topics, some_topics

Ranking = Mapping[str, float] | Sequence[str]
"""One topic's hits, best first: ids with their scores, or ids alone."""


@dataclass(frozen=True)
class Evaluation:
    means: dict[str, float]
    """Measure to its mean over every judged topic."""
    per_query: dict[str, dict[str, float]]
    """Measure to topic to value. Topics have the ids and the order that the qrels gave them."""
    topics: list[str]
    """Every judged topic."""
    unanswered: list[str]
    """Judged topics for which the run has no hits. They count as zero."""
    unjudged: list[str]
    """The run's topics that have no judgements. They are left out."""
    judged_hits: int
    """How many hits have a judgement. None at all suggests that the documents' ids differ."""

    def __getitem__(self, measure: str) -> float:
        return self.means[measure]

    def caveats(self) -> list[str]:
        """What a reader of the means should be told."""
        notes = []
        if self.unanswered:
            notes.append(
                f"no hits for {len(self.unanswered)} of {len(self.topics)} judged topics, "
                f"counted as zero ({some_topics(self.unanswered)})."
            )
        if self.unjudged:
            notes.append(
                f"no judgements for {len(self.unjudged)} of its topics, "
                f"left out ({some_topics(self.unjudged)})."
            )
        if not self.judged_hits and self.unanswered != self.topics:
            notes.append("no hit is judged. Check that the qrels use the same document ids.")
        return notes


def evaluate(
    qrels: FilePath | Mapping[str, Mapping[str, int]],
    run: FilePath | Mapping[str, Ranking],
    measures: str | Iterable[str] = DEFAULT_MEASURES,
    *,
    encoding: str = DEFAULT_ENCODING,
) -> Evaluation:
    """Score a run as `trec_eval -c` does. Qrels and run are paths, or dicts keyed by topic."""
    parsed = [
        Measure.parse(name) for name in ([measures] if isinstance(measures, str) else measures)
    ]
    run_name = "The run"
    if isinstance(qrels, str | os.PathLike):
        qrels = read_qrels(qrels, encoding)
    if isinstance(run, str | os.PathLike):
        run_name, run = str(run), read_run(run, encoding)
    partners = match_topics(qrels, run)
    if not partners:
        raise InputError(
            f"{run_name} has no topic in common with the qrels: it has {some_topics(run)}, and "
            f"they have {some_topics(qrels)}. Check that both come from the same topics."
        )
    graded = {}
    for topic, grades in qrels.items():
        ranking = run[partners[topic]] if topic in partners else ()
        _check_order(topic, ranking)
        graded[topic] = Graded.of(_as_strings(ranking), _keyed_by_strings(grades))
    per_query = {
        measure.name: {topic: measure(ranking) for topic, ranking in graded.items()}
        for measure in parsed
    }
    matched = set(partners.values())
    return Evaluation(
        means={name: fmean(values.values()) for name, values in per_query.items()},
        per_query=per_query,
        topics=list(qrels),
        unanswered=[topic for topic, ranking in graded.items() if not len(ranking.ranked)],
        unjudged=[topic for topic in run if topic not in matched],
        judged_hits=sum(ranking.judged_count() for ranking in graded.values()),
    )


def _check_order(topic: str, ranking: Ranking) -> None:
    if isinstance(ranking, Mapping):
        ranked_scores(topic, ranking)
    elif len(set(ranking)) < len(ranking):
        raise InputError(f"A document is ranked twice for topic {topic!r}. Keep one of them.")


def _as_strings(ids: Collection[str]) -> Collection[str]:
    """Ids are strings, but data frames turn some into numbers, which would then match nothing."""
    return ids if isinstance(next(iter(ids), ""), str) else list(map(str, ids))


def _keyed_by_strings(grades: Mapping[str, int]) -> Mapping[str, int]:
    return dict(zip(_as_strings(grades), grades.values(), strict=True))
