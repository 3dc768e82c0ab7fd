"""Titles, texts and metadata: one immutable SQLite file per segment."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from threading import Lock
from typing import Any

Row = tuple[bytes, bytes, bytes | None]
"""A title, a text and metadata as JSON, all in UTF-8."""


class StoredWriter:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._database = sqlite3.connect(path)
        # The transaction that owns this file gives it atomicity and durability.
        self._database.executescript(
            """
            PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            CREATE TABLE documents (metadata BLOB, title BLOB, text BLOB);
            """
        )

    def append(self, rows: Iterable[Row]) -> None:
        insert = "INSERT INTO documents (title, text, metadata) VALUES (?, ?, ?)"
        self._database.executemany(insert, rows)
        self._database.commit()

    def close(self) -> None:
        self._database.close()


class StoredFields:
    """A document's row id is its number in the segment plus one."""

    def __init__(self, path: Path) -> None:
        address = f"{path.absolute().as_uri()}?immutable=1&mode=ro"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._lock = Lock()

    def __del__(self) -> None:
        if hasattr(self, "_database"):
            self._database.close()

    def title(self, doc: int) -> str:
        return self._read("title", doc).decode()

    def text(self, doc: int) -> str:
        return self._read("text", doc).decode()

    def metadata(self, doc: int) -> dict[str, Any]:
        return dict(json.loads(self._read("metadata", doc) or b"{}"))

    def all_metadata(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each document that has metadata, and it."""
        from orjson import loads

        select = "SELECT rowid - 1, metadata FROM documents WHERE metadata IS NOT NULL"
        for doc, metadata in self._database.execute(select):
            yield doc, loads(metadata)

    def _read(self, column: str, doc: int) -> bytes:
        with self._lock:
            select = f"SELECT {column} FROM documents WHERE rowid = ?"
            value: bytes = self._database.execute(select, (doc + 1,)).fetchall()[0][0]
        return value
