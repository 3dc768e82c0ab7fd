"""Documents' vectors in closed form, before they are centred."""

import numpy as np
from scipy.sparse import csr_array

from tercet import progress
from tercet.arrays import Floats, Ints, unit
from tercet.building.workers import chunks, in_order
from tercet.ranking.collection import Collection
from tercet.ranking.space import CONCEPT_WEIGHT, Space
from tercet.ranking.weighting import TITLE_WEIGHT

_CHUNK_ITEMS = 200_000


def direction_sums(collection: Collection, space: Space, docs: Ints, threads: int) -> Floats:
    """Each document's BM25-weighted sum of its words' and concepts' directions, at length one."""
    fields = [
        (collection.words(title=TITLE_WEIGHT), space.word_rows, 1.0),
        (collection.concepts(title=TITLE_WEIGHT), space.concept_rows, CONCEPT_WEIGHT),
    ]
    sums = np.zeros((len(docs), space.dimensions), np.float32)

    def add_up(places: Ints) -> int:
        for weighting, rows_of, share in fields:
            bags = weighting.field.bags(docs[places])
            terms, columns = np.unique(bags.terms, return_inverse=True)
            weights = weighting.saturated(weighting.frequencies(bags), docs[places][bags.docs])
            weights *= (share * weighting.importance(terms))[columns]
            table = csr_array(
                (weights.astype(np.float32), (bags.docs, columns)), (len(places), len(terms))
            )
            sums[places] += table @ space.directions(rows_of(terms))
        sums[places] = unit(sums[places])
        return len(places)

    jobs = chunks(collection.snapshot.words.lengths[docs] + 1, _CHUNK_ITEMS)
    with progress.task("Embedding documents", len(docs)) as advance:
        for done in in_order(add_up, jobs, threads):
            advance(done)
    return sums
