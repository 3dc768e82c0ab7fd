"""Writes the vectors that search uses, for other programs."""

import json
from pathlib import Path

import numpy as np

from tercet.arrays import Floats, Ints
from tercet.errors import InputError
from tercet.formats.columns import escape
from tercet.formats.files import write_atomically
from tercet.ranking.collection import Collection

KINDS = ("words", "concepts", "documents")


def named_vectors(collection: Collection, kind: str) -> tuple[list[str], Floats]:
    """Unit vectors in one space, without those that only deleted documents gave rise to."""
    snapshot, space = collection.snapshot, collection.space
    if kind == "words":
        terms = space.words[snapshot.words.counts(space.words)[0] > 0]
        return snapshot.spell(terms), space.word_directions(terms)
    if kind == "concepts":
        concepts: Ints = space.concepts[snapshot.concepts.counts(space.concepts)[0] > 0]
        graph = snapshot.graph
        names = [] if graph is None else [graph.ids[concept] for concept in concepts.tolist()]
        return names, space.concept_directions(concepts)
    if kind == "documents":
        docs = np.arange(snapshot.size) if snapshot.live is None else np.flatnonzero(snapshot.live)
        return list(map(snapshot.id_of, docs.tolist())), space.documents(docs)
    raise InputError(f"There are no {kind!r} to export. Choose from: {', '.join(KINDS)}.")


def write_vectors(names: list[str], vectors: Floats, path: Path) -> None:
    """By suffix: `.npz`; `.npy`, with the names beside it; word2vec's `.bin`; else its text."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        with write_atomically(path.with_suffix(".names.json")) as file:
            file.write(json.dumps(names).encode())
    with write_atomically(path) as file:
        if suffix == ".npy":
            np.save(file, vectors)
            return
        if suffix == ".npz":
            np.savez(file, names=np.array(names, str), vectors=vectors)
            return
        file.write(f"{len(names)} {vectors.shape[1]}\n".encode())
        row = (" ".join(["%.7g"] * vectors.shape[1])).encode()
        for name, vector in zip(names, vectors.astype("<f4", copy=False), strict=True):
            numbers = vector.tobytes() if suffix == ".bin" else row % tuple(vector.tolist())
            file.write(escape(name).encode(errors="replace") + b" " + numbers + b"\n")
