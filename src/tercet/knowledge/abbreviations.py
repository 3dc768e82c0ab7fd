"""Abbreviations that a text defines, as in "magnetic resonance imaging (MRI)".

The letters are aligned from the right, after Schwartz and Hearst (2003).
"""

from typing import NamedTuple

import numpy as np

from tercet.arrays import Ints
from tercet.knowledge.words import LOUD, SMALL, Words
from tercet.text.tokens import CLOSING, COMMA, OPENING, OTHER, SENTENCE

_LONGEST_SHORT_FORM = 10
_LONGEST_LONG_FORM = 10
_BARRIER = OPENING | CLOSING | SENTENCE | COMMA


class Definitions(NamedTuple):
    """Token positions: each long form is `starts[i]:shorts[i]`, and its abbreviation follows."""

    starts: Ints
    shorts: Ints


def find_definitions(ids: Ints, gaps: Ints, words: Words) -> Definitions:
    """Every text starts with a sentence gap, so no definition reaches into another text."""
    opened = np.flatnonzero(gaps & (OPENING | SENTENCE | CLOSING) == OPENING)
    following = np.where(opened + 1 < len(gaps), gaps.take(opened + 1, mode="clip"), SENTENCE)
    # A bracket that closes at the very end of a text leaves no gap of its own.
    opened = opened[following & (CLOSING | SENTENCE | COMMA | OTHER) != 0]
    forms = ids[opened].tolist()
    opened = opened[np.array([_may_abbreviate(words.folded[form]) for form in forms], np.bool_)]
    before = np.maximum(opened[:, None] - np.arange(1, _LONGEST_LONG_FORM + 1), 0)
    reach = ((gaps[before] & _BARRIER != 0) | (before == 0)).argmax(axis=1) + 1
    reach[gaps[before[np.arange(len(opened)), reach - 1]] & _BARRIER == 0] = _LONGEST_LONG_FORM
    cases = words.shapes[ids[opened]] >> 1
    folded, starts, shorts = words.folded, [], []
    columns = (opened, ids[opened], cases, ids[before], reach)
    for short, form, case, previous, count in zip(*(c.tolist() for c in columns), strict=True):
        letters = folded[form]
        if case == SMALL and (len(letters) < 3 or words.stops[form]):
            continue
        backwards = [folded[word] for word in previous[: min(count, 2 * len(letters))]]
        length = _by_initials(letters, backwards)
        if not length and case >= LOUD:
            length = _by_letters(letters, backwards)
        if length and not words.stops[previous[length - 1]] and not words.stops[previous[0]]:
            starts.append(short - length)
            shorts.append(short)
    return Definitions(np.array(starts, np.int64), np.array(shorts, np.int64))


def _may_abbreviate(word: str) -> bool:
    return 2 <= len(word) <= _LONGEST_SHORT_FORM and not word.replace(".", "").isdigit()


def _by_initials(letters: str, backwards: list[str]) -> int:
    initials = "".join([word[:1] for word in backwards[: len(letters)]])
    return len(letters) if initials == letters[::-1] else 0


def _by_letters(letters: str, backwards: list[str]) -> int:
    """How many words hold the letters in order, the first of them starting a word; or zero."""
    text = " " + " ".join(reversed(backwards))
    place = len(text)
    for letter in reversed(letters[1:]):
        if letter.isalnum() and (place := text.rfind(letter, 0, place)) < 0:
            return 0
    place = text.rfind(" " + letters[0], 0, place)
    if place < 0 or len(text) - place < len(letters) + 4 or f" {letters} " in text[place:] + " ":
        return 0
    return text.count(" ", place)
