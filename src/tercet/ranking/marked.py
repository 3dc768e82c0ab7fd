"""A stored document, with its concept mentions and a query's words as spans of characters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tercet.arrays import Ints
from tercet.formats.records import Document
from tercet.store.segment import Segment
from tercet.store.snapshot import Snapshot
from tercet.text.analyzer import Analyzer
from tercet.text.scanner import locate_forms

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
    forms = segment.words.ids[slice(*segment.words.offsets[local : local + 2])]
    body = int(segment.words.title_sizes[local])
    matching = np.isin(segment.text["primary"][forms], words)
    matching |= np.isin(segment.text["secondary"][forms], words)
    mentions = token_mentions(segment, local)
    concepts: dict[str, Concept] = {}

    def marks(text: str, first: int, last: int) -> Marks:
        spans = _spans(segment, text, forms[first:last], limit)
        last, found = first + len(spans), []
        for start, stop, concept in mentions:
            if graph is not None and first <= start < stop <= last:
                id = graph.ids[concept]
                found.append(Mention(spans[start - first][0], spans[stop - 1 - first][1], id))
                if id not in concepts:
                    about = graph.labels[concept], graph.definitions[concept]
                    concepts[id] = Concept(*about, bool(graph.is_mined(concept)))
        return Marks(found, [spans[token] for token in np.flatnonzero(matching[first:last])])

    title, text = marks(document.title, 0, body), marks(document.text, body, len(forms))
    return MarkedDocument(document, title, text, concepts)


def spans_of_word(analyzer: Analyzer, text: str, word: str) -> list[Span]:
    """Where a short text has a word, in any of its forms."""
    tokens = analyzer.tokenize([text])
    wanted, *terms = analyzer.terms([word, *tokens.forms])
    ids = tokens.ids.tolist()
    spans = locate_forms(text, (tokens.forms[form] for form in ids))
    return [span for span, form in zip(spans, ids, strict=True) if terms[form] == wanted]


def token_mentions(segment: Segment, local: int) -> list[tuple[int, int, int]]:
    """Each mention's first token, the token after it, and its concept."""
    if segment.concepts is None or segment.mentions is None:
        return []
    places = slice(*segment.concepts.offsets[local : local + 2])
    starts = segment.mentions["starts"][places]
    columns = starts, starts + segment.mentions["lengths"][places], segment.concepts.ids[places]
    return sorted(zip(*(column.tolist() for column in columns), strict=True))


def _spans(segment: Segment, text: str, forms: Ints, limit: int | None) -> list[Span]:
    # Each token starts at a character of its own, so `limit` characters hold no more tokens.
    ids = forms[:limit].tolist()
    written = {form: segment.forms[form] for form in set(ids)}
    spans = locate_forms(text, map(written.__getitem__, ids))
    return spans if limit is None else [span for span in spans if span[1] <= limit]
