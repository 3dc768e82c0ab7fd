import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tercet
from tercet.arrays import offsets_of
from tercet.knowledge.sources import read_knowledge
from tercet.knowledge.tagme import relatedness
from tercet.text.analyzer import Analyzer

PAGE, ONTOLOGY = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
LABEL, ABSTRACT = (f"http://www.w3.org/2000/01/rdf-schema#{name}" for name in ("label", "comment"))


def says(page, predicate, text, times=1):
    return f'<{PAGE}{page}> <{predicate}> "{text}"@en .\n' * times


def links(page, predicate, *others):
    return "".join(f"<{PAGE}{page}> <{predicate}> <{PAGE}{other}> .\n" for other in others)


def anchor(page, text, times):
    return says(page, ONTOLOGY + "wikiPageWikiLinkText", text, times)


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    planet, metal = "Mercury_(planet)", "Mercury_(element)"
    redirect, link = ONTOLOGY + "wikiPageRedirects", ONTOLOGY + "wikiPageWikiLink"
    files = {
        "anchors": anchor(metal, "Mercury", 70)
        + anchor("Hermes_Star", "Mercury", 30)
        + anchor("Venus", "Venus", 50)
        + anchor("Year", "year", 2),
        "labels": "# started 2015\n"
        + "".join(says(page, LABEL, page.replace("_", " ")) for page in (planet, metal, "Orbit"))
        + says("Quicksilver", LABEL, "Quicksilver")
        + f'<{PAGE}Orbit> <{LABEL}> "Umlaufbahn"@de .\n',
        "redirects": links("Quicksilver", redirect, "Hg")
        + links("Hg", redirect, metal)
        + links("Hermes_Star", redirect, planet)
        + links("Ping", redirect, "Pong")
        + links("Pong", redirect, "Ping"),
        "links": "".join(links(f"Sky{n}", link, planet, "Venus", "Year", "Red") for n in range(5))
        + "".join(links(f"Lab{n}", link, metal) for n in range(30)),
        "abstracts": "".join(says(f"Lab{n}", ABSTRACT, "It opened last year.") for n in range(30)),
        "hypernyms": links("Venus", "http://purl.org/linguistics/gold/hypernym", "Planet"),
    }
    folder = tmp_path_factory.mktemp("dbpedia")
    for name, content in files.items():
        (folder / f"{name}_en.ttl").write_text(content)
    return folder


def pages(text, source):
    return [mention.concept.removeprefix(PAGE) for mention in tercet.link(text, source)]


def test_files_may_come_in_any_order(dump):
    for sources in ([dump], sorted(dump.iterdir(), reverse=True)):
        graph = read_knowledge(sources, Analyzer())
        metal, venus, alias, red_link = graph.ids.find(
            [PAGE + name for name in ("Mercury_(element)", "Venus", "Quicksilver", "Red")]
        )
        assert (graph.labels[metal], alias, red_link) == ("Mercury (element)", -1, -1)
        assert sorted(graph.synonyms(metal)) == ["Hg", "Quicksilver"]
        assert [graph.labels[broader] for broader in graph.broader(venus)] == ["Planet"]


def test_titles_match_in_small_letters(dump):
    assert pages("In Paris, quicksilver went into orbit. Umlaufbahn", dump) == [
        "Mercury_(element)", "Orbit",
    ]  # fmt: skip


def test_shared_in_links_overrule_commonness(dump):
    assert pages("We saw Mercury", dump) == ["Mercury_(element)"]
    assert pages("We saw Mercury and Venus", dump) == ["Mercury_(planet)", "Venus"]


def test_a_seldom_linked_anchor_is_kept_only_with_support(dump):
    assert pages("a year of quicksilver", dump) == ["Mercury_(element)"]
    assert pages("a year on Venus", dump) == ["Year", "Venus"]


IN_LINKS = st.sets(st.integers(0, 40), max_size=30)


@given(IN_LINKS, IN_LINKS)
def test_relatedness_is_milne_and_wittens(one, other):
    few, many = sorted([len(one), len(other)])
    expected = 0
    if one & other:
        distance = (math.log(many) - math.log(len(one & other))) / (math.log(100) - math.log(few))
        expected = max(0, 1 - distance)
    arrays = offsets_of([len(one), len(other)]), np.array(sorted(one) + sorted(other), np.int32)
    for run in (relatedness.interpreted, relatedness.compiled):
        assert run(0, 1, *arrays, 100) == pytest.approx(expected)
