"""What a caller can say about its documents, and what it is told about their reading."""

import io
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tercet.errors import InputError
from tercet.formats.files import DEFAULT_ENCODING

FIELD_OPTIONS = ("id_field", "title_field", "text_fields")


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = DEFAULT_ENCODING
    format: str | None = None
    """A key of `kinds.FORMATS`. By default each file's name and opening decide."""
    id_field: str | None = None
    title_field: str | None = None
    text_fields: tuple[str, ...] = ()
    """A record's fields, where they lack the usual names."""
    date_order: str | None = None
    """Either "dmy" or "mdy", for a table whose dates, such as 01/02/2024, do not show which."""
    known_ids: Container[str] = frozenset()
    """The ids of the index that is being added to, so that its files keep theirs."""
    known_folders: Mapping[int, str] = field(default_factory=dict)
    """Its files' homes, each with the name that starts their ids."""
    known_fields: Mapping[str, Any] = field(default_factory=dict)
    """The `FIELD_OPTIONS` that it was built with. Each holds for records that have its field."""


@dataclass
class ReadReport:
    documents: int = 0
    files: int = 0
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    """Files that gave no documents, each with the reason."""
    notes: list[str] = field(default_factory=list)
    """What else the user should know of how a source was read."""


@dataclass(frozen=True)
class Reading:
    path: Path
    options: ReadOptions
    report: ReadReport

    def note(self, remark: str) -> None:
        self.report.notes.append(f"In {self.path}, {remark}.")


@dataclass(frozen=True)
class Input(Reading):
    """An open file, as a format's reader is given it."""

    stream: io.BufferedReader
    name: str
    """The id that the file has if it is one document. A pipe has none."""
    home: int = 0
    """That document's `Document.home`."""


class NotDocumentsError(InputError):
    """A file that gives no documents. One that was found in a folder is skipped."""
