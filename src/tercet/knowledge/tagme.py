"""TagMe's voting (Ferragina and Scaiella, 2012), for concepts whose in-links are known."""

import math

import numpy as np

from tercet.arrays import Arrays, Floats, Ints
from tercet.jit import kernel
from tercet.knowledge.voting import Ballot, Outcome

_VOTERS = 10
_MARGIN = 0.15
"""Among the senses whose vote is this close to the best, the commonest wins."""
_SAMPLE = 128
"""The overlap of two longer lists of in-links is estimated from about this many."""


def vote_by_links(
    ballot: Ballot, places: Ints, citing: Arrays, pages: int, outcome: Outcome
) -> None:
    """Overrule an outcome wherever in-links give a vote. `places` orders the names in the text."""
    offsets, targets = citing["offsets"], citing["targets"]
    cited = offsets[ballot.concepts + 1] > offsets[ballot.concepts]
    names = np.flatnonzero(np.logical_or.reduceat(cited, ballot.sense_offsets[:-1]))
    names = names[np.argsort(places[names], kind="stable")]
    bounds = np.searchsorted(np.sort(names), ballot.name_offsets)
    senses = (ballot.sense_offsets, ballot.concepts, ballot.commonness)
    _vote.sized(30 * len(names))(bounds, names, *senses, offsets, targets, pages, *outcome)


@kernel(boundscheck=True)
def relatedness(one: int, other: int, offsets: Ints, targets: Ints, pages: int) -> float:
    """Milne and Witten's measure of how many in-links two concepts share."""
    few = targets[offsets[one] : offsets[one + 1]]
    many = targets[offsets[other] : offsets[other + 1]]
    if len(few) > len(many):
        few, many = many, few
    if len(few) == 0:
        return 0.0
    sample = few[:: 1 + len(few) // (_SAMPLE + 1)]
    found = many[np.minimum(np.searchsorted(many, sample), len(many) - 1)]
    shared = int((found == sample).sum()) * len(few) / len(sample)
    if shared == 0:
        return 0.0
    return max(0.0, 1 - math.log(len(many) / shared) / math.log(max(pages / len(few), 1.01)))


@kernel(boundscheck=True)
def _vote(
    bounds: Ints,
    names: Ints,
    sense_offsets: Ints,
    concepts: Ints,
    commonness: Floats,
    offsets: Ints,
    targets: Ints,
    pages: int,
    winners: Ints,
    shares: Floats,
    votes: Floats,
) -> None:
    support = np.zeros(len(concepts))
    for text in range(len(bounds) - 1):
        first, last = int(bounds[text]), int(bounds[text + 1])
        for settled in (False, True):
            for at in range(first, last):
                name = names[at]
                low = max(first, min(at - _VOTERS // 2, last - _VOTERS - 1))
                voters = range(low, min(last, low + _VOTERS + 1))
                if settled:
                    total, chosen = 0.0, concepts[winners[name]]
                    for voter in voters:
                        if voter != at:
                            other = concepts[winners[names[voter]]]
                            total += relatedness(chosen, other, offsets, targets, pages)
                    if total > 0:
                        votes[name] = total / (len(voters) - 1)
                    continue
                senses = range(sense_offsets[name], sense_offsets[name + 1])
                if len(senses) == 1:
                    continue
                most, belief = 0.0, 0.0
                for sense in senses:
                    for voter in voters:
                        if voter == at:
                            continue
                        for theirs in range(
                            sense_offsets[names[voter]], sense_offsets[names[voter] + 1]
                        ):
                            support[sense] += commonness[theirs] * relatedness(
                                concepts[sense], concepts[theirs], offsets, targets, pages
                            )
                    most = max(most, support[sense])
                    belief += support[sense]
                if most > 0:
                    winner = -1
                    for sense in senses:
                        close = support[sense] >= (1 - _MARGIN) * most
                        if close and (winner < 0 or commonness[sense] > commonness[winner]):
                            winner = sense
                    winners[name], shares[name] = winner, support[winner] / belief
