"""Adding, replacing and deleting documents, each in one transaction."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tercet.arrays import Ints
from tercet.building.encoding import encode_segments
from tercet.building.merging import append_linked, merge_tail
from tercet.building.options import BuildOptions
from tercet.building.reading import reported_documents
from tercet.building.segments import Distinct
from tercet.errors import InputError
from tercet.formats.documents import Sources
from tercet.formats.records import Document
from tercet.ranking.encoder import load_encoder
from tercet.store.field import by_segment
from tercet.store.manifest import Manifest
from tercet.store.snapshot import Snapshot
from tercet.store.transaction import Transaction, changing

_log = logging.getLogger("tercet")
_LOOKED_UP_AT_ONCE = 256


class _Changed:
    """Passes the documents that the index lacks or holds otherwise, and notes what they replace."""

    def __init__(self, snapshot: Snapshot, documents: Iterable[Document], *, moved: bool) -> None:
        self._snapshot, self._documents, self._moved = snapshot, iter(documents), moved
        self.counts = {"added": 0, "replaced": 0, "unchanged": 0}
        self.replaced: list[int] = []

    def __iter__(self) -> Iterator[Document]:
        while batch := list(islice(self._documents, _LOOKED_UP_AT_ONCE)):
            docs = self._snapshot.find([document.id for document in batch]).tolist()
            for document, doc in zip(batch, docs, strict=True):
                if doc >= 0 and not self._replaces(document, self._snapshot.document(doc)):
                    self.counts["unchanged"] += 1
                    continue
                self.counts["added" if doc < 0 else "replaced"] += 1
                self.replaced += [doc] * (doc >= 0)
                yield document

    def _replaces(self, new: Document, old: Document) -> bool:
        differs = _content(new) != _content(old)
        if not (new.home and old.home) or new.home == old.home:
            return differs
        if differs and not self._moved:
            raise InputError(
                f"The index has a different {new.id}, from a folder named "
                f"{new.id.partition('/')[0]} in another place. Nothing was changed. "
                "If this is the same folder, moved or copied, give --moved. "
                "If it is another, rename it or add the folder above it."
            )
        return self._moved


def _content(document: Document) -> tuple[str, str, str]:
    return document.title, document.text, json.dumps(document.metadata, sort_keys=True, default=str)


def add(
    folder: Path, sources: Sources, reading: Mapping[str, Any], threads: int | None, *, moved: bool
) -> dict[str, int]:
    threads = (BuildOptions() if threads is None else BuildOptions(threads=threads)).threads
    with changing(folder) as (transaction, manifest):
        before = Snapshot.open(folder)
        with before.reading():
            known = {
                "known_ids": before,
                "known_folders": before.folders(),
                "known_fields": manifest.named_fields,
            }
            distinct = Distinct(reported_documents(sources, {**known, **reading}))
            changed = _Changed(before, distinct, moved=moved)
            append_linked(transaction, manifest, changed, threads)
            if distinct.repeats:
                _log.info("Repeated records, kept once: %d.", distinct.repeats)
            if len(manifest.segments) == len(before.segments):
                return changed.counts
            _mark_deleted(transaction, manifest, before, np.array(changed.replaced, np.int64))
            if manifest.encoder is not None:
                encode_segments(transaction, manifest, load_encoder(manifest.encoder))
            if manifest.model is not None:
                from tercet.building.placing import place_segments

                place_segments(transaction, manifest, threads)
            merge_tail(transaction, manifest, threads)
        transaction.commit(manifest)
    return changed.counts


def delete(folder: Path, given: str | Iterable[str]) -> int:
    ids = list(map(str, [given] if isinstance(given, str | int) else given))
    with changing(folder) as (transaction, manifest):
        before = Snapshot.open(folder)
        with before.reading():
            docs = before.find(ids)
            if unknown := [id for id, doc in zip(ids, docs.tolist(), strict=True) if doc < 0]:
                more = f", nor {len(unknown) - 1:,} more of these" if len(unknown) > 1 else ""
                raise InputError(
                    f"{folder} has no document with the id {unknown[0]!r}{more}. "
                    "Nothing was deleted."
                )
            _mark_deleted(transaction, manifest, before, docs)
        if ids:
            transaction.commit(manifest)
    return len(set(ids))


def _mark_deleted(
    transaction: Transaction, manifest: Manifest, before: Snapshot, docs: Ints
) -> None:
    for number, _, local in by_segment(before.bases, docs) if len(docs) else ():
        segment = before.segments[number]
        if segment.files.deleted:
            before.check([segment.files.deleted])  # or its damage would get a fresh checksum
        name = transaction.write("deleted", segment.deletion_arrays(local))
        manifest.segments[number] = replace(segment.files, deleted=name)
