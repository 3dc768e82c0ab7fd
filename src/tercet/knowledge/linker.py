"""The linker: from tokens to mentions of concepts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tercet.arrays import Arrays, Bools, Floats, Ints, locate, nest, offsets_of, owners, part, spans
from tercet.errors import DamagedIndexError
from tercet.knowledge.abbreviations import find_definitions
from tercet.knowledge.anchors import abstracts, link_probabilities
from tercet.knowledge.columns import run_starts, take
from tercet.knowledge.graph import ConceptGraph
from tercet.knowledge.lexicon import build_lexicon
from tercet.knowledge.spotting import Passage, Spots, spot
from tercet.knowledge.tagme import vote_by_links
from tercet.knowledge.voting import Ballot, build_signatures, vote
from tercet.knowledge.words import FIT, LOUD, Words, describe
from tercet.strings import StringTable
from tercet.text.analyzer import Analyzer
from tercet.text.tokens import OPENING, Tokens

_TOKENS_AT_ONCE = 100_000
_LEAST_COMMONNESS = 0.02
_LEAST_CONFIDENCE = 0.15
_NO_MEANINGS = np.zeros((0, 2), np.int32)

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True, slots=True)
class Mentions:
    """The mentions of text `i` are `offsets[i]:offsets[i + 1]` of each array, ordered by start."""

    offsets: Ints
    starts: Ints
    """The first token, counted within its text."""
    lengths: Ints
    concepts: Ints
    scores: Floats
    """Confidence, up to one."""

    @classmethod
    def joined(cls, parts: Sequence["Mentions"]) -> "Mentions":
        if len(parts) == 1:
            return parts[0]
        columns = [(np.diff(m.offsets), m.starts, m.lengths, m.concepts, m.scores) for m in parts]
        counts, *others = map(np.concatenate, zip(*columns, strict=True))
        return cls(offsets_of(counts), *others)

    def edited(self, kept: Bools, added: Sequence[tuple[int, ...]]) -> "Mentions":
        """Some of these, and certain ones given as text, start, length and concept."""
        extra = np.unique(np.array(added, np.int32).reshape(-1, 4), axis=0).T
        own = (owners(self.offsets), self.starts, self.lengths, self.concepts)
        texts, starts, lengths, concepts = (
            np.append(old[kept], new) for old, new in zip(own, extra, strict=True)
        )
        scores = np.append(self.scores[kept], np.ones(extra.shape[1], np.float32))
        order = np.lexsort((starts, texts))
        offsets = offsets_of(np.bincount(texts, minlength=len(self.offsets) - 1))
        return Mentions(offsets, starts[order], lengths[order], concepts[order], scores[order])


class Linker:
    """Finds a graph's concepts in text. It keeps no state, so threads may share one."""

    def __init__(self, arrays: Arrays, graph: ConceptGraph, analyzer: Analyzer) -> None:
        self.arrays, self.graph, self.analyzer = arrays, graph, analyzer
        self._words = StringTable(part("words", arrays))
        # Built and mapped arrays must look alike to Numba, or each kernel compiles twice.
        used = {**arrays, **nest("citing", part("citing", graph.arrays))}
        self._lexicon = {name: np.asarray(array).view() for name, array in used.items()}
        for array in self._lexicon.values():
            array.flags.writeable = False
        self._signatures = part("signatures", self._lexicon)
        self._citing = part("citing", self._lexicon)

    @classmethod
    def build(cls, graph: ConceptGraph, analyzer: Analyzer) -> "Linker":
        arrays = build_lexicon(graph, analyzer) | nest("signatures", build_signatures(graph))
        if len(pages := abstracts(graph)):
            tokens = analyzer.tokenize(take(graph.definitions, pages).tolist())
            spotted = cls(arrays, graph, analyzer)._spot(tokens)
            arrays["sense_chances"] = link_probabilities(arrays, graph, *spotted, len(tokens.ids))
        return cls(arrays, graph, analyzer)

    def _spot(self, tokens: Tokens) -> tuple[Ints, Ints]:
        """The node and the shape of every name in some texts."""
        words = describe(tokens.forms, self.analyzer)
        numbers = self._words.find(words.keys)
        passages = (_passage(tokens, texts, words, numbers) for texts in _batches(tokens))
        found = [spot(passage, self._lexicon, nested=False) for passage in passages]
        _, _, nodes, shapes = map(np.concatenate, zip(*found, strict=True))
        return nodes, shapes

    def __reduce__(self) -> tuple[type["Linker"], tuple[Arrays, ConceptGraph, Analyzer]]:
        return Linker, (dict(self.arrays), self.graph, self.analyzer)

    def links(self, *, related: bool = True) -> Ints:
        """The graph's links, with a source's concept in place of the mined term it replaces."""
        pairs = self._lexicon["heirs"][self.graph.links(related=related)]
        return np.asarray(pairs[pairs[:, 0] != pairs[:, 1]])

    def link(self, tokens: Tokens, *, nested: bool = True, mapper: Mapper = map) -> Mentions:
        """Link each text on its own.

        With `nested`, every mined term is reported, so that "laminar boundary layer" also gives
        "boundary layer". Without it, mined terms do not overlap each other. `mapper` may spread
        batches of texts over threads.
        """
        words = describe(tokens.forms, self.analyzer)
        try:
            numbers = self._words.find(words.keys)
            batches = list(
                mapper(
                    lambda texts: self._link(_passage(tokens, texts, words, numbers), nested),
                    _batches(tokens),
                )
            )
        except (IndexError, ValueError) as error:
            raise _damaged() from error
        found = Mentions.joined(batches)
        if found.concepts.view(np.uint32).max(initial=0) >= max(len(self.graph), 1):
            raise _damaged()
        return found

    def _link(self, passage: Passage, nested: bool) -> Mentions:
        spots = spot(passage, self._lexicon, nested=nested)
        size = len(passage.offsets) - 1
        texts = passage.offsets.searchsorted(spots.starts, "right") - 1
        alone = spots.lengths == np.diff(passage.offsets)[texts]
        concepts, scores = self._resolve(spots, texts, size, alone)
        kept = np.flatnonzero(scores > 0)
        texts = texts[kept]
        starts = (spots.starts[kept] - passage.offsets[texts]).astype(np.int32)
        offsets = offsets_of(np.bincount(texts, minlength=size))
        return Mentions(offsets, starts, spots.lengths[kept], concepts[kept], scores[kept])

    def _resolve(self, spots: Spots, texts: Ints, size: int, alone: Bools) -> tuple[Ints, Floats]:
        """Each spot's concept, and a score that is zero if it is to be dropped."""
        lexicon = self._lexicon
        offsets, chances = lexicon["sense_offsets"], lexicon["sense_chances"]
        firsts = offsets[spots.nodes]
        if ((offsets[spots.nodes + 1] == firsts + 1) & (chances[firsts] == 1)).all():
            return lexicon["sense_concepts"][firsts], np.ones(len(firsts), np.float32)

        # A name has one sense in a text, told by its plainest use; but "AIDS" is not "aids".
        loud = spots.shapes >= 2 * LOUD
        keys = ((texts << 32 | spots.nodes) << 1 | loud) << 4 | spots.shapes
        order = np.argsort(keys)
        leads = run_starts(keys[order] >> 4)
        name_of = np.empty(len(order), np.int64)
        name_of[order] = np.cumsum(leads) - 1
        uses = order[leads]
        starts, stops = firsts[uses], offsets[spots.nodes[uses] + 1]
        if ((stops <= starts) | (stops - starts > 1000)).any():
            raise _damaged()

        senses, names = spans(starts, stops), np.repeat(np.arange(len(uses)), stops - starts)
        fit = FIT[lexicon["sense_shapes"][senses], spots.shapes[uses][names]]
        weights = lexicon["sense_weights"][senses] * fit
        bounds = offsets_of(stops - starts)[:-1]
        likely = weights >= _LEAST_COMMONNESS * np.maximum.reduceat(weights, bounds)[names]
        senses, names, weights = senses[likely], names[likely], weights[likely]
        totals = np.maximum(np.bincount(names, weights, len(uses)), 1e-30)
        ballot = Ballot(
            offsets_of(np.bincount(texts[uses], minlength=size)),
            offsets_of(np.bincount(names, minlength=len(uses))),
            lexicon["sense_concepts"][senses],
            (weights / totals[names]).astype(np.float32),
        )
        winners, shares, votes = outcome = vote(ballot, self._signatures)
        if len(self._citing["targets"]):
            vote_by_links(ballot, spots.starts[uses], self._citing, len(self.graph), outcome)
        chance = chances[senses[winners]]
        # Whoever writes nothing but a name means it.
        confidence = np.where((chance < 1) & ~alone[uses], (chance + np.minimum(votes, 1)) / 2, 1)
        scores = np.where(confidence < _LEAST_CONFIDENCE, 0, confidence * shares)
        return ballot.concepts[winners][name_of], scores.astype(np.float32)[name_of]


