"""What every ranker is: a frozen set of parameters that turns a query into a ranking."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np

from tercet.arrays import Bools, Floats, Ints, best
from tercet.errors import InputError
from tercet.ranking.collection import Collection
from tercet.ranking.query import Allowed, Query
from tercet.ranking.terms import NO_TERMS, Terms


class Ranking(NamedTuple):
    docs: Ints
    """Best first."""
    scores: Floats
    expansion: Terms = NO_TERMS
    """The words that the ranker added to the query."""
    concepts: Terms = NO_TERMS
    """The concepts that it matched."""
    parts: Mapping[str, Floats] | None = None
    """Named shares of each score, which add up to it."""
    variants: Terms = NO_TERMS
    """Other spellings of the query's words that it matched."""


NOTHING = Ranking(np.empty(0, np.int64), np.empty(0))


def top(scores: Floats, matching: Bools, allowed: Allowed, k: int) -> Ranking:
    """The best matching documents. The mask comes before the cut."""
    docs = np.flatnonzero(matching if allowed is None else matching & allowed)
    docs = docs[best(scores[docs], k)]
    return Ranking(docs, scores[docs])


def parameter(default: float, low: float = 0, high: float = math.inf) -> Any:
    """A ranker's numeric setting. An `int` default makes it a whole number."""
    return field(default=default, metadata={"low": low, "high": high})


@dataclass(frozen=True)
class Ranker(ABC):
    @abstractmethod
    def rank(self, collection: Collection, query: Query, k: int) -> Ranking: ...

    def rank_many(
        self, collection: Collection, texts: Sequence[str], allowed: Allowed, k: int
    ) -> Iterator[Ranking]:
        """The same as `rank` for each text. A ranker with a faster way overrides this."""
        return (
            self.rank(collection, Query(collection.snapshot, text, allowed), k) for text in texts
        )

    @classmethod
    def configured(cls, settings: Mapping[str, object]) -> Self:
        """A ranker from settings as users give them, numbers or text."""
        known = {spec.name: spec for spec in fields(cls)}
        values: dict[str, Any] = {}
        for name, given in settings.items():
            if name not in known:
                choices = ", ".join(known) or "none"
                raise InputError(f"This ranker has no setting {name!r}. It has: {choices}.")
            spec = known[name]
            if "low" in spec.metadata:
                values[name] = _number(name, given, type(spec.default), **spec.metadata)
            else:
                values[name] = given
        return cls(**values)


def _number(name: str, given: Any, kind: type, low: float, high: float) -> object:
    try:
        value = float(given)
    except (TypeError, ValueError):
        value = math.nan
    if not (math.isfinite(value) and low <= value <= high and kind(value) == value):
        bounds = f"of at least {low:g}" if math.isinf(high) else f"from {low:g} to {high:g}"
        noun = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} must be {noun} {bounds}, not {given!r}.")
    return kind(value)
