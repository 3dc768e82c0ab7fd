"""DBpedia's dumps of Wikipedia, in any number of files and in any order."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import ANY_CASE, CASED, GENERAL, HIDDEN, LINKED, PREFERRED, SILENT
from tercet.knowledge.readers.options import SourceOptions
from tercet.knowledge.readers.triples import RDF, RDFS, SKOS, local_name, read_triples
from tercet.progress import task

ONTOLOGY = "http://dbpedia.org/ontology/"

_FIRST_LINE = re.compile(r"(?:\s*#.*\n)*\s*<https?://(?:[\w-]+\.)?dbpedia\.org/resource/")
_ANCHOR, _LABEL = ONTOLOGY + "wikiPageWikiLinkText", RDFS + "label"
_PAGE_LINK, _REDIRECT = ONTOLOGY + "wikiPageWikiLink", ONTOLOGY + "wikiPageRedirects"
_DISAMBIGUATES, _TYPE = ONTOLOGY + "wikiPageDisambiguates", RDF + "type"
_ABSTRACTS = {RDFS + "comment", ONTOLOGY + "abstract"}
_BROADER = {
    "http://purl.org/linguistics/gold/hypernym",
    "http://purl.org/dc/terms/subject",
    SKOS + "broader",
}
_WANTED = {_ANCHOR, _LABEL, _PAGE_LINK, _REDIRECT, _DISAMBIGUATES, _TYPE, *_ABSTRACTS, *_BROADER}
_FIRST_SENTENCE = re.compile(r".{40,240}?[a-z)]{2}\.(?= [A-Z ]|$)|.{0,240}(?!\S)", re.DOTALL)
_MANY_ANCHORS = 1_000_000
"""Among more than this, an anchor that leads to a page only once is noise."""
_MENTIONED, _DESCRIBED, _LABELLED = range(3)


def recognises(path: Path, start: str) -> bool:
    return bool(_FIRST_LINE.match(start))


def page_iri(title: str, language: str = "en") -> str:
    """The IRI that DBpedia gives a Wikipedia page."""
    host = "dbpedia.org" if language == "en" else f"{language}.dbpedia.org"
    name = re.sub(r'["%?\\^`]', lambda found: f"%{ord(found[0]):02X}", "_".join(title.split()))
    return f"http://{host}/resource/{name}"


def title_of(iri: str) -> str:
    return unquote(iri.partition("/resource/")[2] or iri.rpartition("/")[2]).replace("_", " ")


def name_page(builder: GraphBuilder, page: int, iri: str, title: str) -> None:
    """Categories and classes group pages, and are not looked for in text."""
    if iri.startswith(ONTOLOGY):
        builder.name(page, local_name(iri), PREFERRED | SILENT)
    elif "/resource/Category:" in iri:
        builder.name(page, title.removeprefix("Category:"), PREFERRED | SILENT)
    else:
        # Every title starts with a capital, so only a later one marks a proper name.
        rest = title[1:].partition(" (")[0]
        builder.name(page, title, PREFERRED | ANY_CASE * (rest == rest.lower()))


def read(paths: Sequence[Path], builder: GraphBuilder, options: SourceOptions) -> None:
    builder.begin_source(GENERAL | CASED | LINKED)
    dump = _Dump(builder, options)
    for path in paths:
        dump.read(path)
    if dump.tags and not any(dump.tags.values()):
        raise options.unspoken(paths[0], set(filter(None, dump.tags)))
    for page in np.flatnonzero(np.asarray(dump.states) == _DESCRIBED).tolist():
        iri = builder.identifier(page)
        name_page(builder, page, iri, title_of(iri))
    if dump.anchors > _MANY_ANCHORS:
        builder.drop_lone_hidden_names()


class _Dump:
    def __init__(self, builder: GraphBuilder, options: SourceOptions) -> None:
        self._builder, self._options = builder, options
        self.states = bytearray()
        self.tags: dict[str | None, bool] = {}
        self.anchors = 0

    def _page(self, iri: str, state: int) -> int:
        page, states = self._builder.concept(iri), self.states
        if page >= len(states):
            states.extend(bytes(page + 1024))
        if states[page] < state:
            states[page] = state
        return page

    def read(self, path: Path) -> None:
        builder, tags, page_of = self._builder, self.tags, self._page
        with task(f"Reading {path.name}", path.stat().st_size) as advance:
            for triple in read_triples(path, advance):
                predicate = triple.predicate.value
                if predicate not in _WANTED:
                    continue
                iri, value = triple.subject.value, triple.object
                tag = getattr(value, "language", None)
                if tag:
                    if tag not in tags:
                        tags[tag] = self._options.speaks(tag)
                    if not tags[tag]:
                        continue
                if predicate == _ANCHOR:
                    self.anchors += 1
                    builder.name(page_of(iri, _DESCRIBED), value.value, HIDDEN)
                elif predicate == _LABEL:
                    name_page(builder, page_of(iri, _LABELLED), iri, value.value)
                else:
                    self._state(page_of(iri, _DESCRIBED), predicate, value.value)

    def _state(self, page: int, predicate: str, value: str) -> None:
        builder = self._builder
        if predicate == _PAGE_LINK:
            builder.link(self._page(value, _MENTIONED), "citing", page)
        elif predicate == _REDIRECT:
            builder.redirect(page, self._page(value, _DESCRIBED))
        elif predicate == _DISAMBIGUATES:
            builder.retire(page)
            title = title_of(builder.identifier(page)).removesuffix(" (disambiguation)")
            builder.name(self._page(value, _MENTIONED), title, HIDDEN, 0.5)
        elif predicate in _ABSTRACTS:
            sentence = _FIRST_SENTENCE.match(value)
            builder.define(page, sentence[0] if sentence else value[:240])
        elif predicate != _TYPE or value.startswith(ONTOLOGY):
            builder.link(page, "broader", self._page(value, _DESCRIBED))
