"""Splits text into tokens."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from tercet.arrays import Array, Ints, offsets_of
from tercet.jit import kernel
from tercet.text.numbering import code_points, number_forms
from tercet.text.tokens import (
    CLOSING,
    COMMA,
    HYPHEN,
    OPENING,
    OTHER,
    SENTENCE,
    TAIL,
    Tokens,
)

# Character classes. Those up to _MARK continue a word; zero is "not looked up yet".
_LETTER, _DIGIT, _MARK, _UNSPACED, _SPACE, _NEWLINE, _DASH, _APOSTROPHE = range(1, 9)
_PERIOD, _COMMA, _PLUS, _HASH, _OPENING, _CLOSING, _TERMINAL, _SYMBOL = range(9, 17)

_PUNCTUATION = {
    character: kind
    for characters, kind in [
        ("\n\u2029", _NEWLINE),
        ("\u200b\ufeff", _SPACE),
        ("-_\u2010\u2011\u2013\u2212\uff0d", _DASH),
        ("'\u2019\u02bc", _APOSTROPHE),
        (".", _PERIOD),
        (",\uff0c\u3001", _COMMA),
        ("+\uff0b", _PLUS),
        ("#\uff03", _HASH),
        ("!?\u3002\uff01\uff1f\u0964", _TERMINAL),
        ("\u00ad\u200c\u200d\u2060\uff9e\uff9f", _MARK),
    ]
    for character in characters
}
_CATEGORIES = {"Ps": _OPENING, "Pe": _CLOSING, "L": _LETTER, "N": _DIGIT, "M": _MARK}
_UNSPACED_NAMES = (
    "CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "IDEOGRAPHIC",
    "HANGUL", "KHMER", "LAO", "MYANMAR", "THAI",
)  # fmt: skip

_GAP_BITS = np.zeros(_SYMBOL + 1, np.uint8)
_GAP_BITS[[_APOSTROPHE, _PLUS, _HASH, _SYMBOL]] = OTHER
_GAP_BITS[[_DASH, _COMMA, _OPENING, _CLOSING]] = HYPHEN, COMMA, OPENING, CLOSING
_GAP_BITS[[_PERIOD, _TERMINAL]] = SENTENCE

_LOOKAHEAD = 6
_classes = np.zeros(0x110000, np.uint8)  # filled on demand: all of Unicode would slow start-up


def _classify(character: str) -> int:
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    if character.isspace():
        return _SPACE
    if "\u1160" <= character <= "\u11ff":  # the rest of a decomposed Korean syllable
        return _MARK
    category = unicodedata.category(character)
    if category[0] == "L" and is_unspaced(character):
        return _UNSPACED
    return _CATEGORIES.get(category) or _CATEGORIES.get(category[0], _SYMBOL)


def is_unspaced(character: str) -> bool:
    """Whether a character's script runs words, or in Korean words and particles, together."""
    return character >= "\u0e00" and unicodedata.name(character, "").startswith(_UNSPACED_NAMES)


def first_character(form: str) -> str:
    """With the marks that belong to it, such as a Thai vowel."""
    end = 1
    while end < len(form) and (_classes[ord(form[end])] or _classify(form[end])) == _MARK:
        end += 1
    return form[:end]


def _classes_of(points: Ints) -> Array:
    classes = _classes.take(points.view(np.int32))
    if not classes.all():
        for point in set(points[classes == 0].tolist()):
            _classes[point] = _classify(chr(point))
        classes = _classes.take(points.view(np.int32))
    return classes


@kernel()
def _digits_at(classes: Array, place: int) -> int:
    """The length of a run of digits, counted up to four."""
    count = 0
    while count < 4 and classes[place + count] == _DIGIT:
        count += 1
    return count


@kernel()
def _after_character(classes: Array, place: int) -> int:
    place += 1
    while classes[place] == _MARK:
        place += 1
    return place


@kernel()
def _joins(classes: Array, start: int, place: int) -> bool:
    """Whether the punctuation at `place` joins the piece from `start` to the next."""
    before, between, after = classes[place - 1], classes[place], classes[place + 1]
    if after > _DIGIT:
        return False
    if between == _APOSTROPHE:  # Crohn's
        return bool(after == _LETTER)
    if between == _DASH:  # IL-6, but not mid-1990s
        return bool(before != _DIGIT and 0 < _digits_at(classes, place + 1) < 4)
    if between == _COMMA:  # 10,000
        return bool(before == _DIGIT and _digits_at(classes, place + 1) == 3)
    if between != _PERIOD:
        return False
    if before == _DIGIT:  # 3.5
        return bool(after == _DIGIT)
    is_initial = after == _LETTER and _after_character(classes, start) == place  # U.S.A.
    return bool(is_initial and classes[_after_character(classes, place + 1)] > _MARK)


@kernel()
def _split(
    classes: Array, bounds: Ints, starts: Ints, ends: Ints, gaps: Ints, offsets: Ints
) -> None:
    """Find the tokens of each text. Texts are followed by white space, so looking ahead is safe."""
    count = 0
    for text in range(len(bounds) - 1):
        place, stop = int(bounds[text]), int(bounds[text + 1])
        gap, newlines, covered = SENTENCE, 0, 0
        while place < stop:
            kind, start = classes[place], place
            if kind <= _DIGIT:
                piece = start
                while True:
                    place += 1
                    while classes[place] <= _MARK:
                        place += 1
                    if classes[place] == _SPACE or not _joins(classes, piece, place):
                        break
                    piece = place + 1
                if classes[place] == _PLUS and classes[place + 1] == _PLUS:  # C++
                    place += 2
                elif classes[place] == _HASH and _after_character(classes, start) == place:  # C#
                    place += 1
                end = place
            elif kind == _UNSPACED:  # overlapping pairs of characters
                end = place = _after_character(classes, place)
                if classes[place] == _UNSPACED:
                    end = _after_character(classes, place)
                elif start < covered:
                    gap = TAIL
                covered = end
            else:
                gap |= int(_GAP_BITS[kind])
                if kind == _NEWLINE:
                    newlines += 1
                    gap |= SENTENCE if newlines > 1 else 0
                place += 1
                continue
            starts[count], ends[count], gaps[count] = start, end, gap
            count += 1
            gap, newlines = 0, 0
        offsets[text + 1] = count


def scan(texts: Sequence[str]) -> Tokens:
    """Tokenise a batch, which should stay within some millions of characters."""
    points = code_points(" ".join([*texts, " " * _LOOKAHEAD]))
    bounds = offsets_of([len(text) + 1 for text in texts])
    size = len(points)
    starts, ends, gaps = (
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.uint8),
    )
    offsets = np.zeros(len(texts) + 1, np.int64)
    _split.sized(size)(_classes_of(points), bounds, starts, ends, gaps, offsets)

    count = int(offsets[-1])
    starts, ends = starts[:count], ends[:count]
    forms, ids = number_forms(points, starts, ends)
    origins = np.repeat(bounds[:-1].astype(np.int32), np.diff(offsets))
    return Tokens(forms, ids, gaps[:count].copy(), offsets, starts - origins, ends - origins)
