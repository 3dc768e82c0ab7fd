"""Link probability from a thesaurus, which counts no links.

Hundreds of MeSH names end in "syndrome", and few of them are under the concept Syndrome: the word
seldom means that concept. Most that end in "neoplasms" are under Neoplasms.
"""

from collections.abc import Mapping

import numpy as np

from tercet.arrays import Array, Ints
from tercet.knowledge.columns import run_starts
from tercet.knowledge.graph import GENERAL, MINED, ConceptGraph

_MANY_NAMES = 200
_ENOUGH = 0.3


def doubt_vague_heads(
    heads: Ints, concepts: Ints, senses: Mapping[str, Array], graph: ConceptGraph
) -> None:
    """Lower `sense_chances`, given the last word and the concept of each name of several words."""
    special = graph.kinds & (GENERAL | MINED) == 0
    placed = special & (np.diff(graph.arrays["broader.offsets"]) > 0)
    kept = placed[concepts]
    pairs = np.unique(heads[kept].astype(np.int64) << 32 | concepts[kept])
    bounds = np.append(np.flatnonzero(run_starts(pairs >> 32)), len(pairs))
    for run in np.flatnonzero(np.diff(bounds) >= _MANY_NAMES).tolist():
        headed = pairs[bounds[run] : bounds[run + 1]]
        word = int(headed[0] >> 32)
        for sense in range(*senses["sense_offsets"][word : word + 2]):
            if special[concept := senses["sense_concepts"][sense]]:
                under = graph.descendants(concept, len(graph))
                share = np.isin(headed.astype(np.int32), under).mean()
                if share < _ENOUGH:
                    senses["sense_chances"][sense] = share
