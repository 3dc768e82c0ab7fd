"""The default ranker: lexical and vector evidence, fused, with feedback. See docs/ranking.md."""

from dataclasses import dataclass, replace

import numpy as np

from tercet.arrays import Bools, Floats, Ints, best, unit
from tercet.ranking.aspects import Aspects, Pool, concept_aspects
from tercet.ranking.collection import Collection
from tercet.ranking.known_items import exact_titles, holders_of_all, title_overlaps
from tercet.ranking.query import Query
from tercet.ranking.ranker import NOTHING, Ranker, Ranking, parameter
from tercet.ranking.semantic import query_vector
from tercet.ranking.terms import NO_TERMS, Terms
from tercet.ranking.weighting import BURSTINESS, TITLE_WEIGHT
from tercet.store.field import Matches

_POOL = 300
"""How many of the best documents borrow from their neighbours."""
_TEMPERATURE = 0.1
_SEEDS = 100
"""In a large collection, the neighbours of this many lexical leaders are candidates too."""
_CANDIDATES = 2000


@dataclass(frozen=True)
class Fused(Ranker):
    k1: float = parameter(1.0, low=0.01, high=1000)
    b: float = parameter(0.5, high=0.99)
    title: float = parameter(TITLE_WEIGHT, high=100)
    """How many more times a title's words count."""
    burstiness: float = parameter(BURSTINESS, high=4)
    """Favours query words that recur in the documents that have them."""
    novelty: float = parameter(0.5, high=10)
    """Favours query words that say something the others do not."""
    variants: float = parameter(0.8, high=10)
    term_weight: float = parameter(0.15, high=100)
    """Of a mined term, beside a word."""
    concept_weight: float = parameter(0.15, high=100)
    """Of a thesaurus concept named by one word. A longer name is surer, and weighs more."""
    neighbours: float = parameter(0.35, high=0.99)
    """The share of a document's term frequencies that comes from its nearest documents."""
    vector_weight: float = parameter(0.3, high=1)
    encoder_weight: float = parameter(0.45, high=1)
    feedback_documents: int = parameter(10, high=1000)
    feedback_terms: int = parameter(50, high=1000)
    feedback_weight: float = parameter(0.4, high=0.99)
    feedback_shift: float = parameter(0.5, high=1)
    """How far the query's vector moves toward the feedback documents."""
    title_bonus: float = parameter(0.4, high=100)
    complete_bonus: float = parameter(0.7, high=100)
    """Shared among the documents that have every query word."""
    exhaustive: int = parameter(50_000)
    """Up to this many documents, every vector is compared with the query's."""

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        return _Search(self, collection, query, k).run()


@dataclass(frozen=True)
class _Probe:
    """A query vector, and the stored document vectors that it is compared with."""

    name: str
    table: str
    vector: Floats
    weight: float
    floor: float
    """The cosine that earns nothing."""


@dataclass(frozen=True)
class _Fusion:
    docs: Ints
    parts: dict[str, Floats]
    scores: Floats
    matching: Bools
    cosines: list[Floats]

    def leaders(self, count: int) -> Ints:
        places = np.flatnonzero(self.matching)
        return places[best(self.scores[places], count)]


