"""Adds lexical and vector evidence, each scaled so that its best document earns its weight."""

from dataclasses import dataclass, field, replace

import numpy as np

from tercet.arrays import Bools, Floats, Ints, best, locate
from tercet.ranking.query import Allowed
from tercet.store.snapshot import Snapshot


@dataclass(frozen=True)
class Probe:
    """A query vector, and the stored document vectors that it is compared with."""

    name: str
    table: str
    vector: Floats
    weight: float
    floor: float
    """The cosine that earns nothing."""
    pliancy: float = 1.0
    """How much of the usual way feedback moves it."""


@dataclass(frozen=True)
class Fusion:
    """Evidence for some candidates. Each array has an entry for each of them."""

    docs: Ints
    """Ascending."""
    allowed: Allowed
    bonus: Floats
    lexical: dict[str, Floats] = field(default_factory=dict)
    """Unscaled scores, by where they came from."""
    vectors: dict[str, Floats] = field(default_factory=dict)
    """Scaled already."""
    lexical_weight: float = 1.0
    near: Bools | bool = False
    """Whether a candidate's vector points the query's way at all."""

    @classmethod
    def of(cls, docs: Ints, allowed: Allowed, bonuses: list[tuple[Ints, Floats]]) -> "Fusion":
        bonus = np.zeros(len(docs))
        for awarded, amounts in bonuses:
            places = awarded if docs[-1] == len(docs) - 1 else locate(docs, awarded)
            inside = (places >= 0) & (places < len(docs))
            bonus[places[inside]] += amounts[inside]
        return cls(docs, None if allowed is None else allowed[docs], bonus)

    def with_scores(self, name: str, scores: Floats) -> "Fusion":
        return replace(self, lexical=self.lexical | {name: scores})

    def probed(self, snapshot: Snapshot, probes: list[Probe]) -> "Fusion":
        """With these probes' evidence, in place of any earlier ones'."""
        docs = None if len(self.docs) == snapshot.size else self.docs
        vectors: dict[str, Floats] = {}
        near: Bools | bool = False
        for probe in probes:
            cosines = snapshot.products(probe.table, probe.vector, docs)
            if self.allowed is not None:
                cosines[~self.allowed] = -1
            heights = np.maximum(cosines - probe.floor, 0)
            vectors[probe.name] = heights * (probe.weight / (heights.max() or 1.0))
            near = near | (cosines > 0)
        rest = 1 - sum(probe.weight for probe in probes)
        return replace(self, vectors=vectors, near=near, lexical_weight=rest)

    def leaders(self, count: int) -> tuple[Ints, Floats, dict[str, Floats]]:
        """The places of the best candidates with any evidence, their scores, and those by part."""
        together = sum(self.lexical.values(), np.zeros(len(self.docs)))
        scale = self.lexical_weight / (together.max() or 1.0)
        scores = sum(self.vectors.values(), together * scale + self.bonus)
        matching = (together > 0) | self.near
        if self.allowed is not None:
            matching &= self.allowed
        scores[~matching] = -1
        places = best(scores, min(count, int(np.count_nonzero(matching))))
        parts = {name: part[places] * scale for name, part in self.lexical.items()}
        parts |= {name: part[places] for name, part in self.vectors.items()}
        return places, scores[places], parts | {"known item": self.bonus[places]}
