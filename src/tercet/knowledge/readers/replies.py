"""Saved replies of TagMe and DBpedia Spotlight: concepts, their anchors, and who mentions them."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tercet.arrays import Array, Arrays, nest, offsets_of, part
from tercet.errors import InputError
from tercet.formats.files import open_text, plain_name
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import ASSIGNED, GENERAL, HIDDEN, WHISPERED, ConceptGraph
from tercet.knowledge.readers.dbpedia import ONTOLOGY, name_page, page_iri, title_of
from tercet.strings import StringTable

_LEAST_RHO = 0.1
"""TagMe replies with every guess, and leaves pruning to the caller."""
_ID_KEYS = ("id", "_id", "doc_id", "docid", "docno")
_SHAPE = (
    'Give a JSON Lines file with a reply and its document\'s "id" on each line, '
    "or a folder of files named ID.json."
)


class Spot(NamedTuple):
    text: str
    offset: int
    concept: str


class Replies:
    """Replies as arrays, found by a document's id or by the text that was sent."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.graph = ConceptGraph(part("graph", arrays))
        self.documents = StringTable(part("documents", arrays))
        self.digests = StringTable(part("digests", arrays))
        self._texts = StringTable(part("texts", arrays))

    def __len__(self) -> int:
        return len(self.documents)

    def spots(self, reply: int) -> list[Spot]:
        places, concepts = self.arrays["places"], self.arrays["concepts"]
        return [
            Spot(self._texts[row], int(places[row]), self.graph.ids[concepts[row]])
            for row in range(*self.arrays["offsets"][reply : reply + 2])
        ]


def digest(text: str) -> str:
    return sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:20]


def read_replies(sources: Sequence[str | Path], encoding: str = "utf-8") -> Replies:
    builder = GraphBuilder()
    builder.begin_source(GENERAL | ASSIGNED | WHISPERED)
    documents, digests, sizes = [], [], []
    spots: list[Spot] = []
    for path in _files(sources):
        for origin, value in _values(path, encoding):
            for document, reply in _replies(value, path, origin):
                try:
                    found = list(_spots(reply, builder))
                    digests.append(digest(reply["@text"]) if "@text" in reply else "")
                except (KeyError, TypeError, ValueError, AttributeError) as error:
                    cause = f"lacks {error}" if isinstance(error, KeyError) else "is malformed"
                    raise InputError(
                        f"{origin}: an annotation {cause}. Save the service's reply unchanged."
                    ) from error
                documents.append(document)
                sizes.append(len(found))
                spots += found
    graph = builder.build()
    arrays: dict[str, Array] = {
        **nest("graph", graph.arrays),
        **nest("documents", StringTable.build(documents).arrays),
        **nest("digests", StringTable.build(digests).arrays),
        **nest("texts", StringTable.build((spot.text for spot in spots), searchable=False).arrays),
        "offsets": offsets_of(sizes),
        "places": np.array([spot.offset for spot in spots], np.int32),
        "concepts": graph.ids.find([spot.concept for spot in spots]),
    }
    return Replies(arrays)


def _files(sources: Sequence[str | Path]) -> Iterator[Path]:
    for source in sources:
        path = Path(source).expanduser()
        if not path.is_dir():
            yield path
            continue
        files = [file for file in sorted(path.iterdir()) if not file.name.startswith(".")]
        if not (files := [f for f in files if plain_name(f).endswith((".json", ".jsonl"))]):
            raise InputError(f"{source} holds no saved replies. {_SHAPE}")
        yield from files


def _values(path: Path, encoding: str) -> Iterator[tuple[str, Any]]:
    """One JSON value or many, each with its place, however they are spread over lines."""
    with open_text(path, encoding) as file:
        text = file.read().rstrip()
    if not text:
        raise InputError(f"{path} is empty. {_SHAPE}")
    decoder, at, line = json.JSONDecoder(strict=False), 0, 1
    while at < len(text):
        if text[at].isspace():
            line += text[at] == "\n"
            at += 1
            continue
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path}, line {getattr(error, 'lineno', line)}: this is not valid JSON "
                f"({getattr(error, 'msg', error)}). {_SHAPE}"
            ) from error
        yield f"{path}, line {line}", value
        line += text.count("\n", at, end)
        at = end


def _is_reply(value: Any) -> bool:
    return isinstance(value, dict) and any(
        k in value for k in ("annotations", "Resources", "@text")
    )


def _replies(value: Any, path: Path, origin: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """A reply has its document's id in it, beside it, as its key, or as the file's name."""
    for item in value if isinstance(value, list) else [value]:
        record = item if isinstance(item, dict) else {}
        given = next((str(record[key]) for key in _ID_KEYS if key in record), None)
        inner = {key: reply for key, reply in record.items() if _is_reply(reply)}
        if inner:
            yield from ((key if given is None else given, reply) for key, reply in inner.items())
        elif _is_reply(record):
            stem = path.name[: len(plain_name(path))].rpartition(".")[0]
            yield stem if given is None else given, record
        else:
            raise InputError(f"{origin}: this is not a reply of TagMe or Spotlight. {_SHAPE}")


def _spots(reply: dict[str, Any], builder: GraphBuilder) -> Iterator[Spot]:
    def page(iri: str) -> int:
        concept = builder.concept(iri)
        name_page(builder, concept, iri, title_of(iri).strip() or iri)
        return concept

    def add(text: str, offset: Any, iri: str, classes: list[str]) -> Spot:
        if not 0 <= int(offset) < 2**31:
            raise ValueError(offset)
        concept = page(iri)
        builder.name(concept, text, HIDDEN)
        for broader in classes:
            builder.link(concept, "broader", page(broader))
        return Spot(text, int(offset), iri)

    language = str(reply.get("lang") or "en")
    for note in reply.get("annotations") or ():
        # An annotation of a page that has since been deleted has no title.
        if note["spot"] and note.get("title") and float(note.get("rho", 1)) >= _LEAST_RHO:
            iri, categories = page_iri(note["title"], language), note.get("dbpedia_categories")
            classes = [page_iri(f"Category:{name}", language) for name in categories or ()]
            yield add(note["spot"], note["start"], iri, classes)
            builder.define(builder.concept(iri), note.get("abstract") or "")
    for note in reply.get("Resources") or ():
        kinds = [kind.partition(":") for kind in note.get("@types", "").split(",")]
        classes = [ONTOLOGY + name for space, _, name in kinds if space == "DBpedia" and name]
        yield add(str(note["@surfaceForm"]), note["@offset"], note["@URI"], classes)
