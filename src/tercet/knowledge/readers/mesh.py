"""The National Library of Medicine's XML: MeSH descriptors and supplementary concepts."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from tercet.errors import InputError
from tercet.formats.files import open_binary
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import HIDDEN, PREFERRED, Relation
from tercet.knowledge.readers.options import SourceOptions
from tercet.knowledge.readers.trees import link_trees
from tercet.knowledge.readers.triples import invalid_xml

_RECORDS = {"DescriptorRecord": "Descriptor", "SupplementalRecord": "SupplementalRecord"}
_LINKS: dict[str, Relation] = {
    "HeadingMappedToList": "broader",
    "SeeRelatedList": "related",
    "PharmacologicalActionList": "related",
}


def recognises(path: Path, start: str) -> bool:
    return start.lstrip().startswith("<") and any(f"<{tag}" in start for tag in _RECORDS)


def read(path: Path, builder: GraphBuilder, options: SourceOptions) -> None:
    trees = []
    with open_binary(path) as stream:
        try:
            for _, record in iterparse(stream):
                if record.tag in _RECORDS:
                    concept = _add_record(record, builder, path)
                    numbers = record.iterfind("TreeNumberList/TreeNumber")
                    trees += [(concept, (number.text or "").strip()) for number in numbers]
                    record.clear()
        except ParseError as error:
            raise invalid_xml(path, error.position[0], error.code) from error
    link_trees(trees, builder)


def _add_record(record: Element, builder: GraphBuilder, path: Path) -> int:
    kind = _RECORDS[record.tag]
    identifier = record.findtext(f"{kind}UI", "").strip()
    label = record.findtext(f"{kind}Name/String", "")
    if not identifier:
        raise InputError(f"{path}: the record of {label!r} has no {kind}UI. Get a fresh copy.")
    concept = builder.concept(identifier)
    builder.name(concept, label, PREFERRED)
    for term in record.iterfind("ConceptList/Concept/TermList/Term"):
        flags = HIDDEN if term.get("IsPermutedTermYN") == "Y" else 0
        builder.name(concept, term.findtext("String", ""), flags)
    note = record.findtext("ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote")
    builder.define(concept, note or record.findtext("Note", ""))

    for place, relation in _LINKS.items():
        for other in record.iterfind(f"{place}/*/DescriptorReferredTo/DescriptorUI"):
            builder.link(concept, relation, builder.concept((other.text or "").strip().lstrip("*")))
    return concept
