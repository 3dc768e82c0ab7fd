"""Bonuses that keep a name, an identifier or a title from being buried under its topic."""

import numpy as np

from tercet.arrays import Floats, Ints
from tercet.ranking.query import Allowed, Query
from tercet.store.field import Matches
from tercet.text.tokens import TAIL

_SAME_WORDS, _SAME_SPELLING = 1.0, 0.5
_MOST_TITLES = 200


def holders_of_all(matches: Matches, terms: int, allowed: Allowed) -> Ints:
    """The documents that have every one of some terms."""
    docs = np.flatnonzero(np.bincount(matches.docs, minlength=1) == max(terms, 1))
    return docs if allowed is None else docs[allowed[docs]]


def title_overlaps(query: Query, matches: Matches, weights: Floats) -> tuple[Ints, Floats]:
    """Documents with a query word in the title, and the share of query times the share of title."""
    titled = np.flatnonzero(matches.in_title)
    docs, places = np.unique(matches.docs[titled], return_inverse=True)
    of_query = np.bincount(places, weights[matches.terms[titled]]) / max(weights.sum(), 1e-9)
    lengths = np.maximum(query.snapshot.words.title_lengths[docs], 1)
    # A title's length counts the last character of each Chinese run, which a query drops.
    shared = np.bincount(places, matches.in_title[titled]) + np.sum(query.tokens.gaps == TAIL)
    return docs, of_query * np.minimum(shared / lengths, 1)


def exact_titles(query: Query, docs: Ints) -> Floats:
    """A bonus for each document whose title is the query, larger if even the case agrees."""
    snapshot, tokens = query.snapshot, query.tokens
    typed = [tokens.forms[form] for form in tokens.ids[tokens.gaps != TAIL].tolist()]
    bonuses = np.zeros(len(docs))
    for place, doc in enumerate(docs[:_MOST_TITLES].tolist()):
        segment, local = snapshot.place(doc)
        start = int(segment.words.offsets[local])
        title = slice(start, start + int(segment.words.title_sizes[local]))
        ids = segment.words.ids[title][segment.text["gaps"][title] != TAIL]
        if len(ids) == len(typed):
            forms, fold = [segment.forms[form] for form in ids.tolist()], snapshot.analyzer.fold
            if list(map(fold, forms)) == list(map(fold, typed)):
                bonuses[place] = _SAME_WORDS + _SAME_SPELLING * (forms == typed)
    return bonuses
