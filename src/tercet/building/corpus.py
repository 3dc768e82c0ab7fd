"""Turns stored tokens and mentions into the rows that the model trains on."""

from dataclasses import dataclass

import numpy as np

from tercet.arrays import Ints, offsets_of, owners
from tercet.embedding.corpus import Corpus, Relations
from tercet.embedding.settings import ModelSettings
from tercet.ranking.streams import Placed, interleave
from tercet.store.field import Field
from tercet.store.segment import Segment
from tercet.store.snapshot import Snapshot

_NAMING_SHARE = 0.2
"""A word names a concept if at least this share of its links lead there."""


@dataclass(frozen=True)
class Rows:
    """The terms that get a row, most frequent first."""

    terms: Ints
    counts: Ints
    of_term: Ints
    """Each term's place in `terms`, or -1. It has one spare entry, so that -1 maps to -1."""

    @classmethod
    def frequent(cls, field: Field, size: int, min_count: int) -> "Rows":
        counts = np.zeros(size + 1, np.int64)
        for layer in field.layers:
            if layer.content is None:
                counts += np.bincount(layer.ids, minlength=size + 1)
            else:
                np.add.at(
                    counts, layer.content, np.bincount(layer.ids, minlength=len(layer.content))
                )
        kept = np.flatnonzero(counts[:-1] >= max(min_count, 1))
        terms = kept[np.argsort(-counts[kept], kind="stable")].astype(np.int32)
        of_term = np.full(size + 1, -1, np.int32)
        of_term[terms] = np.arange(len(terms))
        return cls(terms, counts[terms], of_term)


def training_corpus(snapshot: Snapshot, settings: ModelSettings) -> tuple[Corpus, Rows, Rows]:
    """The corpus, and the rows of its words and of its concepts."""
    graph = snapshot.graph if settings.use_concepts else None
    words = Rows.frequent(snapshot.words, len(snapshot.vocabulary), settings.min_count)
    field = Field([], snapshot.bases, None) if graph is None else snapshot.concepts
    concepts = Rows.frequent(field, 0 if graph is None else len(graph), settings.min_count)
    shards, namings = [], []
    for segment in snapshot.segments:
        word_rows = words.of_term[segment.words.content][segment.words.ids]
        placed = None
        if len(concepts.terms):
            placed = placed_concepts(segment, concepts)
            namings.append(_namings(placed, word_rows))
            placed = placed._replace(rows=placed.rows + len(words.terms))
        shards.append(interleave(word_rows, segment.words.offsets, placed))
        segment.release()
    relations = None
    if snapshot.linker is not None and len(concepts.terms):
        pairs = _credible(namings)
        sizes = np.bincount(pairs >> 32, minlength=len(concepts.terms))
        links = concepts.of_term[snapshot.linker.links()]
        relations = Relations(
            offsets_of(sizes), pairs.astype(np.int32), links[(links >= 0).all(axis=1)]
        )
    counts = np.concatenate([words.counts, concepts.counts])
    return Corpus(shards, counts, len(words.terms), relations), words, concepts


def placed_concepts(segment: Segment, concepts: Rows) -> Placed:
    assert segment.concepts is not None and segment.mentions is not None
    rows = concepts.of_term[segment.concepts.ids]
    starts = segment.words.offsets[owners(segment.concepts.offsets)] + segment.mentions["starts"]
    # A subject heading has no words, and in an empty document no word to stand beside.
    kept = (rows >= 0) & (segment.mentions["starts"] + segment.mentions["lengths"] > 0)
    return Placed(starts[kept], segment.mentions["lengths"][kept], rows[kept])


def _namings(placed: Placed, word_rows: Ints) -> tuple[Ints, Ints]:
    """Each concept with each word that names it alone, as one number, and how often it does."""
    single = (placed.lengths == 1) & (word_rows.take(placed.starts, mode="clip") >= 0)
    pairs = placed.rows[single].astype(np.int64) << 32 | word_rows[placed.starts[single]]
    return np.unique(pairs, return_counts=True)


def _credible(namings: list[tuple[Ints, Ints]]) -> Ints:
    """The namings that recur. A stray wrong link would pull two unrelated words together."""
    pairs, places = np.unique(np.concatenate([pairs for pairs, _ in namings]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([counts for _, counts in namings]))
    words = pairs & 0xFFFFFFFF
    shares = counts / np.bincount(words, counts)[words]
    return pairs.compress((counts >= 2) & (shares >= _NAMING_SHARE))
