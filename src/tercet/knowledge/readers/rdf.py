"""SKOS thesauri and OWL ontologies."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import HIDDEN, PREFERRED, SILENT, Relation
from tercet.knowledge.readers.obo import SCOPES
from tercet.knowledge.readers.options import SourceOptions
from tercet.knowledge.readers.triples import BASE, RDF, RDFS, SKOS, local_name, read_triples

_OWL = "http://www.w3.org/2002/07/owl#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_ISO = "http://purl.org/iso25964/skos-thes#"
_OBO = "http://purl.obolibrary.org/obo/"
_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"

_LABEL, _TYPE, _SUBCLASS = RDFS + "label", RDF + "type", RDFS + "subClassOf"
_NAMES = {
    **{space + "prefLabel": (PREFERRED, 1.0) for space in (SKOS, _XL)},
    _LABEL: (PREFERRED, 1.0),
    **{space + "altLabel": (0, 1.0) for space in (SKOS, _XL)},
    **{space + "hiddenLabel": (HIDDEN, 1.0) for space in (SKOS, _XL)},
    _OBO + "IAO_0000118": (0, 1.0),
    **{f"{_IN_OWL}has{scope.title()}Synonym": value for scope, value in SCOPES.items()},
}
"""Flags and counts. The first of these that a concept has gives its label."""
_DEFINITIONS = [SKOS + "definition", _OBO + "IAO_0000115", SKOS + "scopeNote", RDFS + "comment"]
_UPWARD: dict[str, Relation] = {
    **dict.fromkeys([SKOS + "broader", SKOS + "broadMatch", _SUBCLASS], "broader"),
    **dict.fromkeys([_ISO + "broaderGeneric", _ISO + "broaderInstantial"], "broader"),
    **dict.fromkeys([SKOS + "related", SKOS + "relatedMatch"], "related"),
    **dict.fromkeys([SKOS + "exactMatch", SKOS + "closeMatch"], "related"),
    _ISO + "broaderPartitive": "whole",
}
_DOWNWARD: dict[str, Relation] = {
    **dict.fromkeys([SKOS + "narrower", SKOS + "narrowMatch"], "broader"),
    **dict.fromkeys([_ISO + "narrowerGeneric", _ISO + "narrowerInstantial"], "broader"),
    _ISO + "narrowerPartitive": "whole",
}
_PART_OF = ("bfo 0000050", "part of", "is part of")
_CLASSES = {_OWL + "Class", RDFS + "Class"}
_APPARATUS = {SKOS + "ConceptScheme", _OWL + "Ontology", _XL + "Label", RDFS + "Datatype"}
_GROUPS = {SKOS + "Collection", SKOS + "OrderedCollection"}
_STANDARDS = "http://www.w3.org/"
_WANTED = {
    *_NAMES, *_DEFINITIONS, *_UPWARD, *_DOWNWARD, _TYPE, _XL + "literalForm",
    _OWL + "deprecated", _OWL + "onProperty", _OWL + "someValuesFrom",
}  # fmt: skip


class _Fact(NamedTuple):
    subject: str
    value: str
    language: str | None


_Facts = dict[str, list[_Fact]]


def read(path: Path, builder: GraphBuilder, options: SourceOptions) -> None:
    facts = _gather(path)
    unwanted = _not_concepts(facts)

    def concept(iri: str) -> int:
        return builder.concept(iri.removeprefix(BASE))

    names = [(fact, how) for fact, how in _names(facts) if fact.subject not in unwanted]
    tags = {fact.language for fact, _ in names}
    spoken = {tag for tag in tags if options.speaks(tag)}
    if tags and not spoken:
        raise options.unspoken(path, set(filter(None, tags)))
    named = set()
    for fact, (flags, count) in names:
        if fact.language in spoken:
            named.add(fact.subject)
            builder.name(concept(fact.subject), fact.value, flags, count)
    for fact, _ in names:
        if fact.subject not in named:  # not translated, but the hierarchy runs through it
            named.add(fact.subject)
            builder.name(concept(fact.subject), fact.value, SILENT)
    for iri, kind, _ in facts[_TYPE]:
        if kind in _CLASSES and iri not in named and iri not in unwanted:
            name = local_name(iri)
            if sum(map(str.isdigit, name)) < 3:  # a name, not the code of an imported class
                builder.name(concept(iri), name)
    for predicate in _DEFINITIONS:
        for fact in facts[predicate]:
            if options.speaks(fact.language):
                builder.define(concept(fact.subject), fact.value)
    for iri, value, _ in facts[_OWL + "deprecated"]:
        if value.lower() in ("true", "1"):
            builder.retire(concept(iri))
    for source, relation, target in _links(facts):
        builder.link(concept(source), relation, concept(target))


def _gather(path: Path) -> _Facts:
    """A thesaurus may say what a thing is after it has named it, so nothing is judged yet."""
    from pyoxigraph import BlankNode, Literal, NamedNode

    facts: _Facts = defaultdict(list)
    for triple in read_triples(path):
        if (predicate := triple.predicate.value) in _WANTED:
            subject, value = triple.subject, triple.object
            if type(value) is Literal:
                text, language = value.value, value.language
            else:
                text, language = value.value if type(value) is NamedNode else str(value), None
            iri = str(subject) if type(subject) is BlankNode else subject.value
            facts[predicate].append(_Fact(iri, text, language))
    return facts


def _names(facts: _Facts) -> Iterator[tuple[_Fact, tuple[int, float]]]:
    forms = {fact.subject: fact for fact in facts[_XL + "literalForm"]}
    for predicate, how in _NAMES.items():
        for fact in facts[predicate]:
            if not predicate.startswith(_XL):
                yield fact, how
            elif form := forms.get(fact.value):
                yield form._replace(subject=fact.subject), how


def _not_concepts(facts: _Facts) -> set[str]:
    """Schemes, properties and the like; in a thesaurus, all that SKOS does not describe."""
    mentioned = {fact.subject for some in facts.values() for fact in some}
    unwanted = {iri for iri in mentioned if iri.startswith((_STANDARDS, "_:"))}
    concepts = set()
    for iri, kind, _ in facts[_TYPE]:
        if kind == SKOS + "Concept":
            concepts.add(iri)
        elif kind in _APPARATUS or kind in _GROUPS or kind.endswith("Property"):
            unwanted.add(iri)
    if concepts:
        labels = (facts[space + "prefLabel"] for space in (SKOS, _XL))
        unwanted |= mentioned - concepts - {fact.subject for some in labels for fact in some}
    return unwanted - concepts


def _links(facts: _Facts) -> Iterator[tuple[str, Relation, str]]:
    properties = {fact.subject: fact.value for fact in facts[_OWL + "onProperty"]}
    fillers = {fact.subject: fact.value for fact in facts[_OWL + "someValuesFrom"]}
    for predicate, relation in _UPWARD.items():
        for source, target, _ in facts[predicate]:
            if target in fillers:  # "a finger is part of some hand"
                is_part = local_name(properties.get(target, "")).lower() in _PART_OF
                yield source, "whole" if is_part else "related", fillers[target]
            else:
                yield source, relation, target
    for predicate, relation in _DOWNWARD.items():
        for target, source, _ in facts[predicate]:
            yield source, relation, target
    for individual, kind, _ in facts[_TYPE]:
        if not kind.startswith(_STANDARDS):
            yield individual, "broader", kind
