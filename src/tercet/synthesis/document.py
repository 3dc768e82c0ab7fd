"""The synthetic document, with the way back from each of its terms to real text."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tercet.ranking.collection import Collection
from tercet.ranking.hits import Hits
from tercet.ranking.query import Query
from tercet.ranking.ranker import top
from tercet.ranking.terms import Terms
from tercet.synthesis.brief import Quotation, choose_brief
from tercet.synthesis.cloud import Cloud
from tercet.synthesis.frequent import frequent_terms
from tercet.synthesis.generators import Generator, Sample
from tercet.synthesis.passages import Material, Passage, Source, gather

_BRIEF = 5
_OUTSIDE = 3
"""Documents cited for a word that the network spelt, but that no source has."""

Request = tuple[Query, list[int]]
"""A query, and the numbers of the documents to learn from."""


class Term(NamedTuple):
    term: str
    weight: float
    """Its count in the text."""
    documents: list[str]


class Synthesis:
    """`text` is generated: show `notice` with it. The brief and the passages are quotations."""

    def __init__(
        self, collection: Collection, generator: Generator, material: Material, sample: Sample
    ) -> None:
        self.query = material.query.typed
        self.generator = generator.name
        self.notice = generator.notice
        self.text = sample.text
        self.training = sample.report
        self.sources = [source.id for source in material.sources]
        self.message = None if self.sources else "There is no document to learn from."
        self._collection, self._material = collection, material
        self.frequent = frequent_terms(collection.snapshot, sample.counts)

    @cached_property
    def terms(self) -> list[Term]:
        """The 150 most frequent, commonest first. A term's documents are in the same order."""
        weights = self.frequent.todict()
        return [
            Term(word, weights[word], [source.id for source in sources])
            for word, (_, sources) in self._support.items()
        ]

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud({term.term: term.weight for term in self.terms})

    @cached_property
    def brief(self) -> list[Quotation]:
        terms, asked = self.frequent.terms, self._material.query.words
        worth = terms.summing_to(1) + asked.summing_to(0.5)
        with self._collection.snapshot.reading():
            worth *= self._collection.words().idf(worth.ids)
            return choose_brief(self._material.sources, worth, _BRIEF)

    def passages(self, term: str | Term) -> list[Passage]:
        """The sentences that support one of `terms`, or that have any form of another word."""
        word = term.term if isinstance(term, Term) else term
        snapshot = self._collection.snapshot
        with snapshot.reading():
            if word in self._support:
                number, sources = self._support[word]
            else:
                number = int(snapshot.vocabulary.find(snapshot.analyzer.terms([word]))[0])
                sources = self._material.sources if number >= 0 else []
            return [passage for source in sources for passage in source.passages(number)]

    def todict(self) -> dict[str, Any]:
        return {
            "query": self.query,
            "generator": self.generator,
            "generated": True,
            "notice": self.notice,
            "text": self.text,
            "terms": [term._asdict() for term in self.terms],
            "brief": [quotation._asdict() for quotation in self.brief],
            "sources": self.sources,
            "training": self.training and self.training._asdict(),
            "message": self.message,
        }

    def __repr__(self) -> str:
        return f"Synthesis({self.query!r}, generator={self.generator!r})"

    @cached_property
    def _support(self) -> dict[str, tuple[int, list[Source]]]:
        sources = self._material.sources
        bags = [_bag(source) for source in sources]
        support = {}
        for word, term in zip(self.frequent.words, self.frequent.terms.ids.tolist(), strict=True):
            counts = [(-bag[term], place) for place, bag in enumerate(bags) if term in bag]
            found = [sources[place] for _, place in sorted(counts)] or self._outside(term)
            if found:
                support[word] = term, found
        return support

    def _outside(self, term: int) -> list[Source]:
        snapshot = self._collection.snapshot
        with snapshot.reading():
            scores = self._collection.words().scores(Terms.of({term: 1}))
            docs = top(scores, scores > 0, self._material.query.allowed, _OUTSIDE).docs
            sources = [Source(snapshot, doc) for doc in docs.tolist()]
        return [source for source in sources if term in source.terms]


def _bag(source: Source) -> dict[int, float]:
    terms = source.terms[source.kept]
    return Terms.summed(terms, np.ones(len(terms))).todict()


def synthesize_many(
    collection: Collection, generator: Generator, requests: Iterable[Request]
) -> Iterator[tuple[int, Synthesis]]:
    """Each request's place and its document, in the order in which they are finished."""
    places: dict[Material, int] = {}

    def materials() -> Iterator[Material]:
        for place, (query, docs) in enumerate(requests):
            material = gather(collection, query, docs, generator.budget)
            places[material] = place
            yield material

    with collection.snapshot.reading():
        for material, sample in generator.write(materials()):
            yield places.pop(material), Synthesis(collection, generator, material, sample)


def synthesize(
    collection: Collection, generator: Generator, query: Query, docs: list[int]
) -> Synthesis:
    [(_, synthesis)] = synthesize_many(collection, generator, [(query, docs)])
    return synthesis


def request(hits: Hits, ids: Iterable[str] | None) -> Request:
    """A search's query, with the documents that were picked, or else with its hits."""
    if ids is None:
        return hits.query, hits.ranking.docs.tolist()
    number_of = hits.collection.snapshot.number_of
    return hits.query, list(map(number_of, [ids] if isinstance(ids, str) else ids))
