"""Query expansion by the paper's equations 9 and 10."""

import logging
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tercet.arrays import Floats, best
from tercet.ranking.collection import Collection
from tercet.ranking.inferred import inferred_vector
from tercet.ranking.lexical import log_likelihoods
from tercet.ranking.memo import remembered
from tercet.ranking.query import Allowed, Query
from tercet.ranking.ranker import Ranker, Ranking, parameter, top
from tercet.ranking.terms import NO_TERMS, Terms
from tercet.store.field import Field

_MOST_TERMS = 500


@dataclass(frozen=True)
class Interpolated(Ranker):
    """The base of rankers that mix added terms into a query's language model."""

    alpha: float = parameter(0.8, high=1)
    """The original query's share."""
    terms: int = parameter(20, high=_MOST_TERMS)
    """How many terms are added: the paper's m."""
    mu: float = parameter(0.0)
    """Dirichlet smoothing; 0 lets it follow the documents' length."""

    def likeliest(
        self,
        collection: Collection,
        models: dict[str, tuple[Field, Terms]],
        allowed: Allowed,
        k: int,
    ) -> Ranking:
        """Rank by a sum of log-likelihoods. A concept counts as one more token of the text."""
        snapshot = collection.snapshot
        mu = max(self.mu or fitting_mu(snapshot.words), 1e-6)
        parts, matching = {}, np.zeros(snapshot.size, np.bool_)
        for name, (field, terms) in models.items():
            if len(terms):
                parts[name], matched = log_likelihoods(field, terms, snapshot.words, mu)
                matching |= matched
        ranking = top(sum(parts.values(), np.zeros(snapshot.size)), matching, allowed, k)
        return ranking._replace(parts={name: part[ranking.docs] for name, part in parts.items()})


def fitting_mu(words: Field) -> float:
    """Indri's 2500 suits long articles, and would drown an abstract's own words."""
    return float(min(max(round(4 * words.total_length / max(words.documents, 1)), 1), 2500))


def warn_once(collection: Collection, message: str) -> None:
    remembered(collection.snapshot, message, lambda: logging.getLogger("tercet").warning(message))


@dataclass(frozen=True)
class _Expand(Interpolated):
    adds_words: ClassVar[bool] = True
    adds_concepts: ClassVar[bool] = True

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        snapshot = collection.snapshot
        linked = query.concepts if self.adds_concepts else NO_TERMS
        linked = linked[snapshot.concepts.counts(linked.ids)[0] > 0]
        words, concepts = self._additions(collection, query)
        word_share = float(words.weights.sum())
        words = words.summing_to(1) if query.expansion is None else query.expansion
        alpha = self.alpha if word_share or len(concepts) else 1.0
        per_token = alpha / (float(query.words.weights.sum() + linked.weights.sum()) or 1.0)
        concepts = linked * per_token + concepts * (1 - alpha)
        models = {
            "words": (snapshot.words, query.words * per_token),
            "expansion": (snapshot.words, words * ((1 - alpha) * word_share)),
            "concepts": (snapshot.concepts, concepts),
        }
        ranking = self.likeliest(collection, models, query.allowed, k)
        return ranking._replace(expansion=words, concepts=concepts)

    def _additions(self, collection: Collection, query: Query) -> tuple[Terms, Terms]:
        """Equation 9, normalised over the words and concepts that are added."""
        if self.adds_concepts and not len(collection.space.concepts):
            warn_once(collection, "This index's model has no concept vectors, so none is added.")
        vector = inferred_vector(collection, query)
        words, concepts = remembered(
            collection.snapshot, ("nearest", vector.tobytes()), lambda: _nearest(collection, vector)
        )
        taken = np.append(query.words.ids, query.dropped)
        words = words[~np.isin(words.ids, taken) & self.adds_words]
        concepts = concepts[~np.isin(concepts.ids, _settled_concepts(query)) & self.adds_concepts]
        both = words.followed_by(concepts)
        places = best(both.weights, self.terms)
        chosen = Terms(both.ids[places], np.exp(both.weights[places])).summing_to(1)
        return chosen[places < len(words)], chosen[places >= len(words)]


def _settled_concepts(query: Query) -> list[int]:
    """Those that the query names already, and those that the user took out."""
    settled: list[int] = query.concepts.ids.tolist()
    if query.edited is not None and query.snapshot.graph is not None:
        weights = query.edited.words | query.edited.concepts
        settled += query.snapshot.graph.ids.find([n for n in weights if not weights[n]]).tolist()
    return settled


def _nearest(collection: Collection, vector: Floats) -> tuple[Terms, Terms]:
    """Words and concepts with their cosines, enough to leave out the query's own."""
    snapshot, space = collection.snapshot, collection.space
    cosines, split = space.term_similarities(vector), len(space.words)
    return (
        _shared(snapshot.words, Terms(space.words, cosines[:split])),
        _shared(snapshot.concepts, Terms(space.concepts, cosines[split:])),
    )


def _shared(field: Field, terms: Terms) -> Terms:
    """The nearest terms in two live documents or more: one in a single document only names it."""
    usable = (field.counts(terms.ids)[0] > 1) & (terms.weights > 0)
    return terms[usable].strongest(2 * _MOST_TERMS)


@dataclass(frozen=True)
class ExpandWords(_Expand):
    """Adds the words nearest to the inferred query vector."""

    adds_concepts = False


@dataclass(frozen=True)
class ExpandConcepts(_Expand):
    """Adds the concepts nearest to the inferred query vector."""

    adds_words = False


@dataclass(frozen=True)
class ExpandBoth(_Expand):
    """Adds the nearest terms, whether words or concepts."""
