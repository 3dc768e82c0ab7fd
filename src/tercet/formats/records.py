"""The records that files are read into."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Document:
    id: str
    text: str
    title: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    origin: str = field(default="", compare=False)
    """Where it was read, such as "corpus.jsonl, line 7", for messages."""
    home: int = field(default=0, compare=False, repr=False)
    """For a file, a checksum of the path of the folder that starts its id. The path itself is not
    kept, as an index may be shared."""


Topics = dict[str, str]
"""Topic id to query text, in the file's order."""

Qrels = dict[str, dict[str, int]]
"""Topic id to document id to grade."""

Run = dict[str, dict[str, float]]
"""Topic id to document id to score, best first."""
