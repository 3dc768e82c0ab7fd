"""The manifest: the one file of an index that changes, and so the point where a write commits."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from zlib import crc32

from tercet.errors import DamagedIndexError, InputError

FORMAT = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class SegmentFiles:
    """The files of one run of documents."""

    text: str
    """Ids, tokens and word postings."""
    stored: str
    """Titles, texts and metadata."""
    concepts: str | None = None
    vectors: str | None = None
    encoded: str | None = None
    """A pretrained encoder's vectors."""
    deleted: str | None = None
    fields: str | None = None
    """Metadata by field."""


@dataclass
class Manifest:
    language: str
    stop_words: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    """The options that the index was built with."""
    training: dict[str, Any] | None = None
    """The model's settings, its loss per epoch and the number of documents that it saw."""
    encoder: str | None = None
    """The name or folder of a sentence-transformers model."""
    terms: list[str] = field(default_factory=list)
    """The vocabulary's files. Each continues the numbering of the one before."""
    segments: list[SegmentFiles] = field(default_factory=list)
    knowledge: str | None = None
    replies: str | None = None
    """Annotations that another linker made. Like `subjects`, they outlast training."""
    subjects: str | None = None
    """The metadata field that holds subject headings."""
    named_fields: dict[str, Any] = field(default_factory=dict)
    """The fields that the build was told hold ids, titles and text. Additions read them too."""
    model: str | None = None
    built_documents: int = 0
    """How many documents the last build or training saw. Added ones have later numbers."""
    files: dict[str, dict[str, int]] = field(default_factory=dict)
    """Each file's size and CRC-32."""

    def file_names(self) -> list[str]:
        of_segments = [name for files in self.segments for name in asdict(files).values()]
        shared = [self.knowledge, self.replies, self.model]
        return [name for name in [*self.terms, *of_segments, *shared] if name]

    def dumps(self) -> str:
        content = asdict(self)
        return json.dumps(
            {"tercet_format": FORMAT, "crc32": _checksum(content), **content}, indent=1
        )


def _checksum(content: dict[str, Any]) -> int:
    return crc32(json.dumps(content, sort_keys=True).encode())


def damaged(folder: Path, cause: object) -> DamagedIndexError:
    return DamagedIndexError(
        f"The index {folder} is damaged: {cause}. Restore it from a copy, or build it again."
    )


def read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        version = content.pop("tercet_format")
    except (FileNotFoundError, NotADirectoryError):
        state = "is not an index" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {state}. Build one: tercet index SOURCE -o INDEX") from None
    except (ValueError, KeyError, AttributeError, TypeError):
        raise damaged(folder, f"{MANIFEST} is not a Tercet manifest") from None
    if version != FORMAT:
        raise DamagedIndexError(
            f"The index {folder} has format {version}, and this Tercet reads format {FORMAT}. "
            "Upgrade Tercet to open it."
        )
    if content.pop("crc32", None) != _checksum(content):
        raise damaged(folder, f"{MANIFEST} has been altered")
    content["segments"] = [SegmentFiles(**files) for files in content["segments"]]
    return Manifest(**content)


def describe_file(path: Path) -> dict[str, int]:
    """A file's entry in `Manifest.files`."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = crc32(block, checksum)
        return {"size": file.tell(), "crc32": checksum}
