"""A study's one SQLite file. A transaction that has ended is on the disk."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tercet.errors import InputError, TercetError

FILE = "study.sqlite"
_FORMAT = 1
_TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE queries (topic TEXT PRIMARY KEY, number INTEGER NOT NULL, text TEXT NOT NULL);

-- Cloud 0 is the synthetic one, and has no document.
CREATE TABLE clouds (
    topic TEXT REFERENCES queries, cloud INTEGER, document TEXT,
    words TEXT NOT NULL, svg TEXT NOT NULL,
    PRIMARY KEY (topic, cloud)
);

-- One seat for each rater of each query. "2013" puts cloud 2 at A, cloud 0 at B, and so on.
CREATE TABLE seats (
    seat INTEGER PRIMARY KEY, topic TEXT NOT NULL REFERENCES queries, arrangement TEXT NOT NULL
);

CREATE TABLE jobs (
    job INTEGER PRIMARY KEY, rater TEXT NOT NULL, started REAL NOT NULL, held_until REAL NOT NULL
);
CREATE INDEX jobs_by_rater ON jobs (rater);

CREATE TABLE tasks (
    task TEXT PRIMARY KEY, job INTEGER NOT NULL REFERENCES jobs,
    seat INTEGER NOT NULL REFERENCES seats, position INTEGER NOT NULL
);
CREATE INDEX tasks_by_job ON tasks (job);

CREATE TABLE answers (
    task TEXT PRIMARY KEY REFERENCES tasks, answered REAL NOT NULL, understood INTEGER NOT NULL,
    ranking TEXT NOT NULL, first_term TEXT NOT NULL, second_term TEXT NOT NULL,
    comment TEXT NOT NULL
)
"""


@contextmanager
def transaction(folder: Path, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """Each has its own connection, so threads and processes may share a study."""
    path = folder / FILE
    try:
        address = f"{path.as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, 30, isolation_level=None, uri=True)) as db:
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA synchronous = EXTRA")
            db.execute("PRAGMA fullfsync = ON")
            db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            if _format(db) not in (0, _FORMAT):
                raise TercetError(f"{path} is in a newer format. Upgrade Tercet.")
            yield db
            db.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        raise TercetError(
            f"{path} cannot be used: {error}. Check the disk, or restore a copy of the file."
        ) from error


def prepare(folder: Path) -> None:
    """Make an empty study, unless the folder holds one."""
    if not (folder / FILE).exists():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is not a study and is not empty. Name a new folder.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILE).touch(0o600)  # it holds the raters' words and the server's token
    with transaction(folder, writing=True) as db:
        if not _format(db):
            for statement in _TABLES.split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {_FORMAT}")


def read_facts(db: sqlite3.Connection) -> dict[str, Any]:
    rows = db.execute("SELECT name, json FROM facts") if _format(db) else ()
    return {name: json.loads(value) for name, value in rows}


def write_facts(db: sqlite3.Connection, **facts: object) -> None:
    rows = [(name, json.dumps(value)) for name, value in facts.items()]
    db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
