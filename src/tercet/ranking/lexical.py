"""The classic rankers: BM25, query likelihood and RM3."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Bools, Floats
from tercet.ranking.batch import DEEPEST, bm25_batch, is_worth_compiling
from tercet.ranking.collection import Collection
from tercet.ranking.query import Allowed, Query, known_words, tokenize_queries
from tercet.ranking.ranker import Ranker, Ranking, parameter, top
from tercet.ranking.terms import Terms
from tercet.store.field import Field

_BATCH_QUERIES = 8192
_BATCH_HITS = 1 << 20


@dataclass(frozen=True)
class Bm25Settings(Ranker):
    """The base of rankers that start from BM25."""

    k1: float = parameter(1.2, high=1000)
    b: float = parameter(0.75, high=1)

    def bm25(self, collection: Collection, words: Terms, allowed: Allowed, k: int) -> Ranking:
        scores = collection.words(self.k1, self.b).scores(words)
        return top(scores, scores > 0, allowed, k)


@dataclass(frozen=True)
class Bm25(Bm25Settings):
    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        return self.bm25(collection, query.words, query.allowed, k)

    def rank_many(
        self, collection: Collection, texts: Sequence[str], allowed: Allowed, k: int
    ) -> Iterator[Ranking]:
        is_deep = min(k, collection.snapshot.size) > DEEPEST
        if is_deep or not (self.k1 and is_worth_compiling(len(texts))):
            yield from super().rank_many(collection, texts, allowed, k)
            return
        snapshot, weighting = collection.snapshot, collection.words(self.k1, self.b)
        step = max(min(_BATCH_QUERIES, _BATCH_HITS // min(k, snapshot.size)), 1)
        for start in range(0, len(texts), step):
            tokens = tokenize_queries(snapshot.analyzer, texts[start : start + step])
            yield from bm25_batch(weighting, known_words(snapshot, tokens), allowed, k)


@dataclass(frozen=True)
class QueryLikelihood(Ranker):
    """The query's log-likelihood under each document's Dirichlet-smoothed language model."""

    mu: float = parameter(1000.0, low=1e-6)

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        field = collection.snapshot.words
        return top(*log_likelihoods(field, query.words, field, self.mu), query.allowed, k)


def log_likelihoods(field: Field, terms: Terms, text: Field, mu: float) -> tuple[Floats, Bools]:
    """Every document's score, and whether it has any of the terms. `text` gives the lengths."""
    priors = mu * field.counts(terms.ids)[1] / max(text.total_length, 1)
    matches = field.matches(terms.ids)
    gains = terms.weights[matches.terms] * np.log1p(matches.frequencies / priors[matches.terms])
    scores = np.bincount(matches.docs, gains, field.size)
    background = terms.weights @ np.log(priors) - terms.weights.sum() * np.log(text.lengths + mu)
    return scores + background, scores > 0


@dataclass(frozen=True)
class Rm3(Bm25Settings):
    """BM25 again, on the query mixed with a relevance model of its best documents."""

    feedback_documents: int = parameter(10, low=1, high=1000)
    feedback_terms: int = parameter(10, high=1000)
    original_weight: float = parameter(0.5, high=1)
    common: float = parameter(0.1, high=1)
    """Terms in more than this share of the documents are not added."""

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        field = collection.snapshot.words
        first = self.bm25(collection, query.words, query.allowed, self.feedback_documents)
        bags = field.bags(first.docs)
        shares = bags.frequencies / field.lengths[first.docs][bags.docs]
        model = Terms.summed(bags.terms, shares * first.scores[bags.docs])
        # In a handful of documents every term is over any share.
        limit = max(self.common * field.documents, self.feedback_documents)
        added = model[field.counts(model.ids)[0] <= limit].strongest(self.feedback_terms)
        words = query.words.summing_to(self.original_weight)
        words += added.summing_to(1 - self.original_weight)
        return self.bm25(collection, words, query.allowed, k)._replace(
            expansion=added.summing_to(1)
        )
