"""Keeps segments few: small ones at the end are written again as one.

Each surviving segment is at least twice as large as the next, so their number grows with the
logarithm of what was added, and so does the number of times that a document is written.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

import numpy as np

from tercet.arrays import Arrays, Ints, offsets_of
from tercet.building.columns import write_columns
from tercet.building.concepts import link_segments
from tercet.building.segments import SEGMENT_TOKENS, append_segments
from tercet.formats.records import Document
from tercet.store.manifest import Manifest
from tercet.store.snapshot import Snapshot
from tercet.store.transaction import Transaction
from tercet.strings import StringTable

_SMALL_TOKENS = 10_000
_SMALL_TERMS = 5_000
"""Up to these sizes, writing a part again costs less than keeping it apart."""


def append_linked(
    transaction: Transaction, manifest: Manifest, documents: Iterable[Document], threads: int
) -> None:
    """New segments with everything but their vectors."""
    first, known = len(manifest.segments), Snapshot(transaction.folder, manifest).vocabulary
    append_segments(transaction, manifest, documents, known, threads)
    if len(manifest.segments) > first:
        write_columns(transaction, manifest, first)
        link_segments(transaction, manifest, threads)


def write_rows(transaction: Transaction, manifest: Manifest, kind: str, rows: Arrays) -> None:
    """Share out rows among the segments that have no "vectors" pack, or no "encoded" one."""
    segments = Snapshot(transaction.folder, manifest).segments
    pending = [n for n, segment in enumerate(segments) if getattr(segment.files, kind) is None]
    bounds = offsets_of([len(segments[number]) for number in pending]).tolist()
    for number, start, stop in zip(pending, bounds, bounds[1:], strict=False):
        name = transaction.write(kind, {name: array[start:stop] for name, array in rows.items()})
        manifest.segments[number] = replace(manifest.segments[number], **{kind: name})


def _start_of_tail(sizes: Sequence[int], small: int, most: int) -> int:
    first = len(sizes) - 1
    while first > 0 and sizes[first - 1] <= 2 * max(sum(sizes[first:]), small):
        if sum(sizes[first - 1 :]) > most:
            break
        first -= 1
    return first


def merge_tail(transaction: Transaction, manifest: Manifest, threads: int) -> None:
    snapshot = Snapshot(transaction.folder, manifest)
    # Segments written together name each other's documents as neighbours, so these stay put:
    # those of the last training, and the one after a full one.
    fixed = int(snapshot.bases.searchsorted(manifest.built_documents))
    for number, segment in enumerate(snapshot.segments[fixed:], fixed):
        if len(segment.words.ids) >= SEGMENT_TOKENS:
            fixed = number + 2
    sizes = [len(segment.words.ids) + len(segment) for segment in snapshot.segments[fixed:]]
    first = fixed + _start_of_tail(sizes, _SMALL_TOKENS, SEGMENT_TOKENS)
    if fixed <= first < len(manifest.segments) - 1:
        _merge_segments(transaction, manifest, snapshot, first, threads)

    tables = snapshot.vocabulary.tables
    first = 1 + _start_of_tail(list(map(len, tables[1:])), _SMALL_TERMS, len(snapshot.vocabulary))
    if 0 < first < len(tables) - 1:
        snapshot.check(manifest.terms[first:])
        merged = StringTable.build(term for table in tables[first:] for term in table.tolist())
        manifest.terms[first:] = [transaction.write("terms", merged.arrays)]


def _merge_segments(
    transaction: Transaction, manifest: Manifest, snapshot: Snapshot, first: int, threads: int
) -> None:
    tail, base = manifest.segments[first:], int(snapshot.bases[first])
    snapshot.check([name for files in tail for name in asdict(files).values() if name])
    docs = snapshot.live_documents(base)
    del manifest.segments[first:]
    append_linked(transaction, manifest, map(snapshot.document, docs.tolist()), threads)
    if manifest.encoder is not None:
        write_rows(transaction, manifest, "encoded", {"encoded": snapshot.rows("encoded", docs)})
    if (pack := snapshot.segments[first].vectors) is not None:
        rows = {name: snapshot.rows(name, docs) for name in pack}
        rows |= _renumbered(rows["neighbours"], rows["closeness"], docs, base)
        write_rows(transaction, manifest, "vectors", rows)


def _renumbered(neighbours: Ints, closeness: Ints, kept: Ints, base: int) -> Arrays:
    """From `base` on, only the kept documents remain. A lost neighbour counts for nothing."""
    places = kept.searchsorted(neighbours).clip(max=len(kept) - 1)
    moved = neighbours >= base
    return {
        "neighbours": np.where(moved, base + places, neighbours).astype(neighbours.dtype),
        "closeness": closeness * (~moved | (kept[places] == neighbours)),
    }
