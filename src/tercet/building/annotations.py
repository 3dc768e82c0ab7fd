"""Puts the mentions of saved TagMe and Spotlight replies in place of the linker's own."""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from tercet.knowledge.graph import LINKED, ConceptGraph
from tercet.knowledge.linker import Mentions
from tercet.knowledge.readers.replies import Replies, Spot, digest
from tercet.store.segment import Segment

_log = logging.getLogger("tercet")
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Annotator:
    def __init__(self, replies: Replies, graph: ConceptGraph) -> None:
        self._replies, self._graph = replies, graph
        self._replaced = graph.kinds & LINKED != 0
        self._replaced[graph.ids.find(replies.graph.ids.tolist())] = True
        self._used = np.zeros(len(replies), np.bool_)
        self._misfits: list[str] = []

    def apply(self, segment: Segment, found: Mentions) -> Mentions:
        annotated, rows = np.zeros(len(segment), np.bool_), []
        for doc, reply in self._pairs(segment):
            spots = self._replies.spots(reply)
            concepts = self._graph.ids.find([spot.concept for spot in spots]).tolist()
            places = list(_token_spans(segment, doc, spots))
            self._used[reply] = True
            if 2 * places.count(None) > len(places):  # made for another version of the text
                self._misfits.append(segment.ids[doc])
                continue
            annotated[doc] = True
            rows += [(doc, *at, c) for at, c in zip(places, concepts, strict=True) if at]
        stale = np.repeat(annotated, np.diff(found.offsets)) & self._replaced[found.concepts]
        return found.edited(~stale, rows)

    def _pairs(self, segment: Segment) -> Iterator[tuple[int, int]]:
        """Each document with each of its replies, as the title may have its own."""
        named = segment.ids.find(self._replies.documents.tolist())
        yield from ((int(named[reply]), reply) for reply in np.flatnonzero(named >= 0).tolist())
        digests = self._replies.digests.tolist()
        unnamed = {digests[reply]: reply for reply in np.flatnonzero(named < 0).tolist()}
        unnamed.pop("", None)
        for doc in np.setdiff1d(np.arange(len(segment) if unnamed else 0), named).tolist():
            title, text = segment.stored.title(doc), segment.stored.text(doc)
            for key in {digest(text), digest(title + text)} & unnamed.keys():
                yield doc, unnamed[key]

    def report(self, *, every_document_seen: bool) -> None:
        if self._misfits:
            _log.warning(
                "Saved replies that do not fit their document's text: %d, such as that of %r. "
                "Those documents are linked by the replies' anchors instead.",
                len(self._misfits),
                self._misfits[0],
            )
        if every_document_seen and len(unused := np.flatnonzero(~self._used)):
            _log.warning(
                "Saved replies whose id no document has: %d, such as %r. Only their anchors are "
                'used. Give each reply its document\'s "id", or name its file ID.json.',
                len(unused),
                self._replies.documents[unused[0]],
            )


def _token_spans(segment: Segment, doc: int, spots: list[Spot]) -> Iterator[tuple[int, int] | None]:
    """Each spot's first token and length, or None if the document lacks its words."""
    title = segment.stored.title(doc)
    whole, body = _comparable(f"{title} {segment.stored.text(doc)}"), len(title) + 1
    first, last = segment.words.offsets[doc : doc + 2].tolist()
    places = segment.text["starts"][first:last].astype(np.int64)
    places[segment.words.title_sizes[doc] :] += body
    starts = places.tolist()
    # A reply does not say whether the title was sent too, so the closer reading is taken.
    readings = [list(_nearest(whole, origin, spots)) for origin in (body, 0)]
    for found in min(readings, key=lambda reading: sum(at[0] for at in reading if at)):
        if found is None:
            yield None
            continue
        _, start, end = found
        token = bisect_left(starts, start)
        if token:  # a spot may begin inside a token, as in "l'Europe"
            before = segment.forms[segment.words.ids[first + token - 1]]
            token -= starts[token - 1] + len(before) > start
        length = bisect_left(starts, end) - token
        yield (token, length) if length > 0 else None


def _comparable(text: str) -> str:
    """In small letters and with plain spaces, but of the same length."""
    return re.sub(r"\s", " ", text.replace("İ", "i").lower())


def _nearest(text: str, origin: int, spots: list[Spot]) -> Iterator[tuple[int, int, int] | None]:
    """How far each spot's words are from its offset, and their span. Java counts UTF-16 units."""
    wide = [at.start() + n for n, at in enumerate(_TWO_UNITS.finditer(text[origin:]))]
    for spot in spots:
        words = _comparable(spot.text)
        stated = origin + spot.offset - bisect_left(wide, spot.offset)
        around = text.find(words, stated), text.rfind(words, 0, stated + len(words))
        spans = ((abs(at - stated), at, at + len(words)) for at in around if at >= 0)
        yield min(spans, default=None)
