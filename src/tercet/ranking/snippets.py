"""The passage of a document that best shows why it was found."""

import re
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats, Ints
from tercet.ranking.collection import Collection
from tercet.ranking.terms import Terms
from tercet.store.segment import Segment
from tercet.text.scanner import first_character, is_unspaced
from tercet.text.tokens import SENTENCE

_WIDTH = 32
"""Tokens in a snippet."""
_LEAD = 8
"""How many of them may come before the first match."""
_CHARACTERS = 600
_LEAD_CHARACTERS = 300
"""Long words, rules and padding before the first match must not push it out."""
_SPACE = re.compile(r"\s+")

Span = tuple[int, int]
_Match = tuple[int, float]
"""A term, told apart from the others by its number, and its weight."""


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    """Where the matching words are in `text`, in code points."""


class _Wanted:
    """Finds some terms among many."""

    def __init__(self, ids: Ints, weights: Floats, first_number: int) -> None:
        self._ordered = np.append(np.sort(ids), np.iinfo(np.int32).max).astype(np.int32)
        self._matches = dict(
            zip(ids.tolist(), enumerate(weights.tolist(), first_number), strict=True)
        )

    def among(self, terms: Ints) -> dict[int, _Match]:
        nearest = self._ordered.take(self._ordered.searchsorted(terms))
        places = (nearest == terms).nonzero()[0]
        return dict(
            zip(
                places.tolist(), map(self._matches.__getitem__, terms[places].tolist()), strict=True
            )
        )


class Highlighter:
    """One query's snippets. Stored tokens choose the passage, so no text is analysed again."""

    def __init__(self, collection: Collection, words: Terms, concepts: Terms) -> None:
        self._snapshot = collection.snapshot
        self._words = _Wanted(words.ids, words.weights * collection.words().idf(words.ids), 0)
        weights = concepts.weights * collection.concepts().idf(concepts.ids)
        self._concepts = _Wanted(concepts.ids, weights, len(words)) if len(concepts) else None

    def snippet(self, doc: int) -> Snippet:
        """From the body, or from the title if that is all there is."""
        segment, local = self._snapshot.place(doc)
        first, last = segment.words.offsets[local : local + 2].tolist()
        skipped = int(segment.words.title_sizes[local])
        if first + skipped < last:
            text, first = segment.stored.text(local), first + skipped
        else:
            text, skipped = segment.stored.title(local), 0
        forms = segment.words.ids[first:last]
        named = self._in_mentions(segment, local, skipped)
        whole = self._words.among(segment.text["primary"].take(forms))
        matched = named | self._words.among(segment.text["secondary"].take(forms)) | whole
        places = sorted(matched)
        start = anchor = 0
        if places:
            anchor = _best_anchor(places, matched)
            start = max(0, min(anchor - _LEAD, len(forms) - _WIDTH))
            gaps = segment.text["gaps"][first + start : first + anchor + 1].tolist()
            start += next((step for step, gap in enumerate(gaps) if gap & SENTENCE), 0)
        earliest = segment.span(first + anchor)[0] - _LEAD_CHARACTERS if len(forms) else 0
        begin = 0
        if start or earliest > 0:
            while (begin := segment.span(first + start)[0]) < earliest:
                start += 1
        stop = min(start + _WIDTH, len(forms))
        marked = []
        for place in places:
            if start <= place < stop:
                left, right = segment.span(first + place)
                if place not in whole and place not in named and is_unspaced(text[left]):
                    right = left + len(first_character(text[left:right]))  # half of a pair
                marked.append((left, right))
        end = segment.span(first + stop - 1)[1] if stop < len(forms) else len(text)
        return _excerpt(text, begin, min(end, begin + _CHARACTERS), marked)

    def _in_mentions(self, segment: Segment, local: int, skipped: int) -> dict[int, _Match]:
        """The tokens that name a wanted concept, counted from the first one not skipped."""
        if self._concepts is None or segment.concepts is None or segment.mentions is None:
            return {}
        first, last = segment.concepts.offsets[local : local + 2].tolist()
        matched = {}
        for mention, match in self._concepts.among(segment.concepts.ids[first:last]).items():
            start = int(segment.mentions["starts"][first + mention]) - skipped
            for place in range(
                max(start, 0), start + int(segment.mentions["lengths"][first + mention])
            ):
                matched[place] = match
        return matched


def _best_anchor(places: list[int], matched: dict[int, _Match]) -> int:
    """The earliest match that begins a window with the most weight of distinct terms."""
    inside: dict[_Match, int] = {}
    anchor, most, worth, ahead = places[0], 0.0, 0.0, 0
    for place in places:
        while ahead < len(places) and places[ahead] < place + _WIDTH - _LEAD:
            match = matched[places[ahead]]
            inside[match] = inside.get(match, 0) + 1
            worth += match[1] * (inside[match] == 1)
            ahead += 1
        if worth > most + 1e-9:
            anchor, most = place, worth
        match = matched[place]
        inside[match] -= 1
        worth -= match[1] * (inside[match] == 0)
    return anchor


def _excerpt(text: str, begin: int, end: int, marked: list[Span]) -> Snippet:
    shown, cursor = "… " if begin else "", begin
    highlights: list[Span] = []
    for start, stop in marked:
        if stop > end:
            break
        shown += _SPACE.sub(" ", text[cursor:start])
        if not highlights:
            shown = shown.lstrip()
        # Pairs of Chinese characters overlap, and become one highlight.
        opening = highlights.pop()[0] if highlights and start <= cursor else len(shown)
        shown += text[max(start, cursor) : stop]
        highlights.append((opening, len(shown)))
        cursor = stop
    shown = (shown + _SPACE.sub(" ", text[cursor:end])).strip()
    return Snippet(shown + (" …" if text[end:].strip() else ""), highlights)
