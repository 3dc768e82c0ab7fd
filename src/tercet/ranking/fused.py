"""The default ranker: lexical and vector evidence, fused, with feedback. See docs/ranking.md."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from tercet.arrays import Floats, Ints, best, distinct, locate, unit
from tercet.ranking.aspects import Aspects, Pool, concept_aspects
from tercet.ranking.collection import Collection
from tercet.ranking.fusion import Fusion, Probe
from tercet.ranking.known_items import exact_titles, holders_of_all, title_overlaps
from tercet.ranking.query import Query
from tercet.ranking.ranker import NOTHING, Ranker, Ranking, parameter
from tercet.ranking.semantic import query_vector
from tercet.ranking.terms import NO_TERMS, Terms
from tercet.ranking.weighting import TITLE_WEIGHT, recurrence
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
    burstiness: float = parameter(0.6, high=4)
    """Favours query words that recur in the documents that have them."""
    novelty: float = parameter(0.5, high=10)
    """Favours query words that say something the others do not."""
    variants: float = parameter(0.8, high=10)
    concept_weight: float = parameter(0.08, high=100)
    """Of a concept or a mined term, beside a word."""
    synonym_weight: float = parameter(0.3, high=100)
    """Of a concept in a document that lacks the query's words for it, for each of those words."""
    neighbours: float = parameter(0.35, high=0.99)
    """The share of a document's term frequencies that comes from its nearest documents."""
    vector_weight: float = parameter(0.26, high=1)
    encoder_weight: float = parameter(0.35, high=1)
    feedback_documents: int = parameter(6, high=1000)
    feedback_terms: int = parameter(50, high=1000)
    feedback_weight: float = parameter(0.4, high=0.99)
    feedback_shift: float = parameter(0.6, high=1)
    """How far the query's vector moves toward the feedback documents."""
    title_bonus: float = parameter(0.4, high=100)
    complete_bonus: float = parameter(0.5, high=100)
    """Shared among the documents that have every query word."""
    exhaustive: int = parameter(50_000)
    """Up to this many documents, every vector is compared with the query's."""

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        return _Search(self, collection, query, k).run()


