"""What a caller can say about its documents, and what it is told about their reading."""

from dataclasses import dataclass, field
from pathlib import Path

from tercet.formats.files import DEFAULT_ENCODING


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = DEFAULT_ENCODING
    format: str | None = None
    """A key of `documents.FORMATS`. By default each file's name and opening decide."""
    id_field: str | None = None
    title_field: str | None = None
    text_fields: tuple[str, ...] = ()
    """A record's fields, where they lack the usual names."""


@dataclass
class ReadReport:
    documents: int = 0
    files: int = 0
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    """Files that gave no documents, each with the reason."""
