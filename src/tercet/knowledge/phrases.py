"""Runs of words that recur far more often than chance, counted by sorting."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Ints, best, owners, spans
from tercet.knowledge.columns import run_starts
from tercet.knowledge.english import NEVER_IN_TERMS, may_end_term
from tercet.knowledge.words import SMALL, Words
from tercet.text.tokens import BREAK, LETTER_MARK, TAIL, Tokens

LINKING_WORDS = {
    "english": ("of",),
    "catalan": ("de",),
    "french": ("de", "du", "des"),
    "italian": ("di", "del", "della"),
    "portuguese": ("de", "do", "da"),
    "spanish": ("de", "del"),
}
"""Stop words that may stand inside a term, as in "angle of attack"."""
HEAD_FIRST = frozenset(
    "arabic catalan french indonesian irish italian portuguese romanian spanish".split()  # noqa: SIM905
)

_LONGEST = 4
_TIMES_CHANCE = 8
_MOST_PHRASES = 150_000
"""Of each length."""
_FRAGMENT = 0.9
"""A phrase that goes on in the same way this often is only the start of a term."""
_SPELLINGS_SAMPLED = 15
_FIRST_UNSPACED = "\u2e80"
"""Scripts from here on, but for Hangul, come as overlapping pairs of characters, not as words."""


class Corpus:
    """Tokens numbered by their keys, with what mining needs to know of each key."""

    def __init__(self, tokens: Tokens, described: Words, language: str) -> None:
        self.tokens, self.folded, self.language = tokens, described.folded, language
        self._numbers: dict[str, int] = {}
        numbered = [self._numbers.setdefault(key, len(self._numbers)) for key in described.keys]
        self.form_words = np.array(numbered, np.int32)
        self.words = self.form_words[tokens.ids]
        self.form_counts = np.bincount(tokens.ids, minlength=len(numbered))
        self.counts = np.bincount(self.form_words, self.form_counts)
        small = np.bincount(self.form_words, self.form_counts * (described.shapes >> 1 == SMALL))
        self.mostly_small = small > self.counts / 4
        order = np.lexsort((-self.form_counts, self.form_words))
        self.commonest_forms = order[run_starts(self.form_words[order])]
        self.texts = owners(tokens.offsets)
        self.written = np.array([form.removesuffix(LETTER_MARK) for form in tokens.forms], object)
        self.letters = np.fromiter(map(len, self.folded), np.int64, len(self.folded))

        # Among a handful of texts, recurring in one of them is all that can be asked.
        self.least_texts = 1 if len(tokens) < 20 else 2 if len(tokens) < 200 else 3
        self.least_count = max(2 if len(tokens.ids) < 20_000 else 3, len(tokens.ids) // 2_000_000)
        self.least_definitions = 1 if len(tokens.ids) < 5_000_000 else 2

        self.may_join = np.zeros(len(self.counts), np.bool_)
        self.may_end = np.zeros(len(self.counts), np.bool_)
        frequent = np.flatnonzero(self.counts >= self.least_count)
        spelled = [self.folded[form] for form in self.commonest_forms[frequent].tolist()]
        self.may_join[frequent] = list(map(_is_word, spelled))
        self.designates = ~self.may_join
        self.designates[frequent] |= np.array([len(word) < 2 for word in spelled], np.bool_)
        self.designates[self.counts < self.least_count] = False
        self.may_end[frequent] = list(map(may_end_term, spelled)) if language == "english" else True
        if language == "english":
            self.may_join[list(self.numbers_of(NEVER_IN_TERMS))] = False
        self.content: Bools = (self.may_join[self.form_words] & ~described.stops)[tokens.ids]

    def numbers_of(self, keys: Iterable[str]) -> set[int]:
        return {self._numbers[key] for key in keys if key in self._numbers}


def _is_word(word: str) -> bool:
    if word[:1] >= _FIRST_UNSPACED:
        return "\uac00" <= word[0] <= "\ud7af"
    return word.isalpha() or any(map(str.isalpha, word))


class _Runs(NamedTuple):
    """Phrases of one length. Phrase `i` stands at `places[firsts[i]:][:counts[i]]`."""

    places: Ints
    firsts: Ints
    counts: Ints

    def select(self, which: Ints | Bools) -> "_Runs":
        return _Runs(self.places, self.firsts[which], self.counts[which])

    def examples(self) -> Ints:
        return self.places[self.firsts]

    def occurrences(self) -> tuple[Ints, Ints]:
        """Every place, and the phrase that is there."""
        places = self.places[spans(self.firsts, self.firsts + self.counts)]
        return places, np.repeat(np.arange(len(self.counts), dtype=np.int32), self.counts)


def find_phrases(corpus: Corpus) -> Iterator[tuple[Ints, Ints, int]]:
    """For each length: where each phrase has its commonest spelling, and where its shortest."""
    words, total = corpus.words, len(corpus.words)
    attached = corpus.tokens.gaps & (BREAK | TAIL) == 0
    continues = np.append(corpus.content & attached, [False] * _LONGEST)
    places: Ints = np.flatnonzero(corpus.content & continues[1 : total + 1])
    runs = _recurring(corpus, places, words[places], words[places + 1])
    runs = runs.select(_above_chance(corpus, runs, 1))
    for length in range(2, _LONGEST + 1):
        places, phrases = runs.occurrences()
        phrase_at = np.full(total + 1, -1, np.int32)
        phrase_at[places] = phrases
        # A longer phrase is two shorter ones that overlap in all but a word.
        grows = phrase_at[places + 1] >= 0
        places, phrases = places[grows], phrases[grows]
        longer = _recurring(corpus, places, phrases, words[places + length])
        ends_well = corpus.may_end[words[runs.examples() + length - 1]]
        part = phrase_at[longer.examples() + (corpus.language in HEAD_FIRST)]
        is_term = corpus.may_end[words[longer.examples() + length]] & (length < _LONGEST)
        ends_well[part[is_term & (longer.counts >= _FRAGMENT * runs.counts[part])]] = False
        yield *_spellings(corpus, runs.select(ends_well), length), length
        runs = longer

    for word in sorted(corpus.numbers_of(LINKING_WORDS.get(corpus.language, ()))):
        places = np.flatnonzero((words[1:] == word) & attached[1:])
        places = places[corpus.content[places] & continues[places + 2]]
        # In "use of boundary layers", the phrase does not end at "boundary".
        places = places[~continues[places + 3] & corpus.may_end[words[places + 2]]]
        runs = _recurring(corpus, places, words[places], words[places + 2])
        rare = runs.counts < 2 * corpus.least_count - 2
        yield *_spellings(corpus, runs.select(_above_chance(corpus, runs, 2) & ~rare), 3), 3


def _recurring(corpus: Corpus, places: Ints, lefts: Ints, rights: Ints) -> _Runs:
    """Group places by what is on the left and the right; keep the groups with enough support."""
    keys = lefts.astype(np.int64) * len(corpus.counts) + rights
    bits = len(corpus.words).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits < 64:
        packed = keys << bits | places  # sorting values is several times faster than argsort
        packed.sort()
        keys, places = packed >> bits, packed & ((1 << bits) - 1)
    else:
        order = np.lexsort((places, keys))
        keys, places = keys[order], places[order]
    starts = run_starts(keys)
    firsts = np.flatnonzero(starts)
    counts = np.diff(firsts, append=len(keys))
    texts = np.add.reduceat(starts | run_starts(corpus.texts[places]), firsts, dtype=np.int32)
    kept = np.flatnonzero((counts >= corpus.least_count) & (texts >= corpus.least_texts))
    if len(kept) > _MOST_PHRASES:
        kept = kept[np.sort(best(texts[kept], _MOST_PHRASES))]
    return _Runs(places, firsts[kept], counts[kept])


def _above_chance(corpus: Corpus, runs: _Runs, distance: int) -> Bools:
    places, total = runs.examples(), len(corpus.words)
    left, right = (corpus.counts[corpus.words[places + step]] for step in (0, distance))
    # In a few sentences nothing can be many times as frequent as chance.
    return np.asarray(runs.counts * total >= min(_TIMES_CHANCE, total / 20) * left * right)


def _spellings(corpus: Corpus, runs: _Runs, length: int) -> tuple[Ints, Ints]:
    tokens = corpus.tokens
    sizes = np.minimum(runs.counts, _SPELLINGS_SAMPLED)
    phrases = np.repeat(np.arange(len(sizes)), sizes)
    steps = spans(np.zeros_like(sizes), sizes) * runs.counts[phrases] // sizes[phrases]
    places = runs.places[runs.firsts[phrases] + steps]
    hashes = np.zeros(len(places), np.int64)
    for step in range(length):
        gaps = tokens.gaps[places + step] if step else 0
        hashes = (hashes * 1_000_003 + tokens.ids[places + step] * np.int64(2) + gaps) & 0xFFFFFFFF
    _, firsts, counts = np.unique(phrases << 32 | hashes, return_index=True, return_counts=True)
    phrases, places = phrases[firsts], places[firsts]
    forms = tokens.ids[places[:, None] + np.arange(length)]
    letters = corpus.letters[forms].sum(axis=1)
    usual = corpus.form_counts[forms].sum(axis=1)
    leaders = run_starts(phrases)
    commonest = np.lexsort((places, -usual, -counts, phrases))[leaders]
    shortest = np.lexsort((places, -counts, letters, phrases))[leaders]
    return places[commonest], places[shortest]
