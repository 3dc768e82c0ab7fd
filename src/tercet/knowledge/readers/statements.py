"""What a table says of its terms, resolved into concepts and links."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import PREFERRED
from tercet.knowledge.readers.trees import link_trees


class Statement(NamedTuple):
    """Something said of the term with an id: its name, a synonym, a broader term and so on."""

    subject: str
    role: str
    value: str


def add_statements(statements: list[Statement], builder: GraphBuilder) -> None:
    terms: dict[str, dict[str, None]] = defaultdict(dict)
    for subject, role, value in statements:
        if role == "term":
            terms[subject][value] = None
    find = _finder(statements, terms)
    uses: dict[str, list[str]] = defaultdict(list)
    links, trees = [], []
    for subject, role, value in statements:
        if role == "tree":
            trees.append((builder.concept(subject), value))
        elif role == "synonym":
            builder.name(builder.concept(subject), value)
        elif role == "definition":
            builder.define(builder.concept(subject), value)
        elif role == "obsolete":
            builder.retire(builder.concept(subject))
        elif role != "term" and (other := find(value)) and other != subject:
            terms.setdefault(other, {value: None})
            if role == "use":
                uses[subject].append(other)
            else:
                links.append((subject, role, other))

    def preferred(subject: str) -> list[int]:
        found = [subject]
        for term in found:
            found += [other for other in uses.get(term, ()) if other not in found]
        return [builder.concept(term) for term in found if term not in uses] or [
            builder.concept(min(found))
        ]

    concepts = {subject: preferred(subject) for subject in terms}
    for subject, names in terms.items():
        for concept in concepts[subject]:
            for rank, name in enumerate(names):
                builder.name(concept, name, 0 if rank or subject in uses else PREFERRED)
    for subject, role, other in links:
        source, target = concepts[subject][0], concepts[other][0]
        if role in ("narrower", "part"):
            source, target = target, source
        if role == "related":
            builder.link(source, "related", target)
        else:
            builder.link(source, "whole" if role in ("whole", "part") else "broader", target)
    link_trees(trees, builder)


def _finder(
    statements: list[Statement], terms: dict[str, dict[str, None]]
) -> Callable[[str], str | None]:
    """Finds a reference by id, term or synonym. An unknown term is new; an unknown id dangles."""
    exact: dict[str, str] = {}
    for wanted in ("term", "synonym"):
        for subject, role, value in statements:
            if role == wanted:
                exact.setdefault(value, subject)
    exact |= {subject: subject for subject in terms}
    folded = {name.casefold(): subject for name, subject in reversed(exact.items())}
    has_ids = any(subject not in names for subject, names in terms.items())

    def find(reference: str) -> str | None:
        known = exact.get(reference) or folded.get(reference.casefold())
        if known is None and not (has_ids and re.fullmatch(r"\S*[\d:_]\S*", reference)):
            known = folded[reference.casefold()] = reference
        return known

    return find
