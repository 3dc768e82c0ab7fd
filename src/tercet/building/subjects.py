"""Subject headings that a metadata field assigns. They are mentions with no words."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from tercet.arrays import owners
from tercet.errors import InputError
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import ASSIGNED, PREFERRED, ConceptGraph
from tercet.knowledge.linker import Linker, Mentions
from tercet.store.segment import Segment
from tercet.store.snapshot import Snapshot
from tercet.text.tokens import TAIL

ID_PREFIX = "subject:"

_log = logging.getLogger("tercet")
_SEPARATOR = re.compile(r"[;|\n]")
_SUBDIVISION = re.compile(r"/|--|—")


def _headings(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _headings(item)
    elif isinstance(value, dict):
        keys = ("label", "name", "term", "heading", "id")
        yield from _headings(next((value[key] for key in keys if key in value), None))
    elif value is not None:
        # MEDLINE stars a document's main subjects.
        parts = _SEPARATOR.split(str(value).replace("*", ""))
        yield from filter(None, (" ".join(part.split()) for part in parts))


def _assigned(segment: Segment, field: str) -> Iterator[tuple[int, str]]:
    for doc, metadata in segment.stored.all_metadata():
        for name, value in metadata.items():
            if name.casefold() == field.casefold():
                yield from ((doc, heading) for heading in _headings(value))


def _identifier(heading: str) -> str:
    return ID_PREFIX + heading.casefold()


def _named(texts: list[str], linker: Linker) -> list[int]:
    """The source's concept that each whole text is a name of, or -1."""
    tokens = linker.analyzer.tokenize(texts)
    found = linker.link(tokens, nested=False)
    sizes = np.bincount(owners(tokens.offsets), tokens.gaps & TAIL == 0, len(texts))
    rows = owners(found.offsets)
    whole = (found.starts == 0) & (found.lengths >= sizes[rows])
    whole &= ~linker.graph.mined[found.concepts]
    concepts = np.full(len(texts), -1)
    concepts[rows[whole]] = found.concepts[whole]
    return list(concepts.tolist())


def _resolve(headings: Iterable[str], linker: Linker) -> dict[str, int]:
    """The headings that are a concept's id or name, if need be without their subdivisions."""

    def by_id(texts: list[str]) -> list[int]:
        return list(linker.graph.ids.find(texts).tolist())

    def main(heading: str) -> str:
        return _SUBDIVISION.split(heading)[0].strip()

    attempts: list[Callable[[list[str]], list[int]]] = [
        by_id,
        lambda left: by_id(list(map(_identifier, left))),
        lambda left: _named(left, linker),
        lambda left: _named([heading.lower() for heading in left], linker),
        lambda left: by_id(list(map(main, left))),
        lambda left: _named(list(map(main, left)), linker),
    ]
    found: dict[str, int] = {}
    left = list(dict.fromkeys(headings))
    for attempt in attempts:
        if left:
            found |= {h: c for h, c in zip(left, attempt(left), strict=True) if c >= 0}
            left = [heading for heading in left if heading not in found]
    return found


def require_subjects(snapshot: Snapshot, field: str) -> None:
    if not any(next(_assigned(segment, field), None) for segment in snapshot.segments):
        names = ", ".join(snapshot.field_names) or "none"
        raise InputError(f"No document has subjects in a field {field!r}. The fields are: {names}.")


def subject_graph(snapshot: Snapshot, field: str, known: ConceptGraph) -> ConceptGraph:
    """A concept for each heading that the known ones do not cover."""
    segments = snapshot.segments
    headings = dict.fromkeys(heading for s in segments for _, heading in _assigned(s, field))
    covered = _resolve(headings, Linker.build(known, snapshot.analyzer)) if len(known) else {}
    builder = GraphBuilder()
    builder.begin_source(ASSIGNED)
    for heading in headings:
        if heading not in covered:
            builder.name(builder.concept(_identifier(heading)), heading, PREFERRED)
    return builder.build()


def with_subjects(segment: Segment, found: Mentions, field: str, linker: Linker) -> Mentions:
    """Headings stand after a document's last word."""
    assigned = list(_assigned(segment, field))
    concepts = _resolve((heading for _, heading in assigned), linker)
    if unknown := sorted({heading for _, heading in assigned} - concepts.keys()):
        _log.warning(
            "New subject headings, which take effect after `tercet train`: %d, such as %r.",
            len(unknown),
            unknown[0],
        )
    ends = np.diff(segment.words.offsets).tolist()
    rows = [(doc, ends[doc], 0, concepts[name]) for doc, name in assigned if name in concepts]
    return found.edited(np.ones(len(found.concepts), np.bool_), rows)
