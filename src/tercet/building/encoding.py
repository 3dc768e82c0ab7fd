"""Gives documents the vectors of a pretrained sentence encoder."""

from dataclasses import replace

import numpy as np

from tercet import progress
from tercet.building.workers import chunks
from tercet.ranking.encoder import Encoder
from tercet.store.manifest import Manifest
from tercet.store.snapshot import Snapshot
from tercet.store.stored import StoredFields
from tercet.store.transaction import Transaction

_BATCH = 256


def _text(stored: StoredFields, doc: int) -> str:
    return f"{stored.title(doc)} {stored.text(doc)}".strip()


def encode_segments(transaction: Transaction, manifest: Manifest, encoder: Encoder) -> None:
    """Encode the segments that are not encoded yet."""
    segments = Snapshot(transaction.folder, manifest).segments
    pending = {number: s for number, s in enumerate(segments) if s.files.encoded is None}
    with progress.task("Encoding", sum(map(len, pending.values()))) as advance:
        for number, segment in pending.items():
            parts = []
            # Documents of like length waste the least on padding.
            order = np.argsort(np.diff(segment.words.offsets), kind="stable")
            for places in chunks(np.ones(len(order), np.int64), _BATCH):
                texts = [_text(segment.stored, doc) for doc in order[places].tolist()]
                parts.append(encoder.encode_documents(texts))
                advance(len(texts))
            name = transaction.write("encoded", {"encoded": np.concatenate(parts)[order.argsort()]})
            manifest.segments[number] = replace(segment.files, encoded=name)
