"""The expanded query as data, which a user can export, edit and search with again."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from tercet.errors import InputError

_WEIGHTED = ("words", "concepts", "expansion")
_HEAVIEST = 1e6


@dataclass(frozen=True)
class ExpandedQuery:
    """Searching with an unedited one repeats the search that it came from."""

    text: str
    words: dict[str, float] = field(default_factory=dict)
    """The typed words. A word typed once weighs 1."""
    concepts: dict[str, float] = field(default_factory=dict)
    """The linked concepts, by their ids."""
    expansion: dict[str, float] = field(default_factory=dict)
    """The words that feedback added. Their weights start by adding up to 1."""
    relevant: list[str] = field(default_factory=list)
    """Ids of documents to learn from, in place of the top hits."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError("An expanded query's text must be a string.")
        if not isinstance(self.relevant, list) or not all(
            isinstance(d, str) for d in self.relevant
        ):
            raise InputError("An expanded query's relevant documents must be a list of ids.")
        for name in _WEIGHTED:
            weights = getattr(self, name)
            if not isinstance(weights, dict) or not all(map(_is_weighted, weights.items())):
                raise InputError(
                    f"A query's {name} must map text to weights from 0 to {_HEAVIEST:,.0f}."
                )

    @classmethod
    def fromdict(cls, content: Mapping[str, Any]) -> "ExpandedQuery":
        names = [spec.name for spec in fields(cls)]
        if not isinstance(content, Mapping) or "text" not in content or set(content) - set(names):
            raise InputError(f"An expanded query is an object with the keys {', '.join(names)}.")
        return cls(**content)

    def todict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "ExpandedQuery":
        try:
            return cls.fromdict(json.loads(Path(path).read_bytes()))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a saved query: {error}") from None

    def save(self, path: str | PathLike[str]) -> None:
        from tercet.formats.files import write_atomically

        text = json.dumps(self.todict(), indent=2, ensure_ascii=False)
        with write_atomically(path) as file:
            file.write(f"{text}\n".encode(errors="backslashreplace"))

    def reweight(self, term: str, weight: float) -> "ExpandedQuery":
        """Set the weight of a word or a concept's id, in any letter case. A new word is added."""
        changes: dict[str, Any] = {}
        for name in _WEIGHTED:
            weights = getattr(self, name)
            if keys := [key for key in weights if key.casefold() == term.casefold()]:
                changes[name] = weights | dict.fromkeys(keys, weight)
        if "words" in changes and weight:
            changes.pop("expansion", None)  # its weights are on another scale
        return replace(self, **changes or {"words": self.words | {term: weight}})

    def drop(self, term: str) -> "ExpandedQuery":
        """Take a word or a concept out, and keep feedback from adding it back."""
        return self.reweight(term, 0.0)

    def mark_relevant(self, *ids: str) -> "ExpandedQuery":
        """Expand the query from these documents. Only dropped expansion terms carry over."""
        dropped = {word: 0.0 for word, weight in self.expansion.items() if not weight}
        return replace(
            self, expansion=dropped, relevant=list(dict.fromkeys([*self.relevant, *ids]))
        )


def _is_weighted(entry: tuple[object, object]) -> bool:
    key, weight = entry
    return isinstance(key, str) and isinstance(weight, int | float) and 0 <= weight <= _HEAVIEST
