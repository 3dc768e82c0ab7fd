"""Streams documents into segments: their stored text, tokens and word postings."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

import numpy as np
import orjson

from tercet.building.workers import spread
from tercet.errors import InputError
from tercet.formats.records import Document
from tercet.store.manifest import Manifest, SegmentFiles
from tercet.store.segment import text_arrays
from tercet.store.stored import Row, StoredWriter
from tercet.store.transaction import Transaction
from tercet.store.vocabulary import Vocabulary, VocabularyWriter
from tercet.text.analyzer import Analyzer
from tercet.text.numbering import Packed, concatenate

BATCH_CHARACTERS = 4_000_000
SEGMENT_TOKENS = 32_000_000
"""A build holds one segment's arrays at a time, and never its text."""


@dataclass(frozen=True)
class _Batch:
    ids: list[str]
    homes: list[int]
    rows: list[Row]
    tokens: Packed
    """Two texts for each document: its title, then its body."""


class Distinct:
    """Passes each document once. Exports overlap, so an exact repeat is only counted."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._documents = documents
        self.repeats = 0

    def __iter__(self) -> Iterator[Document]:
        seen: dict[str, tuple[int, str]] = {}
        for number, document in enumerate(self._documents, 1):
            content = hash((document.title, document.text, _metadata(document)))
            entry = content, document.origin or f"document {number}"
            first = seen.setdefault(document.id, entry)
            if first is entry:
                yield document
            elif first[0] == content:
                self.repeats += 1
            else:
                raise InputError(
                    f"Two different documents have the id {document.id!r}: "
                    f"{first[1]} and {entry[1]}. Give each its own id."
                )


def _metadata(document: Document) -> bytes | None:
    if not document.metadata:
        return None
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_SORT_KEYS
    try:
        return orjson.dumps(document.metadata, option=options)
    except TypeError as error:
        raise InputError(f"The metadata of {document.id!r} cannot be stored: {error}.") from None


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.title) + len(document.text) + 16
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _tokenize(analyzer: Analyzer, texts: list[str]) -> Packed:
    return Packed.of(analyzer.tokenize(texts))


def _analysed(analyzer: Analyzer, documents: Iterable[Document], threads: int) -> Iterator[_Batch]:
    """The documents wait here while their texts are with a worker."""
    waiting: deque[list[Document]] = deque()

    def jobs() -> Iterator[list[str]]:
        for batch in _batches(documents):
            waiting.append(batch)
            yield [text for doc in batch for text in (doc.title, doc.text)]

    for tokens in spread(_tokenize, analyzer, jobs(), threads):
        batch = waiting.popleft()
        # Only a lone surrogate, which is no character, is replaced.
        rows = [
            (doc.title.encode(errors="replace"), doc.text.encode(errors="replace"), _metadata(doc))
            for doc in batch
        ]
        yield _Batch([doc.id for doc in batch], [doc.home for doc in batch], rows, tokens)


def _write_segment(
    transaction: Transaction, batches: Iterator[_Batch], analyzer: Analyzer, terms: VocabularyWriter
) -> SegmentFiles:
    """Take batches until the segment is full."""
    ids: list[str] = []
    homes: list[int] = []

    def stored_tokens(stored: StoredWriter) -> Iterator[Packed]:
        size = 0
        for batch in batches:
            stored.append(batch.rows)
            ids.extend(batch.ids)
            homes.extend(batch.homes)
            yield batch.tokens
            size += len(batch.tokens.ids)
            if size >= SEGMENT_TOKENS:
                return

    with closing(StoredWriter(transaction.new_file("stored", "sqlite"))) as stored:
        tokens = concatenate(stored_tokens(stored))
    lexicon = analyzer.lexicon(tokens.forms)
    arrays = text_arrays(ids, tokens, lexicon, terms.number(lexicon.terms))
    if any(homes):
        arrays["homes"] = np.array(homes, np.uint32)
    return SegmentFiles(transaction.write("text", arrays), stored.name)


def append_segments(
    transaction: Transaction,
    manifest: Manifest,
    documents: Iterable[Document],
    known: Vocabulary,
    threads: int,
) -> None:
    """Add the documents' segments, and their new terms, to the manifest."""
    analyzer = Analyzer(manifest.language, manifest.stop_words)
    terms = VocabularyWriter(known)
    batches = _analysed(analyzer, documents, threads)
    for first in batches:
        files = _write_segment(transaction, chain([first], batches), analyzer, terms)
        manifest.segments.append(files)
    additions = terms.additions()
    if len(additions) or not manifest.terms:
        manifest.terms.append(transaction.write("terms", additions.arrays))
