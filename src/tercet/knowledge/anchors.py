"""Link probability: how often a name, where it occurs in Wikipedia, is a link at all.

DBpedia counts the links but not the occurrences, so those are estimated from its abstracts.
"""

import numpy as np

from tercet.arrays import Arrays, Floats, Ints, owners
from tercet.knowledge.graph import HIDDEN, LINKED, ConceptGraph
from tercet.knowledge.lexicon import GENERAL_WEIGHT
from tercet.knowledge.words import PLAIN, UNTOLD

_SAMPLED_ABSTRACTS = 100_000
_WORDS_PER_LINK = 20


def abstracts(graph: ConceptGraph) -> Ints:
    """An even sample of the pages that have one; none if there are no anchors to judge."""
    linked = graph.kinds & LINKED != 0
    anchors = np.repeat(linked, np.diff(graph.arrays["name_offsets"]))
    anchors &= graph.arrays["name_flags"] & HIDDEN != 0
    if graph.arrays["name_counts"][anchors].sum() <= linked.sum():
        return np.empty(0, np.int64)
    pages = np.flatnonzero(linked & (np.diff(graph.definitions.arrays["offsets"]) > 1))
    return pages[:: len(pages) // _SAMPLED_ABSTRACTS + 1]


def link_probabilities(
    lexicon: Arrays, graph: ConceptGraph, nodes: Ints, shapes: Ints, words: int
) -> Floats:
    """For each sense, given its links and the names spotted in `words` words of abstracts.

    A name in small letters and the same name with capitals are counted apart.
    """
    size = 2 * len(lexicon["marks"])
    linked = (graph.kinds & LINKED != 0)[lexicon["sense_concepts"]]
    names = 2 * owners(lexicon["sense_offsets"]) + (lexicon["sense_shapes"] >> 1 != PLAIN)
    links = np.zeros(size, np.float32)
    np.add.at(links, names[linked], lexicon["sense_weights"][linked] / GENERAL_WEIGHT)
    seen, times = np.unique(2 * nodes + (shapes >> 1 > UNTOLD), return_counts=True)
    uses = links.copy()
    # An abstract begins with its own page's name, so one occurrence is no evidence.
    scale = max(1.0, _WORDS_PER_LINK * float(links.sum()) / max(words, 1))
    uses[seen] = np.maximum(links[seen], (times - 1) * scale)
    return np.where(linked, links[names] / np.maximum(uses[names], 1e-9), 1).astype(np.float32)
