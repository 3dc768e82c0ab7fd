import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import HIDDEN, MINED, PREFERRED, ConceptGraph
from tercet.knowledge.sources import combine

EDGES = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=25)


def graph_of(edges, kind=0, prefix="c"):
    builder = GraphBuilder()
    builder.begin_source(kind)
    for number in range(8):
        builder.name(builder.concept(f"{prefix}{number}"), f"{prefix} née {number}")
    for narrow, broad in edges:
        builder.link(narrow, "broader", broad)
    return builder.build()


@given(EDGES)
def test_descendants_are_the_transitive_closure_even_with_cycles(edges):
    reach = np.zeros((8, 8), bool)
    for narrow, broad in edges:
        reach[broad, narrow] = True
    for _ in range(3):
        reach |= reach @ reach
    graph = graph_of(edges)
    for concept in range(8):
        expected = set(np.flatnonzero(reach[concept])) - {concept}
        assert sorted(graph.descendants(concept, 100)) == sorted(expected)
        assert len(graph.descendants(concept, 2)) == min(2, len(expected))
    assert sorted(map(tuple, graph.links())) == sorted({(a, b) for a, b in edges if a != b})


@given(EDGES, EDGES)
def test_dropping_mined_terms_gives_the_source_back(mined_edges, edges):
    source = graph_of(edges)
    both = combine([graph_of(mined_edges, MINED, "m"), source])
    assert both.mined.tolist() == [True] * 8 + [False] * 8
    assert both.ids.find(["c3"])[0] == 11
    assert both.broader(11).tolist() == (source.broader(3) + 8).tolist()
    again = both.without_mined()
    assert all(np.array_equal(again.arrays[name], source.arrays[name]) for name in source.arrays)


def test_names_merge_and_dangling_or_obsolete_concepts_vanish(tmp_path):
    builder = GraphBuilder()
    ghost, old, flu, lung = map(builder.concept, ["ghost", "old", "flu", "lung"])
    builder.name(flu, "flue", HIDDEN)
    builder.name(lung, "lung")
    builder.name(flu, "grippe", count=2)
    builder.name(flu, "Influenza", PREFERRED)
    builder.name(flu, "grippe", count=3)
    builder.name(old, "catarrh")
    builder.retire(old)
    builder.define(flu, "A viral disease.")
    builder.define(flu, "A second definition.")
    for target in (ghost, old):
        builder.link(flu, "broader", target)
    builder.link(flu, "whole", lung)
    mapped = {}
    for name, array in builder.build().arrays.items():
        np.save(tmp_path / f"{name}.npy", array)
        mapped[name] = np.load(tmp_path / f"{name}.npy", mmap_mode="r")
    graph = ConceptGraph(mapped)
    assert graph.ids.tolist() == ["flu", "lung"]
    assert graph.labels.tolist() == ["Influenza", "lung"]
    assert graph.synonyms(0) == ["grippe"]
    assert graph.names().counts.tolist() == [1, 5, 1, 1]
    assert [graph.definition(0), graph.definition(1)] == ["A viral disease.", ""]
    assert graph.broader(0).tolist() == []
    assert [graph.wholes(0).tolist(), graph.related(1).tolist()] == [[1], [0]]


def test_only_iris_are_shared_between_sources():
    builder = GraphBuilder()
    for name in ("first", "second"):
        builder.begin_source()
        builder.name(builder.concept("1"), name)
        builder.name(builder.concept("http://example.org/1"), name)
    graph = builder.build()
    assert graph.ids.tolist() == ["1", "http://example.org/1", "1"]
    assert graph.synonyms(1) == ["second"]
