"""Finding the names of a lexicon in tokens."""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Arrays, Ints
from tercet.jit import kernel
from tercet.knowledge.lexicon import FROM_CORPUS, FROM_SOURCE
from tercet.knowledge.words import CAPITAL, INITIAL, LOUD, SMALL, UNTOLD, UPPER
from tercet.text.tokens import BREAK, SENTENCE, TAIL

_SHORTEST_SHOUT = 5
"""A text in capitals with fewer words than this may be all acronyms."""


class Passage(NamedTuple):
    """Whole texts, with each token's word in the lexicon (or -1), shape and gap."""

    offsets: Ints
    words: Ints
    shapes: Ints
    gaps: Ints
    meanings: Ints
    """Where the text spells out the abbreviation that this token is, and how long that is."""


class Spots(NamedTuple):
    starts: Ints
    lengths: Ints
    nodes: Ints
    shapes: Ints


def spot(passage: Passage, lexicon: Arrays, *, nested: bool) -> Spots:
    """A source's names by longest match, and the mined terms among and across them."""
    tokens = len(passage.words)
    trie = (lexicon["children"], lexicon["symbols"], lexicon["marks"])
    room = tokens + 16
    while True:
        found = np.empty((room, 4), np.int32)
        count = _spot.sized(10 * tokens)(*passage, *trie, nested, found)
        if count <= room:
            return Spots(*found[:count].T)
        room = 2 * count


@kernel(boundscheck=True)
def _child(children: Ints, symbols: Ints, node: int, word: int, gap: int) -> int:
    if word < 0:
        return -1
    symbol = 2 * word + (1 if gap & BREAK else 0)
    low, high = int(children[node]), int(children[node + 1])
    while low < high:
        middle = (low + high) >> 1
        if symbols[middle] == symbol:
            return middle
        if symbols[middle] < symbol:
            low = middle + 1
        else:
            high = middle
    return -1


@kernel(boundscheck=True)
def _spot(
    offsets: Ints,
    words: Ints,
    shapes: Ints,
    gaps: Ints,
    meanings: Ints,
    children: Ints,
    symbols: Ints,
    marks: Ints,
    nested: bool,
    found: Ints,
) -> int:
    """Fill `found` as far as it has room, and return how many rows there should be."""
    count = 0
    for text in range(len(offsets) - 1):
        begin, end = int(offsets[text]), int(offsets[text + 1])
        small = capitals = 0
        for at in range(begin, end):
            case = shapes[at] >> 1
            small += 1 if case in (SMALL, CAPITAL) else 0
            capitals += 1 if case > CAPITAL or (case == CAPITAL and not gaps[at] & SENTENCE) else 0
        shouting = capitals > 4 * small
        untold = capitals == 0 or (shouting and capitals >= _SHORTEST_SHOUT)
        source_from = corpus_from = begin
        for start in range(begin, end):
            node = int(words[start])
            defined = len(meanings) > 0 and meanings[start, 1] > 0
            if (node < 0 and not defined) or gaps[start] & TAIL:
                continue
            case = int(shapes[start]) >> 1
            if untold:
                case = UNTOLD
            elif case == CAPITAL and gaps[start] & SENTENCE:
                case = INITIAL
            elif case == UPPER and shouting:
                case = LOUD

            first, longest_source, longest_mined = count, -1, -1
            stop = start + 1
            while node >= 0:
                # Only a lone word can be an acronym.
                shape = 2 * (INITIAL if stop > start + 1 and case > CAPITAL else case)
                shape += int(shapes[stop - 1]) & 1
                mark = int(marks[node])
                if mark >> shape & 1 and not (defined and stop == start + 1):
                    if count < len(found):
                        found[count, 0], found[count, 1] = start, stop - start
                        found[count, 2], found[count, 3] = node, shape
                    if mark & FROM_SOURCE and start >= source_from:
                        longest_source = count
                    if mark & FROM_CORPUS and start >= corpus_from:
                        longest_mined = count
                    count += 1
                if stop < end and gaps[stop] & TAIL:
                    stop += 1
                if stop >= end:
                    break
                node = _child(children, symbols, node, int(words[stop]), int(gaps[stop]))
                stop += 1
            if count > len(found):
                continue

            matches, count = count, first
            for row in range(first, matches):
                if row == longest_source:
                    source_from = start + int(found[row, 1])
                if row == longest_mined and not nested:
                    corpus_from = start + int(found[row, 1])
                mined = marks[found[row, 2]] & FROM_CORPUS != 0 if nested else row == longest_mined
                # The mined "CAT" gives no leave to link the "cat" inside a source's longer name.
                if found[row, 1] == 1 and case < LOUD and marks[found[row, 2]] & FROM_SOURCE:
                    mined = False
                if mined or row == longest_source:
                    for column in range(4):
                        found[count, column] = found[row, column]
                    count += 1

            if defined:
                # "Congestive heart failure (CHF)" is at least a heart failure. One word says less.
                stop = int(meanings[start, 0]) + int(meanings[start, 1])
                shape = 2 * UNTOLD + (int(shapes[stop - 1]) & 1)
                long_form = int(meanings[start, 0])
                for head in range(long_form, max(stop - 1, long_form + 1)):
                    node = int(words[head])
                    for at in range(head + 1, stop):
                        if node >= 0:
                            node = _child(children, symbols, node, int(words[at]), int(gaps[at]))
                    if node >= 0 and int(marks[node]) >> shape & 1:
                        if count < len(found):
                            found[count, 0], found[count, 1] = start, 1
                            found[count, 2], found[count, 3] = node, shape
                        count += 1
                        break
    return count
