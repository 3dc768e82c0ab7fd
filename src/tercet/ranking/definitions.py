"""LM-QE, the paper's baseline: feedback words whose definitions resemble the query words'.

This reconstructs the method of Pal, Mitra and Datta (2014) from its abstract.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tercet.arrays import Floats, Ints
from tercet.knowledge.graph import ConceptGraph
from tercet.ranking.collection import Collection
from tercet.ranking.expansion import Interpolated, warn_once
from tercet.ranking.inferred import token_terms
from tercet.ranking.marked import token_mentions
from tercet.ranking.memo import remembered
from tercet.ranking.query import Query
from tercet.ranking.ranker import Ranking, parameter
from tercet.ranking.terms import NO_TERMS, Terms
from tercet.store.snapshot import Snapshot
from tercet.text.analyzer import STOP_MARK

_RELATIVES = 20

Senses = dict[int, set[int]]
"""Each word's term, with the concepts whose mentions cover it."""


@dataclass(frozen=True)
class LmQe(Interpolated):
    feedback_documents: int = parameter(10, low=1, high=1000)

    def rank(self, collection: Collection, query: Query, k: int) -> Ranking:
        field = collection.snapshot.words
        added = self._additions(collection, query) if query.expansion is None else query.expansion
        alpha = self.alpha if len(added) else 1.0
        models = {
            "words": (field, query.words.summing_to(alpha)),
            "expansion": (field, added * (1 - alpha)),
        }
        return self.likeliest(collection, models, query.allowed, k)._replace(expansion=added)

    def _additions(self, collection: Collection, query: Query) -> Terms:
        snapshot = collection.snapshot
        if snapshot.graph is None or not len(snapshot.graph):
            warn_once(collection, "This index has no concepts, so lm-qe has no words to add.")
            return NO_TERMS
        docs, trust = query.relevant, np.ones(len(query.relevant))
        if not len(docs):
            model = {"words": (snapshot.words, query.words.summing_to(1))}
            first = self.likeliest(collection, model, query.allowed, self.feedback_documents)
            docs, trust = first.docs, np.exp(first.scores - first.scores[:1])
        if not len(docs):
            return NO_TERMS
        bags = snapshot.words.bags(docs)
        support = Terms.summed(bags.terms, trust[bags.docs])
        asked = _query_senses(query)
        key = "overlaps", docs.tobytes(), tuple((t, frozenset(c)) for t, c in asked.items())
        overlaps = remembered(snapshot, key, lambda: _overlaps(snapshot, docs, support.ids, asked))
        scores = overlaps * (support.weights * collection.words().idf(support.ids))[:, None]
        # Saturating each query word's vote favours a word that suits several of them.
        votes = Terms(support.ids, (scores / (1 + scores)).sum(axis=1))
        is_new = ~np.isin(votes.ids, np.append(query.words.ids, query.dropped))
        return votes[is_new & (votes.weights > 0)].strongest(self.terms).summing_to(1)


def _note(senses: Senses, terms: Ints, mentions: Iterable[tuple[int, int, int]]) -> None:
    listed = terms.tolist()
    for start, stop, concept in mentions:
        for term in listed[start:stop]:
            if term in senses:
                senses[term].add(concept)


def _query_senses(query: Query) -> Senses:
    senses: Senses = {term: set() for term in sorted(query.words.ids.tolist())}
    if (found := query.mentions) is not None:
        mentions = np.stack([found.starts, found.starts + found.lengths, found.concepts], axis=1)
        kept = np.isin(found.concepts, query.concepts.ids)
        _note(senses, token_terms(query), mentions[kept].tolist())
    return senses


def _overlaps(snapshot: Snapshot, docs: Ints, candidates: Ints, asked: Senses) -> Floats:
    """The Dice coefficient of each candidate's definition with each query word's."""
    senses: Senses = {term: set() for term in candidates.tolist()}
    for doc in docs.tolist():
        segment, local = snapshot.place(doc)
        terms = segment.words.terms_at(slice(*segment.words.offsets[local : local + 2]))
        _note(senses, terms, token_mentions(segment, local))
    holders, sizes = defaultdict(list), np.zeros(len(asked))
    for column, gloss in enumerate(_glosses(snapshot, asked)):
        sizes[column] = len(gloss)
        for word in gloss:
            holders[word].append(column)
    overlaps = np.zeros((len(senses), len(asked)), np.float32)
    for row, gloss in enumerate(_glosses(snapshot, senses)):
        if shared := [column for word in gloss for column in holders.get(word, ())]:
            overlaps[row] = 2 * np.bincount(shared, minlength=len(asked)) / (len(gloss) + sizes)
    return overlaps


def _glosses(snapshot: Snapshot, senses: Senses) -> list[set[str]]:
    """Each word's stem, with the stems that describe its concepts."""
    assert snapshot.graph is not None
    concepts = sorted(set().union(*senses.values()))
    tokens = snapshot.analyzer.tokenize([_description(snapshot.graph, c) for c in concepts])
    stems, forms = snapshot.analyzer.terms(tokens.forms), tokens.ids.tolist()
    described = {
        concept: {stems[f] for f in forms[start:stop] if not stems[f].startswith(STOP_MARK)}
        for concept, (start, stop) in zip(concepts, pairwise(tokens.offsets.tolist()), strict=True)
    }
    return [
        {snapshot.vocabulary[term]}.union(*(described[concept] for concept in its))
        for term, its in senses.items()
    ]


def _description(graph: ConceptGraph, concept: int) -> str:
    """A concept's label and definition. Its other names and its relatives stand in for none."""
    if definition := graph.definition(concept):
        return f"{graph.labels[concept]}. {definition}"
    relatives = np.append(graph.broader(concept), graph.related(concept))[:_RELATIVES].tolist()
    labels = [graph.labels[other] for other in [concept, *relatives]]
    return ". ".join([*labels, *graph.synonyms(concept)[:_RELATIVES]])
