"""The passage of a document that best shows why it was found."""

import re
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats, Ints, locate
from tercet.ranking.collection import Collection
from tercet.ranking.terms import Terms
from tercet.store.segment import Segment
from tercet.text.scanner import locate_forms
from tercet.text.tokens import SENTENCE

_WIDTH = 32
"""Tokens in a snippet."""
_LEAD = 8
"""How many of them may come before the first match."""
_CHARACTERS = 600
_SPACE = re.compile(r"\s+")

Span = tuple[int, int]


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    """Where the matching words are in `text`, in code points."""


def snippet(collection: Collection, doc: int, words: Terms, concepts: Terms) -> Snippet:
    """From the body, or from the title if that is all there is.

    The stored tokens choose the passage, so a long document is not analysed again.
    """
    segment, local = collection.snapshot.place(doc)
    first, last = segment.words.offsets[local : local + 2].tolist()
    body = first + int(segment.words.title_sizes[local])
    if body < last:
        text, tokens = segment.stored.text(local), slice(body, last)
    else:
        text, tokens = segment.stored.title(local), slice(first, last)
    matched = _matched(segment, local, words, concepts)[tokens.start - first :]
    weights = np.concatenate(
        [words.weights * collection.words().idf(words.ids),
         concepts.weights * collection.concepts().idf(concepts.ids)]
    )  # fmt: skip
    start = _best_start(matched, weights, segment.text["gaps"][tokens])
    stop = min(start + _WIDTH, len(matched))
    ids = segment.words.ids[tokens][: stop + 1].tolist()
    forms = {form: segment.forms[form] for form in set(ids)}
    spans = locate_forms(text, [forms[form] for form in ids])
    begin = spans[start][0] if start else 0
    end = spans[stop - 1][1] if stop < len(matched) else len(text)
    marked = [spans[token] for token in range(start, stop) if matched[token] >= 0]
    return _excerpt(text, begin, min(end, begin + _CHARACTERS), marked)


def _matched(segment: Segment, local: int, words: Terms, concepts: Terms) -> Ints:
    """For each token, which of the words and then the concepts it matches, or -1."""
    forms = segment.words.ids[slice(*segment.words.offsets[local : local + 2])]
    matched = np.full(len(forms), -1)
    if segment.concepts is not None and segment.mentions is not None:
        mentions = slice(*segment.concepts.offsets[local : local + 2])
        which = _places_in(concepts.ids, segment.concepts.ids[mentions])
        starts, lengths = (segment.mentions[name][mentions] for name in ("starts", "lengths"))
        for mention in np.flatnonzero(which >= 0).tolist():
            matched[starts[mention] :][: lengths[mention]] = len(words) + which[mention]
    for kind in ("secondary", "primary"):
        which = _places_in(words.ids, segment.text[kind][forms])
        matched = np.where(which >= 0, which, matched)
    return matched


def _places_in(ids: Ints, wanted: Ints) -> Ints:
    order = np.argsort(ids)
    return np.append(order, -1)[locate(ids[order], wanted)]


def _best_start(matched: Ints, weights: Floats, gaps: Ints) -> int:
    """Start where a window holds the most weight of distinct terms, at a sentence if possible."""
    places = np.flatnonzero(matched >= 0)
    if not len(places):
        return 0
    worth = np.zeros(len(places))
    for term in np.unique(matched[places]).tolist():
        found = np.flatnonzero(matched == term)
        inside = found.searchsorted(places + _WIDTH - _LEAD) > found.searchsorted(places)
        worth += weights[term] * inside
    anchor = int(places[worth.argmax()])
    earliest = max(0, min(anchor - _LEAD, len(matched) - _WIDTH))
    sentences = np.flatnonzero(gaps[earliest : anchor + 1] & SENTENCE)
    return earliest + int(sentences[0]) if len(sentences) else earliest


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
