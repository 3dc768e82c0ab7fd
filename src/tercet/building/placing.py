"""Places added documents in a trained model's space, which does not move."""

from functools import partial

import numpy as np

from tercet import progress
from tercet.arrays import Array, Floats, Ints
from tercet.building.corpus import Rows, placed_concepts
from tercet.building.merging import write_rows
from tercet.building.neighbours import (
    EXACT_DOCUMENTS,
    NEIGHBOURS,
    Nearest,
    likenesses,
    neighbour_arrays,
)
from tercet.building.sums import direction_sums
from tercet.building.workers import chunks, in_order
from tercet.embedding.corpus import Shard
from tercet.embedding.inference import infer
from tercet.embedding.settings import ModelSettings
from tercet.ranking.collection import Collection
from tercet.ranking.space import Space
from tercet.ranking.streams import interleave
from tercet.store.manifest import Manifest
from tercet.store.segment import Segment
from tercet.store.snapshot import Snapshot
from tercet.store.transaction import Transaction

_COMPARED_AT_ONCE = 4096
_INFERRED_AT_ONCE = 5_000
"""Positions: few enough that Ctrl-C is heard."""


def place_segments(transaction: Transaction, manifest: Manifest, threads: int) -> None:
    """Give vectors and neighbours to the last segments, which have none."""
    snapshot = Snapshot(transaction.folder, manifest)
    collection = Collection(snapshot)
    pending = [segment for segment in snapshot.segments if segment.vectors is None]
    docs = np.arange(snapshot.size - sum(map(len, pending)), snapshot.size)
    first = len(snapshot.segments) - len(pending)
    vectors = collection.space.centred(direction_sums(collection, collection.space, first, threads))
    trained = np.concatenate([_inferred(collection.space, s, threads) for s in pending])
    arrays = {"vectors": vectors, "trained": trained, **_neighbours(snapshot, docs, vectors)}
    write_rows(transaction, manifest, "vectors", arrays)


def _neighbours(snapshot: Snapshot, docs: Ints, vectors: Floats) -> dict[str, Array]:
    """Among the live documents, these included."""

    def stored(some: Ints) -> Floats:
        return likenesses(snapshot, some, snapshot.rows("vectors", some))

    live = snapshot.live_documents()
    older, vectors = live[: -len(docs)], likenesses(snapshot, docs, vectors)
    if len(docs) > EXACT_DOCUMENTS:
        arrays = neighbour_arrays(np.concatenate([stored(older), vectors]))
        arrays["neighbours"] = live.astype(np.int32)[arrays["neighbours"]]
        return {name: array[len(older) :] for name, array in arrays.items()}
    nearest, rows = Nearest(vectors, NEIGHBOURS + 1), np.arange(len(docs))
    with progress.task("Finding neighbours", len(older)) as advance:
        for start in range(0, len(older), _COMPARED_AT_ONCE):
            some = older[start : start + _COMPARED_AT_ONCE]
            nearest.compare(rows, stored(some), some)
            advance(len(some))
        nearest.compare(rows, vectors, docs)
    return nearest.arrays(docs)


def _stream(space: Space, segment: Segment) -> Shard:
    assert segment.words.content is not None
    word_rows, placed = space.word_rows(segment.words.content)[segment.words.ids], None
    if len(space.concepts) and space.snapshot.graph is not None:
        rows = space.concept_rows(np.arange(len(space.snapshot.graph)))
        counts = space.model["counts"][len(space.words) :]
        placed = placed_concepts(segment, Rows(space.concepts, counts, rows))
    return interleave(word_rows, segment.words.offsets, placed)


def _inferred(space: Space, segment: Segment, threads: int) -> Floats:
    shard, parts = _stream(space, segment), []
    jobs = chunks(np.diff(shard.offsets) + 1, _INFERRED_AT_ONCE)
    with progress.task("Fitting documents", len(segment)) as advance:
        for part in in_order(partial(_infer_some, space, shard), jobs, threads):
            parts.append(part)
            advance(len(part))
    return np.concatenate(parts)


def _infer_some(space: Space, shard: Shard, docs: Ints) -> Floats:
    model, training = space.model, space.snapshot.manifest.training
    assert training is not None
    some, settings = shard.part(docs[0], docs[-1] + 1), ModelSettings(**training["settings"])
    return infer(
        some, model["inputs"], model["outputs"], model["counts"], len(space.words), settings
    )
