"""A graph's names as a trie over words, with the senses of each name.

The first nodes are the words themselves. Deeper nodes are numbered level by level, so a node's
children are consecutive and sorted by symbol: twice the word, plus one after punctuation.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, nest, offsets_of, owners
from tercet.knowledge import graph as bits
from tercet.knowledge import words as shape
from tercet.knowledge.columns import ranks_in_runs, run_starts, take
from tercet.knowledge.english import ORDINARY_WORDS, adjective_of
from tercet.knowledge.graph import ConceptGraph, Names
from tercet.knowledge.heads import doubt_vague_heads
from tercet.knowledge.words import FIT, describe
from tercet.strings import StringTable
from tercet.text.analyzer import Analyzer
from tercet.text.tokens import BREAK, TAIL

# Bits of a node's `marks`, above one bit for each shape of text that some sense fits.
FROM_SOURCE = 1 << 14
FROM_CORPUS = 1 << 15

_NAMES_AT_ONCE = 50_000
_LONGEST_NAME = 24
_MOST_SENSES = 16
GENERAL_WEIGHT = 1e-7
_DERIVED_WEIGHT = 0.001
_OF = re.compile(r"([\w-]+) of (?:the )?([\w-]+)")
_QUALIFIER = re.compile(r"\s+\([^()]*\)$")


class _Entries(NamedTuple):
    """Ways to write names: `lengths[i]` symbols each, for row `names[i]` of the graph's names."""

    names: Ints
    derived: Bools
    shapes: Ints
    lengths: Ints
    symbols: Ints


def build_lexicon(graph: ConceptGraph, analyzer: Analyzer) -> dict[str, Array]:
    names, vocabulary = graph.names(), dict[str, int]()
    wanted = np.flatnonzero(names.flags & bits.SILENT == 0)
    batches = [
        _entries(wanted[at : at + _NAMES_AT_ONCE], names, graph, analyzer, vocabulary)
        for at in range(0, len(wanted) or 1, _NAMES_AT_ONCE)
    ]
    entries = _Entries(*map(np.concatenate, zip(*batches, strict=True)))
    del batches
    nodes, trie = _trie(entries, len(vocabulary))
    senses = _senses(entries, nodes, len(trie["symbols"]), names, graph)
    bounds = offsets_of(entries.lengths)
    # The last word of "Failure, Heart" is not its head.
    long = (entries.lengths > 1) & ~entries.derived
    long &= np.bitwise_or.reduceat(entries.symbols, bounds[:-1]) & 1 == 0
    heads = entries.symbols[bounds[1:][long] - 1] >> 1
    doubt_vague_heads(heads, names.concepts[entries.names[long]], senses, graph)
    return nest("words", StringTable.build(vocabulary).arrays) | trie | senses


def _variants(name: str) -> Iterator[str]:
    """How running text writes "Mercury (planet)" and "Anemia, Sickle Cell"."""
    bare = _QUALIFIER.sub("", name)
    if bare != name:
        yield bare
    parts = bare.split(", ")
    # With "and", the commas are those of a list.
    if 1 < len(parts) <= 4 and not any(part.lower().startswith("and ") for part in parts):
        yield " ".join(reversed(parts))


def _derivations(name: str) -> Iterator[str]:
    """English also says "ischemic" for "Ischemia", and "breast cancer" for "Cancer of Breast"."""
    if adjective := adjective_of(name):
        yield adjective
    elif " of " in name and (found := _OF.fullmatch(name)):
        yield f"{found[2]} {found[1]}"


def _entries(
    rows: Ints, names: Names, graph: ConceptGraph, analyzer: Analyzer, vocabulary: dict[str, int]
) -> _Entries:
    texts = take(names.texts, rows).tolist()
    everyday = ORDINARY_WORDS | analyzer.stop_words
    kinds = graph.kinds[names.concepts[rows]]
    variants = [
        (row, variant)
        for row, text in zip(rows.tolist(), texts, strict=True)
        if ", " in text or text[-1] == ")"
        for variant in _variants(text)
    ]
    variants += [
        (rows[at], texts[at].upper())
        for at in np.flatnonzero(kinds & bits.WHISPERED).tolist()
        if len(texts[at]) <= 4 and texts[at].islower() and texts[at] not in everyday
    ]
    stated = len(texts) + len(variants)
    if analyzer.language == "english":
        # A general source lists such forms itself.
        for at in np.flatnonzero(kinds & (bits.GENERAL | bits.MINED) == 0).tolist():
            variants += [(rows[at], derived) for derived in _derivations(texts[at])]
    inverted = np.array([", " in text for text in texts] + [False] * len(variants), np.bool_)
    rows = np.append(rows, np.array([row for row, _ in variants], np.int64))
    tokens = analyzer.tokenize(texts + [variant for _, variant in variants])
    words = describe(tokens.forms, analyzer)
    kept = tokens.gaps & TAIL == 0
    ids, gaps, entry_of = tokens.ids[kept], tokens.gaps[kept], owners(tokens.offsets)[kept]
    lengths = np.bincount(entry_of, minlength=len(rows))
    usable = (lengths > 0) & (lengths <= _LONGEST_NAME)
    ends = np.cumsum(lengths)[usable]
    first, last = ids[ends - lengths[usable]], ids[ends - 1]
    single, kinds = lengths[usable] == 1, graph.kinds[names.concepts[rows[usable]]]

    cases = words.shapes[first] >> 1
    has_digit = np.array([any(map(str.isdigit, word)) for word in words.folded], np.bool_)
    acronym = single & (cases >= shape.LOUD) & ~has_digit[first] & (kinds & bits.SHOUTED == 0)
    ordinary = np.array([word in everyday for word in words.folded], np.bool_)
    strict = acronym & (ordinary[first] | (names.flags[rows[usable]] & bits.STRICT != 0))
    # "Pain, Chest" as it stands must not match "pain, chest tightness and cough".
    cased = (kinds & bits.CASED != 0) | inverted[usable]
    proper = (cases == shape.CAPITAL) & cased & (names.flags[rows[usable]] & bits.ANY_CASE == 0)
    asked = np.select(
        [strict, acronym, proper], [shape.STRICT_ACRONYM, shape.ACRONYM, shape.PROPER], shape.PLAIN
    )
    # Stop words, numbers and lone letters name too many things to be linked by themselves.
    empty = words.stops | np.array(list(map(_is_vacuous, words.folded)), np.bool_)
    telling = acronym | (np.bincount(entry_of, ~empty[ids], len(rows))[usable] > 0)
    shapes = (2 * asked + (words.shapes[last] & 1))[telling]
    usable[usable] = telling

    numbers = np.array(
        [vocabulary.setdefault(key, len(vocabulary)) for key in words.keys], np.int32
    )
    breaks = (gaps & BREAK != 0) & ~run_starts(entry_of)
    symbols = (2 * numbers[ids] + breaks)[usable[entry_of]]
    return _Entries(
        rows[usable].astype(np.int32),
        np.flatnonzero(usable) >= stated,
        shapes.astype(np.uint8),
        lengths[usable].astype(np.uint8),
        symbols.astype(np.int32),
    )


