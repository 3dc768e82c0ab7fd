"""Tokenised text as integer arrays: the one input of postings, mining, linking and training."""

from dataclasses import dataclass

from tercet.arrays import Ints, offsets_of, spans

# Bits of `Tokens.gaps`: what stands between a token and the one before it. Zero is plain space.
HYPHEN = 1
COMMA = 2
OPENING = 4
"""An opening bracket."""
CLOSING = 8
"""A closing bracket."""
SENTENCE = 16
"""The end of a sentence or paragraph, or the start of a text."""
OTHER = 32
"""Any other punctuation or symbol."""
TAIL = 64
"""Not punctuation: the last character of a Chinese or Japanese run, which the pair before it
already covers. Queries and labels drop it."""

BREAK = COMMA | OPENING | CLOSING | SENTENCE | OTHER
"""A multi-word term does not normally reach across these."""

LETTER_MARK = "\x01"
"""Appended to the form of an "A" or "I" that names something, as in "vitamin A"."""


@dataclass(frozen=True, slots=True)
class Tokens:
    """Several texts, stop words included. Text `i` is `offsets[i]:offsets[i + 1]` of each array.

    Whatever depends only on a token's spelling is worked out once per form, in Python, and then
    looked up by `ids`.
    """

    forms: list[str]
    """Distinct surface forms, as written."""
    ids: Ints
    """Each token's form (int32)."""
    gaps: Ints
    """Each token's gap bits (uint8)."""
    offsets: Ints
    """Where each text starts (int64)."""
    starts: Ints | None = None
    """Each token's first code point in its own text."""
    ends: Ints | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def select(self, texts: Ints) -> "Tokens":
        """Some of the texts, under the same list of forms. Code point offsets are dropped."""
        firsts, lasts = self.offsets[texts], self.offsets[texts + 1]
        places = spans(firsts, lasts)
        return Tokens(self.forms, self.ids[places], self.gaps[places], offsets_of(lasts - firsts))