class _Search:
    """One query's work. Lexical evidence is a score for every document, by name."""

    def __init__(self, ranker: Fused, collection: Collection, query: Query, k: int) -> None:
        self.ranker, self.collection, self.query, self.k = ranker, collection, query, k
        self.snapshot = collection.snapshot
        self.weighting = collection.words(ranker.k1, ranker.b, ranker.title)
        self.own_share = 1 - ranker.neighbours * collection.has_vectors
        self.bonuses: list[tuple[Ints, Floats]] = []
        self.vector = np.zeros(0, np.float32)
        if collection.has_vectors:
            self.vector = query_vector(collection, query.words, query.concepts)

    def run(self) -> Ranking:
        ranker, size = self.ranker, self.snapshot.size
        aspects = {"words": self._word_aspects()}
        aspects["concepts"], concepts = self._concept_aspects()
        if not any(len(found.docs) for found in aspects.values()) and not self.vector.any():
            return NOTHING
        total = sum(found.weights.sum() for found in aspects.values()) or 1.0
        aspects = {name: replace(a, weights=a.weights / total) for name, a in aspects.items()}
        lexical = {
            name: a.scores(size, self.own_share) for name, a in aspects.items() if len(a.docs)
        }
        probes = self._probes()
        fusion = self._fuse(lexical, probes)
        if self.own_share < 1 and lexical:
            docs = fusion.docs[fusion.leaders(_POOL)]
            pool, lexical["neighbours"] = Pool(self.snapshot, docs), np.zeros(size)
            for found in aspects.values():
                lexical["neighbours"][docs] += found.neighbour_gains(pool, self.own_share)
            fusion = self._fuse(lexical, probes, fusion)

        docs, trust = self._feedback_documents(fusion)
        expansion = self._expansion(docs, trust)
        if len(docs):
            added = Aspects.gather(
                self.weighting,
                self.weighting.field.matches(expansion.ids),
                (np.arange(len(expansion)), np.ones(len(expansion))),
                expansion.weights * ranker.feedback_weight / (1 - ranker.feedback_weight),
                self.query.allowed,
            )
            lexical["feedback"] = added.scores(size, self.own_share)
            fusion = self._fuse(lexical, [self._shifted(probe, docs, trust) for probe in probes])
        places = fusion.leaders(self.k)
        parts = {name: part[places] for name, part in fusion.parts.items()}
        return Ranking(fusion.docs[places], fusion.scores[places], expansion, concepts, parts)

    def _word_aspects(self) -> Aspects:
        ranker, words, weighting = self.ranker, self.query.words, self.weighting
        importance = weighting.importance(words.ids, ranker.burstiness)
        weights = words.weights * importance
        owners, members = np.arange(len(words)), Terms(words.ids, np.ones(len(words)))
        if self.vector.any():
            space = self.collection.space
            weights *= np.exp(-ranker.novelty * space.word_directions(words.ids) @ self.vector)
            places, variants = space.variants(words.ids)
            owners = np.concatenate([owners, places])
            members = members.followed_by(variants * ranker.variants)
        matches = weighting.field.matches(members.ids)
        self._find_known_items(
            Matches(*(a[matches.terms < len(words)] for a in matches)), importance
        )
        return Aspects.gather(
            weighting, matches, (owners, members.weights), weights, self.query.allowed
        )

    def _find_known_items(self, matches: Matches, importance: Floats) -> None:
        query, ranker = self.query, self.ranker
        holders = holders_of_all(matches, len(importance), query.allowed)
        self.bonuses.append(
            (holders, np.full(len(holders), ranker.complete_bonus / max(len(holders), 1)))
        )
        if ranker.title_bonus:
            docs, overlaps = title_overlaps(query, matches, importance)
            whole = docs[overlaps > 0.999]
            self.bonuses += [
                (docs, ranker.title_bonus * overlaps**4),
                (whole, exact_titles(query, whole)),
            ]

    def _concept_aspects(self) -> tuple[Aspects, Terms]:
        ranker, query, graph = self.ranker, self.query, self.snapshot.graph
        weights = [
            ranker.term_weight
            if graph is None or graph.is_mined(concept)
            else ranker.concept_weight * min(query.name_lengths.get(concept, 1), 3) ** 2
            for concept in query.concepts.ids.tolist()
        ]
        weighting = self.collection.concepts(ranker.k1, ranker.b, ranker.title)
        concepts = query.concepts * np.array(weights)
        return concept_aspects(self.snapshot, weighting, concepts, query.allowed)

    def _probes(self) -> list[_Probe]:
        ranker, encoder = self.ranker, self.collection.encoder
        probes, rest = [], 1.0
        if encoder is not None and ranker.encoder_weight:
            vector = encoder.encode_query(self.query.text)
            probes.append(_Probe("encoder", "encoded", vector, ranker.encoder_weight, 0.0))
            rest -= ranker.encoder_weight
        if self.collection.has_vectors and ranker.vector_weight:
            probes.append(
                _Probe("vector", "vectors", self.vector, rest * ranker.vector_weight, -0.4)
            )
        return probes

    def _candidates(self, lexical: Floats) -> Ints | None:
        """The documents whose vectors are worth comparing; None means all."""
        if self.snapshot.size <= self.ranker.exhaustive or not lexical.any():
            return None
        docs = np.flatnonzero(lexical)
        docs = docs[best(lexical[docs], max(_CANDIDATES, self.k))]
        if self.collection.has_vectors:
            docs = np.append(docs, self.snapshot.rows("neighbours", docs[:_SEEDS]))
        return np.unique(np.concatenate([docs, *(d[bonus > 0.01] for d, bonus in self.bonuses)]))

    def _fuse(
        self, lexical: dict[str, Floats], probes: list[_Probe], earlier: _Fusion | None = None
    ) -> _Fusion:
        """Scale each kind of evidence so that its best document gets its weight, and add them."""
        snapshot = self.snapshot
        if earlier is not None:
            docs, cosines = earlier.docs, earlier.cosines
        else:
            chosen = self._candidates(sum(lexical.values(), np.zeros(snapshot.size)))
            docs = np.arange(snapshot.size) if chosen is None else chosen
            cosines = [snapshot.products(probe.table, probe.vector, chosen) for probe in probes]
        allowed = (
            np.ones(len(docs), np.bool_) if self.query.allowed is None else self.query.allowed[docs]
        )
        parts = {name: scores[docs] for name, scores in lexical.items()}
        together = sum(parts.values(), np.zeros(len(docs)))
        scale = (1 - sum(probe.weight for probe in probes)) / (together.max() or 1.0)
        parts = {name: scores * scale for name, scores in parts.items()}
        matching = together > 0
        for probe, cosine in zip(probes, cosines, strict=True):
            if probe.vector.any():
                heights = np.maximum(cosine - probe.floor, 0, dtype=np.float64) * allowed
                parts[probe.name] = heights * (probe.weight / (heights.max() or 1.0))
                matching |= cosine > 0
        bonus = np.zeros(snapshot.size)
        for awarded, amounts in self.bonuses:
            bonus[awarded] += amounts
        parts["known item"] = bonus[docs]
        scores = sum(parts.values(), np.zeros(len(docs)))
        return _Fusion(docs, parts, scores, matching & allowed, cosines)

    def _feedback_documents(self, fusion: _Fusion) -> tuple[Ints, Floats]:
        """The documents to learn from, and how much each is trusted."""
        docs = self.query.relevant
        trust = np.ones(len(docs))
        if not len(docs):
            places = fusion.leaders(self.ranker.feedback_documents)
            docs, scores = fusion.docs[places], fusion.scores[places]
            trust = np.exp((scores - scores.max(initial=0)) / _TEMPERATURE)
        return docs, trust / (trust.sum() or 1.0)

    def _expansion(self, docs: Ints, trust: Floats) -> Terms:
        """The terms that the user kept, or else the feedback documents' weightiest."""
        if (given := self.query.expansion) is not None:
            return given
        if not len(docs):
            return NO_TERMS
        bags, weights = self.collection.words(title=self.ranker.title).bags(docs)
        terms = Terms.summed(bags.terms, weights * trust[bags.docs])
        terms = terms[~np.isin(terms.ids, self.query.dropped)]
        return terms.strongest(self.ranker.feedback_terms).summing_to(1)

    def _shifted(self, probe: _Probe, docs: Ints, trust: Floats) -> _Probe:
        shift = self.ranker.feedback_shift
        target = unit(trust @ self.snapshot.rows(probe.table, docs))
        return replace(probe, vector=unit((1 - shift) * probe.vector + shift * target))
