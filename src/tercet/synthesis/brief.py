"""A few sentences, quoted from the sources, that together cover the synthetic document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tercet.ranking.terms import Terms
from tercet.synthesis.passages import Source

_READABLE = 18
"""Tokens. Shorter sentences are charged for this many, so that fragments do not win."""
_REPEATED = 0.25
"""What is left of a term's worth each time it is covered."""
_OVERLAP = 0.7
"""A sentence that shares more than this of its terms with another says the same."""
_TITLE = 0.5
_SAME_SOURCE = 0.8


class Quotation(NamedTuple):
    sentence: str
    document: str


def choose_brief(sources: Sequence[Source], worth: Terms, count: int) -> list[Quotation]:
    """Greedily take the sentence with the most uncovered worth for its length."""
    columns = {term: column for column, term in enumerate(worth.ids.tolist())}
    places = [(source, *span) for source in sources for span in source.sentences]
    bags = [set(source.terms[start:stop].tolist()) - {-1} for source, start, stop in places]
    holds = np.zeros((len(places), len(worth)), np.float32)
    for row, bag in zip(holds, bags, strict=True):
        row[[columns[term] for term in bag if term in columns]] = 1
    appeal = np.array(
        [
            (_TITLE if start < source.title_size else 1) / max(stop - start, _READABLE) ** 0.7
            for source, start, stop in places
        ]
    )
    uncovered = worth.weights.copy()
    brief: list[Quotation] = []
    while len(brief) < count and appeal.any():
        gains = np.vecdot(holds, uncovered) * appeal
        if brief and not gains.any():
            break
        chosen = int(gains.argmax())
        source, start, stop = places[chosen]
        brief.append(Quotation(source.quote(start, stop), source.id))
        uncovered[holds[chosen] > 0] *= _REPEATED
        for other, bag in enumerate(bags):
            if len(bag & bags[chosen]) >= _OVERLAP * min(len(bag), len(bags[chosen])):
                appeal[other] = 0
            elif places[other][0] is source:
                appeal[other] *= _SAME_SOURCE
    return brief
