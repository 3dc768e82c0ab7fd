"""The training text: windows around the query's terms, in each source document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Floats, Ints
from tercet.ranking.collection import Collection
from tercet.ranking.query import Query
from tercet.ranking.terms import Terms
from tercet.store.snapshot import Snapshot
from tercet.text.tokens import SENTENCE, TAIL

WINDOW = 30
"""Tokens either side of a query term."""
_WIDTH = 2 * WINDOW + 1
_BEFORE = re.compile(r"""(?:(?<!\S)["'(\[“‘«¿¡$£€#]+|[「『（]+)\Z""")
_AFTER = re.compile(r"[^\s「『（]{0,8}(?: ?[.!?](?!\S))?")

Span = tuple[int, int]


class Passage(NamedTuple):
    document: str
    text: str


class Source:
    """A document as its stored tokens, title first. `kept` marks those to learn from."""

    def __init__(self, snapshot: Snapshot, doc: int) -> None:
        segment, local = snapshot.place(doc)
        self._segment, self._local = segment, local
        tokens = slice(*segment.words.offsets[local : local + 2])
        self._first = int(tokens.start)
        self.id = segment.ids[local]
        self.title_size = int(segment.words.title_sizes[local])
        self.gaps: Ints = segment.text["gaps"][tokens]
        self._forms = segment.words.ids[tokens]
        self.terms = np.where(self.gaps == TAIL, -1, segment.words.terms_at(tokens))
        """Each token's term, or -1 for a stop word."""
        self.kept: Bools = np.ones(len(self._forms), np.bool_)

    def forms(self, tokens: Ints | slice) -> list[str]:
        ids = self._forms[tokens].tolist()
        written = {form: self._segment.forms[form] for form in set(ids)}
        return [written[form] for form in ids]

    def matches(self, words: Terms) -> Floats:
        """For each token, the weight of the word that it matches."""
        weights = np.zeros(len(self._forms))
        for kind in ("secondary", "primary"):
            terms = self._segment.text[kind][self._forms]
            places, table = np.flatnonzero(np.isin(terms, words.ids)), words.todict()
            weights[places] = [table[term] for term in terms[places].tolist()]
        return weights

    def windows(self) -> list[Span]:
        """The runs of kept tokens. None reaches from the title into the body."""
        edges = np.flatnonzero(np.diff(self.kept, prepend=False, append=False)).tolist()
        if 0 < self.title_size < len(self.kept) and self.kept[self.title_size - 1 :][:2].all():
            edges = sorted([*edges, self.title_size, self.title_size])
        return list(zip(edges[::2], edges[1::2], strict=True))

    @cached_property
    def sentences(self) -> list[Span]:
        """Those with a kept token. One much longer than a window is cut into pieces."""
        if not self.kept.any():
            return []
        starts = self._sentence_starts()
        stops = np.append(starts[1:], len(self.gaps))
        touched = np.logical_or.reduceat(self.kept, starts)
        found = []
        for start, stop in zip(starts[touched].tolist(), stops[touched].tolist(), strict=True):
            width = _WIDTH if stop - start > 2 * _WIDTH else stop - start
            pieces = ((at, min(at + width, stop)) for at in range(start, stop, width))
            found += [piece for piece in pieces if self.kept[slice(*piece)].any()]
        return found

    def _sentence_starts(self) -> Ints:
        """Where sentences start with capitals, a stop in "e.g. this" or "P < .05" ends none."""
        starts = np.flatnonzero(self.gaps & SENTENCE)
        initials = [form[0] for form in self.forms(starts)]
        if 2 * sum(map(str.isupper, initials)) > sum(map(str.islower, initials)):
            starts = starts[[not (first.islower() or first.isdigit()) for first in initials]]
        return np.union1d(starts, [0, self.title_size % len(self.gaps)])

    def quote(self, start: int, stop: int) -> str:
        """Some tokens exactly as the document has them, with the punctuation that ends them."""
        in_title = start < self.title_size
        text, limit = (self._title, self.title_size) if in_title else (self._body, len(self.gaps))
        span, first = self._segment.span, self._first
        begin, end = span(first + start)[0], span(first + stop - 1)[1]
        following = span(first + stop)[0] if stop < limit else len(text)
        after = _AFTER.match(text, end, max(end, following))
        opened = _BEFORE.search(text, max(begin - 3, 0), begin)
        return text[opened.start() if opened else begin : after.end() if after else end]

    def text(self) -> str:
        return "\n".join(self.quote(*window) for window in self.windows())

    def passages(self, term: int) -> Iterator[Passage]:
        holds = (self.terms == term) & self.kept
        for start, stop in self.sentences:
            if holds[start:stop].any():
                yield Passage(self.id, self.quote(start, stop))

    @cached_property
    def _title(self) -> str:
        return self._segment.stored.title(self._local)

    @cached_property
    def _body(self) -> str:
        return self._segment.stored.text(self._local)


@dataclass(frozen=True, eq=False)
class Material:
    """What one query's document is made from."""

    query: Query
    sources: list[Source]


def gather(collection: Collection, query: Query, docs: Sequence[int], budget: int) -> Material:
    """Keep each document's windows, or its best ones where all would exceed `budget` tokens.

    A document without a query term gives its opening.
    """
    sources = [Source(collection.snapshot, doc) for doc in dict.fromkeys(docs)]
    sources = [source for source in sources if len(source.kept)]
    words = query.words * collection.words().idf(query.words.ids)
    evidence = [source.matches(words) for source in sources]
    for source, weights in zip(sources, evidence, strict=True):
        source.kept = _nearby(weights > 0) > 0
        source.kept[:_WIDTH] |= not weights.any()
    share = _fair_share([int(source.kept.sum()) for source in sources], budget)
    for source, weights in zip(sources, evidence, strict=True):
        if source.kept.sum() > share:
            source.kept = _best_windows(weights, share)
    return Material(query, sources)


def _nearby(values: Bools | Floats) -> Floats:
    """The sum over each token's window."""
    sums = np.cumsum(np.pad(values, (WINDOW + 1, WINDOW)), dtype=np.float64)
    return np.asarray(sums[_WIDTH:] - sums[:-_WIDTH])


def _fair_share(sizes: list[int], budget: int) -> int:
    """The most that any one may keep, when short ones leave their share to the others."""
    for taken, size in enumerate(sorted(sizes)):
        share = budget // (len(sizes) - taken)
        if size > share:
            return max(share, _WIDTH)
        budget -= size
    return max(sizes, default=0)


def _best_windows(weights: Floats, share: int) -> Bools:
    anchors = np.flatnonzero(weights)
    kept = np.zeros(len(weights), np.bool_)
    for anchor in anchors[np.argsort(-_nearby(weights)[anchors], kind="stable")].tolist():
        window = kept[max(anchor - WINDOW, 0) : anchor + WINDOW + 1]
        share -= len(window) - int(np.count_nonzero(window))
        if share < 0:
            break
        window[:] = True
    return kept
