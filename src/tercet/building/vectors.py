"""Trains the model, and gives each document its vector and its neighbours."""

from dataclasses import asdict

import numpy as np

from tercet.arrays import Array, Floats, Ints, nest
from tercet.building.checkpoints import SavedCheckpoints
from tercet.building.corpus import Rows, training_corpus
from tercet.building.merging import write_rows
from tercet.building.neighbours import likenesses, neighbour_arrays
from tercet.building.options import BuildOptions
from tercet.building.sums import direction_sums
from tercet.building.variants import variant_arrays
from tercet.embedding.trainer import train
from tercet.ranking.collection import Collection
from tercet.ranking.space import Space
from tercet.store.manifest import Manifest
from tercet.store.snapshot import Snapshot
from tercet.store.transaction import Transaction


def _row_arrays(kind: str, rows: Rows, first_row: int) -> dict[str, Array]:
    order = np.argsort(rows.terms).astype(np.int32)
    return {
        f"{kind}s": rows.terms,
        f"{kind}_keys": rows.terms[order],
        f"{kind}_rows": order + first_row,
    }


def _noise_mean(outputs: Floats, counts: Ints) -> Floats:
    noise = counts**0.75
    return (noise / max(noise.sum(), 1)).astype(np.float32) @ outputs


def train_model(transaction: Transaction, manifest: Manifest, options: BuildOptions) -> None:
    snapshot = Snapshot(transaction.folder, manifest)
    settings = options.model_settings(documents=snapshot.size, tokens=snapshot.words.total_length)
    corpus, words, concepts = training_corpus(snapshot, settings)
    checkpoints = SavedCheckpoints(transaction, corpus, settings)
    trained = train(corpus, settings, threads=options.threads, checkpoints=checkpoints)
    model = {
        "inputs": trained.inputs,
        "outputs": trained.outputs,
        "counts": corpus.counts,
        "noise_mean": _noise_mean(trained.outputs, corpus.counts),
        **_row_arrays("word", words, 0),
        **_row_arrays("concept", concepts, len(words.terms)),
    }
    del corpus, checkpoints
    collection, space = Collection(snapshot), Space(snapshot, model)
    docs = np.arange(snapshot.size)
    sums = direction_sums(collection, space, 0, options.threads)
    # Shrunk a little, or the only document of a collection would be centred to nothing.
    mean = sums.sum(axis=0, dtype=np.float64) / (len(sums) + 2)
    model["document_mean"] = mean.astype(np.float32)
    model |= nest("variants", variant_arrays(space, collection.words()))
    manifest.model = transaction.write("model", model)
    manifest.training = {
        "settings": asdict(settings),
        "losses": [float(loss) for loss in trained.losses],
        "documents": snapshot.size,
    }
    vectors = space.centred(sums)
    neighbours = neighbour_arrays(likenesses(snapshot, docs, vectors))
    arrays = {"vectors": vectors, "trained": trained.documents, **neighbours}
    write_rows(transaction, manifest, "vectors", arrays)
