"""Which answers are valid, and what they say."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from statistics import fmean, stdev
from typing import Any, NamedTuple

from tercet.evaluation.study.database import read_facts
from tercet.evaluation.study.design import PLACES, Design
from tercet.text.analyzer import STOP_MARK, Analyzer
from tercet.text.tokens import TAIL

CHANCE = 2.5
TOO_FAST, NOT_UNDERSTOOD, WRONG_TERMS = "too fast", "not understood", "wrong terms"

_ANSWERS = """
SELECT *, count(*) OVER whole AS count, max(answered) OVER whole - started AS job_seconds,
    answered - coalesce(lag(answered) OVER (whole ORDER BY answered), started) AS seconds
FROM answers JOIN tasks USING (task) JOIN jobs USING (job) JOIN seats USING (seat)
JOIN queries USING (topic)
WINDOW whole AS (PARTITION BY job) ORDER BY number, answered"""


class Rating(NamedTuple):
    """One answer, unblinded. The fields are the columns of answers.csv."""

    topic: str
    query: str
    rater: str
    job: int
    time: str
    seconds: float
    understood: bool
    ranking: str
    synthetic_place: str
    synthetic_rank: int | None
    first_term: str
    second_term: str
    comment: str
    valid: bool
    dropped_because: str | None
    document_a: str | None
    document_b: str | None
    document_c: str | None
    document_d: str | None


class Tally(NamedTuple):
    answers: int
    valid: int
    mean_rank: float | None

    @classmethod
    def of(cls, ratings: list[Rating]) -> "Tally":
        ranks = [it.synthetic_rank for it in ratings if it.valid and it.synthetic_rank]
        return cls(len(ratings), len(ranks), fmean(ranks) if ranks else None)


@dataclass(frozen=True)
class Results:
    """Ranks are the synthetic cloud's, from 1 (best) to 4, over valid answers."""

    design: Design
    generator: str
    queries: dict[str, str]
    ratings: list[Rating]

    @cached_property
    def by_topic(self) -> dict[str, Tally]:
        return self._tallies("topic", self.queries)

    @cached_property
    def by_place(self) -> dict[str, Tally]:
        return self._tallies("synthetic_place", PLACES)

    @cached_property
    def ranks(self) -> dict[str, float]:
        """The mean of each topic that has a valid answer."""
        return {topic: it.mean_rank for topic, it in self.by_topic.items() if it.mean_rank}

    @property
    def mean_rank(self) -> float | None:
        """As in the paper, each query counts once."""
        return fmean(self.ranks.values()) if self.ranks else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval over queries, since one query's answers are not independent."""
        from scipy.special import stdtrit

        ranks = list(self.ranks.values())
        if len(ranks) < 2:
            return None
        half = float(stdtrit(len(ranks) - 1, 0.975)) * stdev(ranks) / math.sqrt(len(ranks))
        return max(fmean(ranks) - half, 1.0), min(fmean(ranks) + half, float(len(PLACES)))

    @property
    def bins(self) -> dict[int, int]:
        """Queries by their nearest whole rank. As in the paper, 1.5 counts as 1."""
        counts = Counter(math.ceil(rank - 0.5) for rank in self.ranks.values())
        return {rank: counts[rank] for rank in range(1, len(PLACES) + 1)}

    @property
    def dropped(self) -> dict[str, int]:
        counts = Counter(rating.dropped_because for rating in self.ratings)
        return {reason: counts[reason] for reason in (TOO_FAST, NOT_UNDERSTOOD, WRONG_TERMS)}

    def todict(self) -> dict[str, Any]:
        return {
            "generator": self.generator,
            "mean_rank": self.mean_rank,
            "interval": self.interval,
            "queries": len(self.queries),
            "rated_queries": len(self.ranks),
            "raters": len({rating.rater for rating in self.ratings}),
            "planned": len(self.queries) * self.design.raters,
            "answers": len(self.ratings),
            "valid": sum(rating.valid for rating in self.ratings),
            "dropped": self.dropped,
            "bins": self.bins,
            "places": {place: tally._asdict() for place, tally in self.by_place.items()},
            "topics": {topic: tally._asdict() for topic, tally in self.by_topic.items()},
        }

    def summary(self) -> list[str]:
        facts = self.todict()
        dropped = ", ".join(f"{count} {reason}" for reason, count in self.dropped.items())
        if self.mean_rank is None:
            headline = "There is no valid answer yet, and so no mean rank."
        else:
            spread = "one query gives no confidence interval"
            if interval := self.interval:
                spread = "95% confidence interval {:.2f} to {:.2f}".format(*interval)
            headline = (
                f"Mean rank of the synthetic cloud: {self.mean_rank:.2f} ({spread}). "
                f"The best is 1, and chance is {CHANCE}."
            )
        return [
            headline,
            "Answers: {answers} of {planned} planned. Raters: {raters}.".format_map(facts),
            "Valid: {valid}, on {rated_queries} of {queries} queries.".format_map(facts)
            + f" Dropped: {dropped}.",
        ]

    def _tallies(self, field: str, keys: Iterable[str]) -> dict[str, Tally]:
        groups: dict[str, list[Rating]] = {key: [] for key in keys}
        for rating in self.ratings:
            groups[getattr(rating, field)].append(rating)
        return {key: Tally.of(ratings) for key, ratings in groups.items()}


