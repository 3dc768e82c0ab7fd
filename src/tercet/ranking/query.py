"""Turns typed text into the words and concepts that the index knows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tercet.arrays import Bools, Ints, best
from tercet.knowledge.linker import Mentions
from tercet.ranking.expanded import ExpandedQuery
from tercet.ranking.syntax import Syntax
from tercet.ranking.terms import NO_TERMS, Terms
from tercet.ranking.weighting import idf
from tercet.store.snapshot import Snapshot
from tercet.text.analyzer import STOP_MARK, Analyzer, numbered_parts
from tercet.text.stopwords import NAMES
from tercet.text.tokens import LETTER_MARK, TAIL, Tokens

Allowed = Bools | None
"""Which documents a search may return or learn from; None allows all."""

_MOST_COMPLETIONS = 200
"""How many of the words that prefixes stand for are scored. A mask uses them all."""


@dataclass(frozen=True)
class Query:
    """Linking happens on first use, so that a lexical ranker does not pay for it."""

    snapshot: Snapshot
    text: str
    allowed: Allowed = None
    edited: ExpandedQuery | None = None
    """Replaces the words and concepts that the text would give."""
    syntax: Syntax | None = None
    """The operators that were typed. `text` is without them, and `allowed` obeys them."""

    @property
    def typed(self) -> str:
        return self.text if self.syntax is None else self.syntax.typed

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize_queries(self.snapshot.analyzer, [self.text])

    @cached_property
    def words(self) -> Terms:
        """The known words in order of appearance, each weighted by its count."""
        if self.edited is not None:
            return self._written(self.edited.words, kept=True)
        counts = known_words(self.snapshot, self.tokens)[0]
        clauses = [c for c in self.syntax.clauses if c.sign != "-"] if self.syntax else []
        if clauses:
            # Taken alone, a phrase of stop words counts too.
            phrases = tokenize_queries(self.snapshot.analyzer, [c.words for c in clauses])
            prefixes = [clause.prefix for clause in clauses if clause.prefix]
            completed = [self._completed(prefix, len(prefixes)) for prefix in prefixes]
            for more in known_words(self.snapshot, phrases) + completed:
                counts |= {term: weight for term, weight in more.items() if term not in counts}
        return Terms.of(counts)

    def _completed(self, prefix: str, prefixes: int) -> dict[int, float]:
        """A prefix's words, weighted so that a rare one counts no more than the commonest."""
        field = self.snapshot.words
        terms = self.snapshot.terms_starting_with(prefix, stop_words=False)
        counts = field.counts(terms)[0]
        chosen = best(counts, min(_MOST_COMPLETIONS // prefixes, int(np.count_nonzero(counts))))
        rarity = idf(field.documents, counts[chosen])
        return Terms(terms[chosen], rarity[:1] / rarity).todict()

    @cached_property
    def mentions(self) -> Mentions | None:
        linker = self.snapshot.linker
        return None if linker is None else linker.link(self.tokens)

    @cached_property
    def concepts(self) -> Terms:
        if self.mentions is None or self.snapshot.graph is None:
            return NO_TERMS
        if self.edited is None:
            named = Terms.summed(self.mentions.concepts, np.ones(len(self.mentions.concepts)))
        else:
            weights = self.edited.concepts
            ids = self.snapshot.graph.ids.find(list(weights))
            named = Terms(ids, np.array([*weights.values()], float))
            named = named[(named.ids >= 0) & (named.weights > 0)]
        return named[~self.snapshot.forgotten(named.ids)]

    def name_of(self, concept: int) -> list[int]:
        """For a concept that can be said otherwise, the places in `words` of the words that name
        it here, with -1 for one that no document has."""
        mentions, graph, tokens = self.mentions, self.snapshot.graph, self.tokens
        if mentions is None or graph is None or concept not in mentions.concepts:
            return []
        if graph.is_mined(concept) and not graph.synonyms(concept):
            return []
        mention = mentions.concepts.tolist().index(concept)
        forms = tokens.ids[mentions.starts[mention] :][: mentions.lengths[mention]].tolist()
        terms = self.snapshot.analyzer.terms([tokens.forms[form] for form in forms])
        ids = self.snapshot.vocabulary.find([t for t in terms if not t.startswith(STOP_MARK)])
        places = {term: place for place, term in enumerate(self.words.ids.tolist())}
        return [places.get(term, -1) for term in ids.tolist()]

    @property
    def expansion(self) -> Terms | None:
        """The expansion that the user settled on, or None where the ranker should choose it."""
        edited = self.edited
        if edited is None or (edited.relevant and not any(edited.expansion.values())):
            return None
        terms = self._written(edited.expansion, kept=True)
        return terms[~np.isin(terms.ids, self.dropped)]

    @property
    def dropped(self) -> Ints:
        """The words that the user took out."""
        edited = self.edited
        entries = [] if edited is None else [*edited.words.items(), *edited.expansion.items()]
        return self._written({word: 0 for word, weight in entries if not weight}, kept=False).ids

    @property
    def relevant(self) -> Ints:
        """The documents that the user marked."""
        ids = [] if self.edited is None else self.edited.relevant
        return np.array(list(map(self.snapshot.number_of, ids)), np.int64)

    def _written(self, weights: dict[str, float], *, kept: bool) -> Terms:
        """The known terms of words as `Snapshot.spell` writes them, or as a user types them."""
        if not weights:
            return NO_TERMS
        snapshot = self.snapshot
        terms: dict[int, float] = {}
        forms = [word + LETTER_MARK if word in ("A", "I") else word for word in weights]
        ids = snapshot.vocabulary.find(snapshot.analyzer.terms(forms))
        ids = np.where(ids < 0, snapshot.vocabulary.find(forms), ids)  # spelt as a bare stem
        for term, (word, weight) in zip(ids.tolist(), weights.items(), strict=True):
            meant = (
                [term]
                if term >= 0
                else known_words(snapshot, snapshot.analyzer.tokenize([word]))[0]
            )
            terms |= dict.fromkeys(meant, weight)
        found = Terms.of(terms)
        return found[((found.weights > 0) == kept) & (snapshot.words.counts(found.ids)[0] > 0)]

    @cached_property
    def unknown(self) -> list[str]:
        """The typed words that are in no document."""
        forms = [self.tokens.forms[form] for form in dict.fromkeys(self.tokens.ids.tolist())]
        ids = self.snapshot.vocabulary.find(self.snapshot.analyzer.terms(forms))
        frequencies = self.snapshot.words.counts(ids)[0]
        return [
            forms[place].removesuffix(LETTER_MARK) for place in np.flatnonzero(frequencies == 0)
        ]


def tokenize_queries(analyzer: Analyzer, texts: Sequence[str]) -> Tokens:
    def is_shouted(text: str) -> bool:
        words = (word for word in text.split() if len(word) > 1 and word not in NAMES)
        return any(word.lower() in analyzer.stop_words for word in words)

    # In a sentence typed in capitals, case says nothing: "IT" is no abbreviation there.
    return analyzer.tokenize([t.lower() if t.isupper() and is_shouted(t) else t for t in texts])


def known_words(snapshot: Snapshot, tokens: Tokens) -> list[dict[int, float]]:
    """Each query's terms with their counts. Stop words count only where there is nothing else."""
    terms = snapshot.analyzer.terms(tokens.forms)
    ids = snapshot.vocabulary.find(terms)
    ids[snapshot.words.counts(ids)[0] == 0] = -1  # only deleted documents had it
    meanings = [[term] for term in ids.tolist()]
    for form in np.flatnonzero(ids < 0).tolist():
        meanings[form] = _as_separate_words(snapshot, tokens.forms[form])
    is_stop = [term.startswith(STOP_MARK) for term in terms]
    forms = np.where(tokens.gaps == TAIL, -1, tokens.ids).tolist()
    queries = []
    for start, stop in pairwise(tokens.offsets.tolist()):
        typed = [form for form in forms[start:stop] if form >= 0]
        counts: dict[int, float] = {}
        for form in [form for form in typed if not is_stop[form]] or typed:
            for term in meanings[form]:
                counts[term] = counts.get(term, 0.0) + 1.0
        queries.append(counts)
    return queries


def _as_separate_words(snapshot: Snapshot, form: str) -> list[int]:
    """Where no document writes "Boeing-747", those that write "Boeing 747" should be found."""
    parts = numbered_parts(form)
    if len(parts) == 1:
        return []
    ids = snapshot.vocabulary.find(snapshot.analyzer.terms(parts))
    return ids.tolist() if snapshot.words.counts(ids)[0].all() else []
