"""Hands out jobs and takes in answers. Nothing that it returns tells one cloud from another."""

import secrets
import sqlite3
from dataclasses import dataclass
from typing import NamedTuple

from tercet.errors import InputError
from tercet.evaluation.study.design import PLACES, Design

TERM_LIMIT, COMMENT_LIMIT = 200, 2000

_ANSWERED = "SELECT seat FROM tasks JOIN answers USING (task)"
_HELD = "SELECT seat FROM tasks JOIN jobs USING (job) WHERE held_until > :now"
_SEEN = """
SELECT topic FROM jobs JOIN tasks USING (job) JOIN seats USING (seat) WHERE rater = :rater"""
_OPEN_TO_RATER = f"seat NOT IN ({_ANSWERED}) AND topic NOT IN ({_SEEN})"
# Queries with most free seats go first, which keeps jobs full until the end.
_FREE_SEATS = f"""
SELECT min(seat) FROM seats WHERE {_OPEN_TO_RATER} AND seat NOT IN ({_HELD})
GROUP BY topic ORDER BY count(*) DESC, random() LIMIT :count"""
_TASKS_OF_RATER = """
SELECT *, (SELECT count(*) FROM tasks WHERE job = jobs.job) AS size
FROM jobs JOIN tasks USING (job) JOIN seats USING (seat) JOIN queries USING (topic)
LEFT JOIN answers USING (task) WHERE rater = :rater"""


class Task(NamedTuple):
    id: str
    query: str
    clouds: dict[str, str]
    """The SVG at each place."""
    position: int
    size: int
    """It is the job's query number `position` of `size`."""


class Standing(NamedTuple):
    """Where one rater stands."""

    task: Task | None
    answered: int
    available: bool
    """Whether there is a query left for a new job."""
    held: bool
    """Whether the only ones left are with other raters, who may yet abandon them."""


@dataclass(frozen=True)
class Answer:
    understood: bool
    ranking: str = ""
    """The places from best to worst, such as "CADB"."""
    terms: tuple[str, str] = ("", "")
    """The two most salient in the best cloud."""
    comment: str = ""

    def __post_init__(self) -> None:
        if (self.understood or self.ranking) and sorted(self.ranking) != list(PLACES):
            raise InputError("Give each of the clouds A, B, C and D a rank of its own.")
        if len(self.terms) != 2 or (self.understood and not all(map(str.strip, self.terms))):
            raise InputError("Type two words from the cloud that you ranked first.")
        if max(map(len, self.terms)) > TERM_LIMIT or len(self.comment) > COMMENT_LIMIT:
            raise InputError(
                f"A word may have {TERM_LIMIT} characters and a comment {COMMENT_LIMIT:,}."
            )

    def columns(self) -> tuple[object, ...]:
        # A browser that cuts text short can leave half an emoji, which UTF-8 cannot hold.
        texts = (text.strip().encode(errors="replace") for text in [*self.terms, self.comment])
        return self.understood, self.ranking, *(text.decode() for text in texts)


def standing(db: sqlite3.Connection, rater: str, now: float) -> Standing:
    asked = {"rater": rater, "now": now, "count": 1}
    [answered] = db.execute(f"SELECT count(answered) FROM ({_TASKS_OF_RATER})", asked).fetchone()
    row = db.execute(f"{_TASKS_OF_RATER} AND answered IS NULL ORDER BY position", asked).fetchone()
    available = bool(db.execute(_FREE_SEATS, asked).fetchone())
    unanswered = bool(db.execute(f"SELECT 1 FROM seats WHERE {_OPEN_TO_RATER}", asked).fetchone())
    return Standing(row and _task(db, row), answered, available, unanswered and not available)


def start_job(db: sqlite3.Connection, design: Design, rater: str, now: float) -> None:
    """Does nothing for a rater who has a job, or for whom no query is free."""
    asked = {"rater": rater, "now": now, "count": design.queries_per_job}
    if db.execute(f"{_TASKS_OF_RATER} AND answered IS NULL", asked).fetchone():
        return
    if seats := db.execute(_FREE_SEATS, asked).fetchall():
        held_until = now + 60 * design.hold_minutes
        job = db.execute("INSERT INTO jobs VALUES (NULL, ?, ?, ?)", (rater, now, held_until))
        tasks = [
            (secrets.token_hex(16), job.lastrowid, seat, position)
            for position, (seat,) in enumerate(seats, 1)
        ]
        db.executemany("INSERT INTO tasks VALUES (?, ?, ?, ?)", tasks)


def record(
    db: sqlite3.Connection, design: Design, rater: str, task: str, answer: Answer, now: float
) -> None:
    """An answer is taken however late it comes, and may be sent again if its reply was lost."""
    row = db.execute(f"{_TASKS_OF_RATER} AND task = :task", {"rater": rater, "task": task})
    if (given := row.fetchone()) is None:
        raise InputError("This query was not given to you. Reload the page to go on.")
    if given["answered"] is None:
        db.execute(
            "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)", (task, now, *answer.columns())
        )
        held_until = now + 60 * design.hold_minutes
        db.execute("UPDATE jobs SET held_until = ? WHERE job = ?", (held_until, given["job"]))
        return
    names = ("understood", "ranking", "first_term", "second_term", "comment")
    if tuple(given[name] for name in names) != answer.columns():
        raise InputError("Your first answer to this query is saved. Reload the page to go on.")


def _task(db: sqlite3.Connection, row: sqlite3.Row) -> Task:
    pictures = dict(db.execute("SELECT cloud, svg FROM clouds WHERE topic = ?", [row["topic"]]))
    arranged = (pictures[int(cloud)] for cloud in row["arrangement"])
    clouds = dict(zip(PLACES, arranged, strict=True))
    return Task(row["task"], row["text"], clouds, row["position"], row["size"])
