"""Choosing among senses by how well each fits the rest of its text, after TagMe.

TagMe compares every pair of senses. Here a concept has a short signature of nearby concepts, and
relatedness is the cosine of two signatures. The votes of a whole text then add up to one vector,
and the work grows with the number of senses, not with its square.
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Arrays, Floats, Ints, offsets_of, spans
from tercet.jit import kernel
from tercet.knowledge.columns import ranks_in_runs, run_starts
from tercet.knowledge.graph import ConceptGraph

_LONGEST_SIGNATURE = 16
_CONCEPTS_AT_ONCE = 200_000
_DOUBT = 0.05
"""The vote that every sense has to start with. The lower it is, the less commonness counts."""
_NEIGHBOURHOOD = 60
"""In a text with more names than this, votes are scaled down to as many voters."""


class Ballot(NamedTuple):
    """Texts, the distinct names in each, and the candidate senses of each name."""

    name_offsets: Ints
    sense_offsets: Ints
    concepts: Ints
    commonness: Floats


class Outcome(NamedTuple):
    """For each name: the winning row of the ballot, its share of the belief, and its vote."""

    winners: Ints
    shares: Floats
    votes: Floats


def build_signatures(graph: ConceptGraph) -> dict[str, Array]:
    """Each concept, its relatives and the pages that cite it. Mined terms neither get nor vote."""
    size = len(graph)
    degrees = sum(np.diff(graph.arrays[f"{r}.offsets"]) for r in ("narrower", "related"))
    degrees += np.bincount(graph.arrays["citing.targets"], minlength=size)
    # A relative that many concepts share says little about any of them.
    telling = np.where(graph.mined, 0, 1 / np.log2(4 + degrees)).astype(np.float32)
    batches = [
        _signatures(graph, np.arange(at, min(at + _CONCEPTS_AT_ONCE, size)), telling)
        for at in range(0, size or 1, _CONCEPTS_AT_ONCE)
    ]
    lengths, features, weights = map(np.concatenate, zip(*batches, strict=True))
    return {"offsets": offsets_of(lengths), "features": features, "weights": weights}


def _signatures(graph: ConceptGraph, concepts: Ints, telling: Floats) -> tuple[Ints, Ints, Floats]:
    def step(relation: str, rows: Ints, ends: Ints) -> tuple[Ints, Ints]:
        offsets = graph.arrays[f"{relation}.offsets"]
        starts, stops = offsets[ends], offsets[ends + 1]
        targets = graph.arrays[f"{relation}.targets"][spans(starts, stops)]
        return np.repeat(rows, stops - starts), targets

    own = np.flatnonzero(~graph.mined[concepts])
    itself = (own, concepts[own])
    parents = step("broader", *itself)
    relatives = [
        (2.0, itself),
        (1.0, parents),
        (1.0, step("related", *itself)),
        (1.0, step("citing", *itself)),
        (0.5, step("broader", *parents)),
    ]
    rows = np.concatenate([pairs[0] for _, pairs in relatives])
    features = np.concatenate([pairs[1] for _, pairs in relatives]).astype(np.int64)
    weights = np.concatenate([np.full(len(pairs[0]), weight) for weight, pairs in relatives])
    # Long signatures are all cut in one scrambled order, so that what two share tends to stay.
    scrambled = features * 0x9E3779B1 & 0xFFFFFFFF
    order = np.unique(rows << 32 | scrambled, return_index=True)[1]
    order = order[telling[features[order]] > 0]
    order = order[np.argsort(rows[order] * 2 + (weights[order] < 2), kind="stable")]
    order = order[ranks_in_runs(run_starts(rows[order])) < _LONGEST_SIGNATURE]
    rows, features, weights = rows[order], features[order], weights[order]
    weights *= telling[features]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    lengths = np.bincount(rows, minlength=len(concepts))
    return lengths, features.astype(np.int32), weights.astype(np.float32)


def vote(ballot: Ballot, signatures: Arrays) -> Outcome:
    """Every name needs at least one sense, and the commonness of its senses adds up to one."""
    names = len(ballot.sense_offsets) - 1
    outcome = Outcome(np.empty(names, np.int64), np.empty(names), np.empty(names))
    table = (signatures["offsets"], signatures["features"], signatures["weights"])
    context = np.zeros(len(table[0]), np.float32)
    _vote.sized(30 * len(ballot.concepts))(*ballot, *table, context, _DOUBT, *outcome)
    return outcome


@kernel(boundscheck=True)
def _vote(
    name_offsets: Ints,
    sense_offsets: Ints,
    concepts: Ints,
    commonness: Floats,
    offsets: Ints,
    features: Ints,
    weights: Floats,
    context: Floats,
    doubt: float,
    winners: Ints,
    shares: Floats,
    votes: Floats,
) -> None:
    for text in range(len(name_offsets) - 1):
        first, last = name_offsets[text], name_offsets[text + 1]
        for sense in range(sense_offsets[first], sense_offsets[last]):
            for at in range(offsets[concepts[sense]], offsets[concepts[sense] + 1]):
                context[features[at]] += commonness[sense] * weights[at]
        scale = _NEIGHBOURHOOD / max(float(last - first), _NEIGHBOURHOOD)
        for name in range(first, last):
            senses = range(sense_offsets[name], sense_offsets[name + 1])
            for sense in senses:  # a name has no say in its own meaning
                for at in range(offsets[concepts[sense]], offsets[concepts[sense] + 1]):
                    context[features[at]] -= commonness[sense] * weights[at]
            most, total = -1.0, 0.0
            winners[name], votes[name] = sense_offsets[name], 0.0
            for sense in senses:
                support = 0.0
                for at in range(offsets[concepts[sense]], offsets[concepts[sense] + 1]):
                    support += float(context[features[at]] * weights[at])
                support = max(support * scale, 0.0)
                belief = float(commonness[sense]) * (doubt + support)
                total += belief
                if belief > most:
                    most, winners[name], votes[name] = belief, sense, support
            shares[name] = most / total if total > 0 else 0.0
            for sense in senses:
                for at in range(offsets[concepts[sense]], offsets[concepts[sense] + 1]):
                    context[features[at]] += commonness[sense] * weights[at]
        for sense in range(sense_offsets[first], sense_offsets[last]):
            for at in range(offsets[concepts[sense]], offsets[concepts[sense] + 1]):
                context[features[at]] = 0