def _is_vacuous(word: str) -> bool:
    return (len(word) < 2 and word.isascii()) or not any(map(str.isalpha, word))


def _trie(entries: _Entries, words: int) -> tuple[Ints, dict[str, Array]]:
    """Each entry's node, and the arrays that lead there."""
    starts = offsets_of(entries.lengths)[:-1]
    nodes = (entries.symbols[starts] >> 1).astype(np.int64)
    levels, size = [np.empty(0, np.int64)], words
    going = np.arange(len(nodes))
    for depth in range(1, int(entries.lengths.max(initial=0))):
        going = going[entries.lengths[going] > depth]
        steps = nodes[going] << 32 | entries.symbols[starts[going] + depth]
        level, places = np.unique(steps, return_inverse=True)
        nodes[going] = size + places
        levels.append(level)
        size += len(level)
    edges = np.concatenate(levels)
    children = words + offsets_of(np.bincount(edges >> 32, minlength=size))
    symbols = np.concatenate([np.zeros(words, np.int32), edges.astype(np.int32)])
    return nodes.astype(np.int32), {"children": children.astype(np.int32), "symbols": symbols}


def _senses(
    entries: _Entries, nodes: Ints, size: int, names: Names, graph: ConceptGraph
) -> dict[str, Array]:
    rows, shapes = entries.names, entries.shapes
    concepts, flags = names.concepts[rows], names.flags[rows]
    general, mined = graph.kinds[concepts] & bits.GENERAL != 0, graph.mined[concepts]
    preferred = flags & bits.PREFERRED != 0
    weights: Floats = names.counts[rows]
    weights[general] *= GENERAL_WEIGHT
    weights[preferred & ~general] *= 2
    weights[entries.derived] *= _DERIVED_WEIGHT
    marks = np.zeros(size, np.uint16)
    marks[nodes[~mined]] = FROM_SOURCE
    marks[nodes[mined]] |= FROM_CORPUS

    # A mined term that a source also has gives way, and hands its abbreviations over.
    order = np.flatnonzero(~mined)[np.argsort(weights[~mined], kind="stable")]
    commonest = np.full(size, -1, np.int32)
    commonest[nodes[order]] = concepts[order]
    heirs = np.arange(len(graph), dtype=np.int32)
    yielding = mined & (commonest[nodes] >= 0)
    heirs[concepts[yielding & preferred]] = commonest[nodes[yielding & preferred]]
    # "CAT" is still needed where the source knows only "cat".
    source_acronyms = np.zeros(size, np.bool_)
    source_acronyms[nodes[~mined & (shapes >> 1 >= shape.ACRONYM)]] = True
    yielding &= (shapes >> 1 < shape.ACRONYM) | source_acronyms[nodes]
    concepts = heirs[concepts]

    order = np.flatnonzero(~yielding).astype(np.int32)
    order = order[np.lexsort((-weights[order], concepts[order], shapes[order], nodes[order]))]
    order = order[run_starts(nodes[order], shapes[order], concepts[order])]
    order = order[np.lexsort((-weights[order], shapes[order], nodes[order]))]
    order = order[ranks_in_runs(run_starts(nodes[order], shapes[order])) < _MOST_SENSES]
    fitting = ((FIT > 0) << np.arange(FIT.shape[1])).sum(axis=1).astype(np.uint16)
    np.bitwise_or.at(marks, nodes[order], fitting[shapes[order]])
    return {
        "marks": marks,
        "heirs": heirs,
        "sense_offsets": offsets_of(np.bincount(nodes[order], minlength=size)).astype(np.int32),
        "sense_concepts": concepts[order].astype(np.int32),
        "sense_weights": weights[order].astype(np.float32),
        "sense_chances": np.ones(len(order), np.float32),
        "sense_shapes": shapes[order],
    }
