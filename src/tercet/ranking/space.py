"""The one space in which words, concepts, documents and queries are compared.

A term's direction is its output vector, less the mean under the noise distribution, normalised.
A text is the weighted sum of its terms' directions, normalised; a document is also centred on the
documents' mean. This closed form repeats exactly, and treats an added document as a trained one.
"""

import numpy as np

from tercet.arrays import Arrays, Floats, Ints, bounded, locate, spans, unit
from tercet.ranking.terms import Terms
from tercet.store.snapshot import Snapshot

CONCEPT_WEIGHT = 0.7
"""In a document's vector. A concept repeats words that are there already."""
_QUERY_CONCEPT_WEIGHT = 0.4
"""A query has too little context to be sure of its concepts."""

_BLOCK_ROWS = 1 << 13
_LABELS = 5
_RELATIVES = 30


class Space:
    """The model's tables have a row for each kept word, then one for each kept concept."""

    def __init__(self, snapshot: Snapshot, model: Arrays) -> None:
        self.snapshot = snapshot
        self.model = model
        self.words: Ints = model["words"]
        """The term of each word row."""
        self.concepts: Ints = model["concepts"]
        """The concept of each row after the words'."""
        self.dimensions: int = model["outputs"].shape[1]

    def word_rows(self, terms: Ints) -> Ints:
        """Each term's row, or -1 if training never saw it."""
        return self._rows("word", terms)

    def concept_rows(self, concepts: Ints) -> Ints:
        return self._rows("concept", concepts)

    def _rows(self, kind: str, ids: Ints) -> Ints:
        places = locate(self.model[f"{kind}_keys"], ids)
        rows = np.full(len(ids), -1)
        rows[places >= 0] = self.model[f"{kind}_rows"][places[places >= 0]]
        return rows

    def directions(self, rows: Ints) -> Floats:
        """Unit vectors, or zero for row -1."""
        directions = np.zeros((len(rows), self.dimensions), np.float32)
        known = rows >= 0
        directions[known] = unit(self.model["outputs"][rows[known]] - self.model["noise_mean"])
        return directions

    def word_directions(self, terms: Ints) -> Floats:
        return self.directions(self.word_rows(terms))

    def concept_directions(self, concepts: Ints) -> Floats:
        """One that training never saw is composed from its labels' words and its relatives."""
        rows = self.concept_rows(concepts)
        directions = self.directions(rows)
        for place in np.flatnonzero(rows < 0).tolist():
            directions[place] = self._composed(int(concepts[place]))
        return directions

    def _composed(self, concept: int) -> Floats:
        graph, analyzer = self.snapshot.graph, self.snapshot.analyzer
        assert graph is not None
        labels = [graph.labels[concept], *graph.synonyms(concept)[:_LABELS]]
        terms = self.snapshot.vocabulary.find(analyzer.terms(analyzer.tokenize(labels).forms))
        relatives = np.concatenate(
            [graph.broader(concept), graph.descendants(concept, _RELATIVES),
             graph.related(concept)[:_RELATIVES]]
        )  # fmt: skip
        sources = self.word_directions(terms), self.directions(self.concept_rows(relatives))
        return unit(np.sum([unit(directions.sum(axis=0)) for directions in sources], axis=0))

    def text_vector(self, words: Terms, concepts: Terms) -> Floats:
        """A unit vector, or zero if no term has a direction."""
        total = words.weights @ self.word_directions(words.ids)
        total += _QUERY_CONCEPT_WEIGHT * concepts.weights @ self.concept_directions(concepts.ids)
        return unit(total).astype(np.float32)

    def centred(self, sums: Floats) -> Floats:
        """Document vectors from unit sums of directions. An empty document stays zero."""
        centred = unit(sums - self.model["document_mean"])
        return np.asarray(centred * sums.any(axis=-1, keepdims=True), np.float32)

    def variants(self, terms: Ints) -> tuple[Ints, Terms]:
        """Other spellings that stemming missed: the place of the term each stands for, and it."""
        rows = self.word_rows(terms)
        offsets = self.model["variants.offsets"]
        starts, stops = offsets[np.maximum(rows, 0)], offsets[rows + 1]
        bounded(stops - starts, len(self.model["variants.terms"]) + 1)
        entries = spans(starts, stops)
        found = Terms(self.model["variants.terms"][entries], self.model["variants.shares"][entries])
        return np.repeat(np.arange(len(terms)), stops - starts), found

    def term_similarities(self, vector: Floats) -> Floats:
        """Every row's cosine with a unit vector."""
        rows = np.arange(len(self.model["outputs"]))
        blocks = np.array_split(rows, len(rows) // _BLOCK_ROWS + 1)
        return np.concatenate([self.directions(block) @ vector for block in blocks])

    def documents(self, docs: Ints) -> Floats:
        return self.snapshot.rows("vectors", docs)

    def similarities(self, vector: Floats) -> Floats:
        """Every document's cosine with a unit vector."""
        return self.snapshot.products("vectors", vector)