class _Search:
    """One query's work."""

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
        words, typed, variants = self._word_aspects()
        named, synonyms, concepts = self._concept_aspects(typed)
        aspects = {"words": words, "concepts": named, "synonyms": synonyms}
        total = words.weights.sum() or synonyms.weights.sum() or named.weights.sum() or 1.0
        aspects = {
            name: replace(found, weights=found.weights / total)
            for name, found in aspects.items()
            if len(found.docs)
        }
        if not aspects and not self.vector.any():
            return NOTHING
        probes = self._probes()
        fusion = self._first_pass(aspects).probed(self.snapshot, probes)
        pool = None
        if self.own_share < 1 and aspects:
            places = fusion.leaders(_POOL)[0]
            pool, gains = Pool(self.snapshot, fusion.docs[places]), np.zeros(len(fusion.docs))
            gains[places] = sum(a.neighbour_gains(pool, self.own_share) for a in aspects.values())
            fusion = fusion.with_scores("neighbours", gains)
        docs, trust = self._feedback_documents(fusion)
        expansion = self._expansion(docs, trust)
        if len(expansion):
            fusion = fusion.with_scores("feedback", self._expansion_scores(fusion, expansion, pool))
        if len(docs):
            fusion = fusion.probed(self.snapshot, [self._shifted(p, docs, trust) for p in probes])
        places, scores, parts = fusion.leaders(self.k)
        return Ranking(fusion.docs[places], scores, expansion, concepts, parts, variants)

    def _first_pass(self, aspects: dict[str, Aspects]) -> Fusion:
        """Choose the candidates, and give them their lexical scores."""
        size = self.snapshot.size
        lexical = {name: found.scores(size, self.own_share) for name, found in aspects.items()}
        docs = np.arange(size) if size <= self.ranker.exhaustive else self._candidates(lexical)
        if len(docs) < size:
            lexical = {name: scores[docs] for name, scores in lexical.items()}
        return replace(Fusion.of(docs, self.query.allowed, self.bonuses), lexical=lexical)

    def _candidates(self, lexical: dict[str, Floats]) -> Ints:
        """The lexical leaders and their neighbours; where few match, the nearest vectors too."""
        wanted, snapshot = max(_CANDIDATES, self.k), self.snapshot
        if not self.collection.has_vectors:
            return np.arange(snapshot.size)
        scores = reduce(np.add, lexical.values()) if lexical else np.zeros(snapshot.size)
        leaders = best(scores, min(wanted, int(np.count_nonzero(scores > 0))))
        found = [
            leaders,
            self.query.relevant,
            *(docs[bonus > 0.01] for docs, bonus in self.bonuses),
        ]
        found.append(snapshot.rows("neighbours", np.append(leaders[:_SEEDS], found[1])).ravel())
        if len(leaders) < max(_SEEDS, self.k):
            cosines = self.collection.space.similarities(self.vector)
            allowed = self.query.allowed
            found.append(
                best(cosines if allowed is None else np.where(allowed, cosines, -1), wanted)
            )
        return distinct(np.concatenate(found))

    def _expansion_scores(self, fusion: Fusion, expansion: Terms, pool: Pool | None) -> Floats:
        weighting, share, size = self.weighting, self.ranker.feedback_weight, self.snapshot.size
        within = self.query.allowed
        if len(fusion.docs) < size:
            within = np.zeros(size, np.bool_) if pool is None else pool.slots > 0
            within[fusion.docs] = True
            if self.query.allowed is not None:
                within &= self.query.allowed
        matches = weighting.field.matches(expansion.ids, within)
        frequencies = weighting.frequencies(matches) / weighting.norms.take(matches.docs)
        weights = expansion.weights * share / (1 - share)
        added = Aspects(matches.terms, matches.docs, frequencies, weights)
        scores = added.scores(size, self.own_share)
        if pool is not None:
            scores[pool.docs] += added.neighbour_gains(pool, self.own_share)
        return scores[fusion.docs] if len(fusion.docs) < size else scores

    def _word_aspects(self) -> tuple[Aspects, Matches, Terms]:
        """The words with their variants; the postings of the typed words; the variants alone."""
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
        is_typed = matches.terms < len(words)
        typed = Matches(*(column[is_typed] for column in matches))
        self._find_known_items(typed, importance)
        grouping = owners, members.weights
        found = Aspects.gather(weighting, matches, grouping, weights, self.query.allowed)
        return found, typed, (members * words.weights[owners])[np.arange(len(words), len(members))]

    def _find_known_items(self, matches: Matches, importance: Floats) -> None:
        query, ranker = self.query, self.ranker
        holders = holders_of_all(matches, len(importance), query.allowed)
        # A lone word is most often a name, whose few documents are all wanted.
        bonus = ranker.complete_bonus * (2 if len(importance) == 1 else 1)
        self.bonuses.append((holders, np.full(len(holders), bonus / max(len(holders), 1))))
        if ranker.title_bonus:
            docs, overlaps = title_overlaps(query, matches, importance)
            whole = docs[overlaps > 0.999]
            self.bonuses += [
                (docs, ranker.title_bonus * overlaps**4),
                (whole, exact_titles(query, whole)),
            ]

    def _concept_aspects(self, words: Matches) -> tuple[Aspects, Aspects, Terms]:
        """The concepts wherever they occur; where they occur in other words; and their members."""
        ranker, query = self.ranker, self.query
        weighting = self.collection.concepts(ranker.k1, ranker.b, ranker.title)
        found, members = concept_aspects(self.snapshot, weighting, query.concepts, query.allowed)
        reworded, weights = np.zeros(len(found.docs), np.bool_), np.zeros(len(found.weights))
        counts = np.append(self.snapshot.words.counts(query.words.ids), [[0], [0]], axis=1)
        boosts = recurrence(*counts) ** ranker.burstiness  # a concept gets its words' boosts
        for aspect, concept in enumerate(query.concepts.ids.tolist()):
            if name := query.name_of(concept):
                entries = np.flatnonzero(found.aspects == aspect)
                for word in name:
                    holders = words.docs[words.terms == word]
                    reworded[entries] |= locate(holders, found.docs[entries]) < 0
                # One word is often linked to the wrong sense, and two or more seldom are.
                sureness = 1 if len(name) > 1 else 0.25
                weights[aspect] = ranker.synonym_weight * sureness * boosts[name].sum()
        synonyms = replace(found, weights=found.weights * weights).select(reworded)
        return replace(found, weights=found.weights * ranker.concept_weight), synonyms, members

    def _probes(self) -> list[Probe]:
        ranker, encoder = self.ranker, self.collection.encoder
        probes, rest = [], 1.0
        if encoder is not None and ranker.encoder_weight:
            vector = encoder.encode_query(self.query.text)
            probes.append(Probe("encoder", "encoded", vector, ranker.encoder_weight, 0.0, 0.5))
            rest -= ranker.encoder_weight
        if self.vector.any() and ranker.vector_weight:
            probes.append(
                Probe("vector", "vectors", self.vector, rest * ranker.vector_weight, -0.4)
            )
        return probes

    def _feedback_documents(self, fusion: Fusion) -> tuple[Ints, Floats]:
        """The documents to learn from, and how much each is trusted."""
        docs = self.query.relevant
        trust = np.ones(len(docs))
        if not len(docs):
            places, scores, _ = fusion.leaders(self.ranker.feedback_documents)
            docs = fusion.docs[places]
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
        if len(dropped := self.query.dropped):
            terms = terms[~np.isin(terms.ids, dropped)]
        return terms.strongest(self.ranker.feedback_terms).summing_to(1)

    def _shifted(self, probe: Probe, docs: Ints, trust: Floats) -> Probe:
        shift = self.ranker.feedback_shift * probe.pliancy
        target = unit(trust @ self.snapshot.rows(probe.table, docs))
        return replace(probe, vector=unit((1 - shift) * probe.vector + shift * target))