class _Checker:
    """Finds the first reason to drop an answer."""

    def __init__(self, design: Design, language: str) -> None:
        self._seconds_per_query = design.min_seconds / design.queries_per_job
        self._analyzer = Analyzer(language)
        self._stems = cache(self._stems_of)

    def fault(self, answer: sqlite3.Row, best_cloud: list[str]) -> str | None:
        if answer["job_seconds"] < self._seconds_per_query * answer["count"]:
            return TOO_FAST
        if not answer["understood"]:
            return NOT_UNDERSTOOD
        shown = frozenset[str]().union(*map(self._stems, best_cloud))
        first, second = self._stems(answer["first_term"]), self._stems(answer["second_term"])
        if not first or not second or first == second or not first | second <= shown:
            return WRONG_TERMS
        return None

    def _stems_of(self, text: str) -> frozenset[str]:
        """So that case, endings, punctuation and a stray "the" cost an honest rater nothing."""
        tokens = self._analyzer.tokenize([text.lower() if text.isupper() else text])
        forms = [tokens.forms[form] for form in tokens.ids[tokens.gaps != TAIL].tolist()]
        stems = self._analyzer.terms(forms)
        content = [stem for stem in stems if not stem.startswith(STOP_MARK)]
        return frozenset(stem.removeprefix(STOP_MARK) for stem in content or stems)


def read_results(db: sqlite3.Connection) -> Results:
    facts = read_facts(db)
    design = Design(**facts["design"])
    checker = _Checker(design, facts["language"])
    clouds = {
        (topic, str(cloud)): (document, json.loads(words))
        for topic, cloud, document, words in db.execute(
            "SELECT topic, cloud, document, words FROM clouds"
        )
    }
    ratings = []
    for row in db.execute(_ANSWERS):
        documents, words = zip(*(clouds[row["topic"], n] for n in row["arrangement"]), strict=True)
        best = words[PLACES.index(row["ranking"][0])] if row["ranking"] else []
        ratings.append(_rating(row, documents, checker.fault(row, best)))
    queries = dict(db.execute("SELECT topic, text FROM queries ORDER BY number"))
    return Results(design, facts["generator"], queries, ratings)


def _rating(row: sqlite3.Row, documents: tuple[str | None, ...], fault: str | None) -> Rating:
    ranking, place = row["ranking"], PLACES[row["arrangement"].index("0")]
    return Rating(
        row["topic"],
        row["text"],
        row["rater"],
        row["job"],
        datetime.fromtimestamp(row["answered"], UTC).isoformat(timespec="seconds"),
        round(row["seconds"], 1),
        bool(row["understood"]),
        ranking,
        place,
        ranking.index(place) + 1 if ranking else None,
        row["first_term"],
        row["second_term"],
        row["comment"],
        fault is None,
        fault,
        *documents,
    )
