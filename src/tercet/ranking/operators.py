"""From typed text with operators, and from filters, to a query and its mask."""

import re
from collections.abc import Iterable

import numpy as np

from tercet.arrays import Bools, Ints, locate
from tercet.errors import InputError
from tercet.ranking.expanded import ExpandedQuery
from tercet.ranking.query import Allowed, Query, tokenize_queries
from tercet.ranking.syntax import Clause, parse
from tercet.store.segment import Layer
from tercet.store.snapshot import Snapshot
from tercet.text.analyzer import numbered_parts

MOST_CHARACTERS = 100_000
MOST_OPERATORS = 200
_SPACE_BEFORE_NUMBER = re.compile(r"(?<=[^\W\d_])\s+(?=\d)")

Where = str | Iterable[str] | None


def checked_text(query: object) -> str:
    if not isinstance(query, str):
        raise InputError(f"A query must be text, not {query!r:.60}.")
    if len(query) > MOST_CHARACTERS:
        raise InputError(
            f"A query may have {MOST_CHARACTERS:,} characters, and this has {len(query):,}. "
            "Search with a part of it."
        )
    return query


def filtered(snapshot: Snapshot, where: Where) -> Allowed:
    """The live documents that pass every filter."""
    allowed = snapshot.live
    for condition in [where] if where and isinstance(where, str) else where or ():
        from tercet.ranking.filters import satisfying

        passing = satisfying(snapshot, condition)
        allowed = passing if allowed is None else allowed & passing
    return allowed


def typed_query(snapshot: Snapshot, query: str | ExpandedQuery, allowed: Allowed) -> Query:
    """A query whose phrases, required words and excluded words narrow its mask."""
    edited = query if isinstance(query, ExpandedQuery) else None
    text = checked_text(query if edited is None else edited.text)
    syntax = parse(text)
    if syntax is None:
        return Query(snapshot, text, allowed, edited)
    if len(syntax.clauses) > MOST_OPERATORS:
        raise InputError(
            f"A query may have {MOST_OPERATORS} phrases, signed words and prefixes, and this has "
            f"{len(syntax.clauses):,}. Take out its quotes, signs and stars."
        )
    for clause in syntax.clauses:
        if clause.sign:
            passing = _holding(snapshot, clause) == (clause.sign == "+")
            allowed = passing if allowed is None else allowed & passing
    return Query(snapshot, syntax.prose, allowed, edited, syntax)


def _holding(snapshot: Snapshot, clause: Clause) -> Bools:
    # "Boeing-747" is one token, and "Boeing 747" is two.
    hyphenated = _SPACE_BEFORE_NUMBER.sub("-", clause.words)
    tokens = tokenize_queries(snapshot.analyzer, [clause.words, hyphenated])
    both = tuple(tokens.forms[form] for form in tokens.ids.tolist())
    forms, joined = both[: tokens.offsets[1]], both[tokens.offsets[1] :]
    apart = tuple(part for form in forms for part in numbered_parts(form))
    found = np.zeros(snapshot.size, np.bool_)
    for words in {forms, apart, joined}:
        slots = list(snapshot.vocabulary.find(snapshot.analyzer.terms(words))[:, None])
        if clause.prefix:
            slots.append(snapshot.terms_starting_with(clause.prefix))
        if len(slots) == 1:
            found[snapshot.words.matches(slots[0]).docs] = True
        elif slots and all(map(len, slots)):
            for base, segment in zip(snapshot.bases.tolist(), snapshot.segments, strict=False):
                found[base + _in_sequence(segment.words, slots)] = True
    return found


def _in_sequence(layer: Layer, slots: list[Ints]) -> Ints:
    """The documents whose title, or whose body, has a term of each slot in a row."""

    def positions(terms: Ints) -> Ints:
        lists = [layer.postings.positions(term) for term in terms.tolist()]
        return lists[0] if len(lists) == 1 else np.sort(np.concatenate(lists))

    lists = list(map(positions, slots))
    rarest, *others = sorted(range(len(lists)), key=lambda slot: len(lists[slot]))
    starts = lists[rarest] - rarest
    for slot in others:
        starts = starts[locate(lists[slot], starts + slot) >= 0]
    docs = layer.offsets.searchsorted(starts, "right") - 1
    bodies = layer.offsets[docs] + layer.title_sizes[docs]
    limits = np.where(starts < bodies, bodies, layer.offsets[docs + 1])
    return docs[starts + len(slots) <= limits]
