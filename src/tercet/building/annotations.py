"""Puts the mentions of saved TagMe and Spotlight replies in place of the linker's own."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np

from tercet.knowledge.graph import LINKED, ConceptGraph
from tercet.knowledge.linker import Mentions
from tercet.knowledge.readers.replies import Replies, Spot, digest
from tercet.store.segment import Segment

_log = logging.getLogger("tercet")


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
    """Each spot's first token and length, or None if the document lacks its words.

    A reply does not say whether the title was sent too, and counts UTF-16 units as Java does.
    """
    title, text = segment.stored.title(doc), segment.stored.text(doc)
    whole, body = f"{title} {text}", len(title) + 1
    first, last = segment.words.offsets[doc : doc + 2].tolist()
    starts = segment.text["starts"][first:last].astype(np.int64)
    starts[segment.words.title_sizes[doc] :] += body
    token_starts = starts.tolist()
    astral = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", whole)]

    def distance(found: re.Match[str], offset: int, origin: int) -> int:
        units = found.start() - origin + bisect_left(astral, found.start())
        return abs(units - bisect_left(astral, origin) - offset)

    occurrences = {
        words: list(re.finditer(r"\s+".join(map(re.escape, words.split())), whole, re.IGNORECASE))
        for words in {spot.text for spot in spots}
        if words.strip()
    }
    readings = [
        [
            min(
                ((distance(m, spot.offset, origin), *m.span()) for m in occurrences[spot.text]),
                default=None,
            )
            if spot.text in occurrences
            else None
            for spot in spots
        ]
        for origin in (body, 0)
    ]
    for nearest in min(readings, key=lambda reading: sum(at[0] for at in reading if at)):
        if nearest is None:
            yield None
            continue
        _, start, end = nearest
        token = max(bisect_right(token_starts, start) - 1, 0)
        if token_starts and token + 1 < last - first:  # the spot may begin with punctuation
            ended = starts[token] + len(segment.forms[segment.words.ids[first + token]]) <= start
            token += bool(ended)
        length = bisect_left(token_starts, end) - token
        yield (token, length) if length > 0 else None
