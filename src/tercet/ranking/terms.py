"""Weighted words or concepts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Array, Floats, Ints, best


@dataclass(frozen=True, slots=True)
class Terms:
    ids: Ints
    weights: Floats

    @classmethod
    def of(cls, weights: Mapping[int, float]) -> "Terms":
        return cls(np.array(list(weights), np.int64), np.array(list(weights.values()), np.float64))

    @classmethod
    def summed(cls, ids: Ints, weights: Floats) -> "Terms":
        """Terms that may repeat, with their weights added up."""
        distinct, places = np.unique(ids, return_inverse=True)
        return cls(distinct, np.bincount(places, weights, len(distinct)).astype(np.float64))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, chosen: Array) -> "Terms":
        return Terms(self.ids[chosen], self.weights[chosen])

    def __mul__(self, factor: float | Floats) -> "Terms":
        return Terms(self.ids, self.weights * factor)

    def __add__(self, other: "Terms") -> "Terms":
        weights = self.todict()
        for term, weight in other.todict().items():
            weights[term] = weights.get(term, 0.0) + weight
        return Terms.of({term: weight for term, weight in weights.items() if weight})

    def followed_by(self, other: "Terms") -> "Terms":
        """Both lists, with repeats kept apart."""
        return Terms(np.append(self.ids, other.ids), np.append(self.weights, other.weights))

    def todict(self) -> dict[int, float]:
        return dict(zip(self.ids.tolist(), self.weights.tolist(), strict=True))

    def strongest(self, count: int) -> "Terms":
        return self[best(self.weights, count)]

    def summing_to(self, total: float) -> "Terms":
        return self * (total / (float(self.weights.sum()) or 1.0))


NO_TERMS = Terms.of({})
