"""A stored document, with its concept mentions and a query's words as spans of characters."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tercet.arrays import Ints
from tercet.formats.records import Document
from tercet.store.segment import Segment
from tercet.store.snapshot import Snapshot
from tercet.text.analyzer import Analyzer

Span = tuple[int, int]


class Mention(NamedTuple):
    start: int
    end: int
    concept: str
    """Its id in its source."""


class Concept(NamedTuple):
    label: str
    definition: str
    mined: bool
    """Found in the collection, not read from a thesaurus."""


@dataclass(frozen=True)
class Marks:
    """Spans are in code points, in order of their starts. They may overlap."""

    mentions: list[Mention]
    highlights: list[Span]


@dataclass(frozen=True)
class MarkedDocument:
    document: Document
    title: Marks
    text: Marks
    concepts: dict[str, Concept]


def marked_document(snapshot: Snapshot, doc: int, words: Ints, limit: int | None) -> MarkedDocument:
    """Nothing is linked again: these are the mentions that the rankers see.

    Only the first `limit` characters of the title, and of the text, are marked.
    """
    segment, local = snapshot.place(doc)
    document, graph = snapshot.document(doc), snapshot.graph
    first, last = segment.words.offsets[local : local + 2].tolist()
    body = first + int(segment.words.title_sizes[local])
    mentions = [(first + a, first + b, concept) for a, b, concept in token_mentions(segment, local)]
    concepts: dict[str, Concept] = {}

    def marks(begin: int, end: int) -> Marks:
        if limit is not None:
            end = bisect_right(range(end), limit, begin, key=lambda token: segment.span(token)[1])
        found = []
        for start, stop, concept in mentions:
            if graph is not None and begin <= start < stop <= end:  # a heading has no span
                id = graph.ids[concept]
                found.append(Mention(segment.span(start)[0], segment.span(stop - 1)[1], id))
                if id not in concepts:
                    about = graph.labels[concept], graph.definitions[concept]
                    concepts[id] = Concept(*about, bool(graph.is_mined(concept)))
        forms = segment.words.ids[begin:end]
        matching = np.isin(segment.text["primary"][forms], words)
        matching |= np.isin(segment.text["secondary"][forms], words)
        return Marks(found, list(map(segment.span, (begin + np.flatnonzero(matching)).tolist())))

    return MarkedDocument(document, marks(first, body), marks(body, last), concepts)


def spans_of_word(analyzer: Analyzer, text: str, word: str) -> list[Span]:
    """Where a short text has a word, in any of its forms."""
    tokens = analyzer.tokenize([text])
    wanted, *terms = analyzer.terms([word, *tokens.forms])
    ids = tokens.ids.tolist()
    assert tokens.starts is not None and tokens.ends is not None
    spans = zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
    return [span for span, form in zip(spans, ids, strict=True) if terms[form] == wanted]


def token_mentions(segment: Segment, local: int) -> list[tuple[int, int, int]]:
    """Each mention's first token, the token after it, and its concept."""
    if segment.concepts is None or segment.mentions is None:
        return []
    places = slice(*segment.concepts.offsets[local : local + 2])
    starts = segment.mentions["starts"][places]
    columns = starts, starts + segment.mentions["lengths"][places], segment.concepts.ids[places]
    return sorted(zip(*(column.tolist() for column in columns), strict=True))