def _damaged() -> DamagedIndexError:
    return DamagedIndexError("The index's concept names are damaged. Build the index again.")


def _batches(tokens: Tokens) -> Iterator[range]:
    """Whole texts, few enough at a time that memory stays small and Ctrl-C is heard."""
    first = 0
    while True:
        limit = tokens.offsets[first] + _TOKENS_AT_ONCE
        last = min(int(tokens.offsets.searchsorted(limit)), len(tokens))
        yield range(first, last)
        if (first := last) == len(tokens):
            return


def _passage(tokens: Tokens, texts: range, words: Words, numbers: Ints) -> Passage:
    begin, end = tokens.offsets[texts.start], tokens.offsets[texts.stop]
    offsets = tokens.offsets[texts.start : texts.stop + 1].astype(np.int64) - begin
    ids, gaps = tokens.ids[begin:end], np.array(tokens.gaps[begin:end], np.uint8)
    meanings = _meanings(ids, gaps, offsets, words) if (gaps & OPENING).any() else _NO_MEANINGS
    return Passage(offsets, numbers[ids], words.shapes[ids], gaps, meanings)


def _meanings(ids: Ints, gaps: Ints, offsets: Ints, words: Words) -> Ints:
    """For each use of an abbreviation that its text defines: the long form's start and length."""
    starts, shorts = find_definitions(ids, gaps, words)
    if not len(shorts):
        return _NO_MEANINGS
    # "CTs" may be defined and "CT" used, but the word "ace" is not the abbreviation "ACE".
    texts = owners(offsets).astype(np.int64)
    spellings = {words.folded[form]: form for form in ids[shorts].tolist()}
    loud = words.shapes >= 2 * LOUD
    suspects = np.zeros(len(loud), np.bool_)
    suspects[ids[loud[ids]]] = suspects[ids[shorts]] = True
    forms = np.flatnonzero(suspects)
    standard = np.full(len(loud), -1, np.int64)
    standard[forms] = [spellings.get(words.folded[form], -1) for form in forms.tolist()]
    uses = np.flatnonzero(standard[ids] >= 0)
    keys = (texts[uses] << 32 | standard[ids[uses]]) << 1 | loud[ids[uses]]
    defined, firsts = np.unique(keys[uses.searchsorted(shorts)], return_index=True)
    found = locate(defined, keys)
    uses, rows = uses[found >= 0], firsts[found[found >= 0]]
    meanings = np.zeros((len(ids), 2), np.int32)
    meanings[uses, 0], meanings[uses, 1] = starts[rows], (shorts - starts)[rows]
    return meanings
