import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import SUBJECTS, command, topical_documents

from tercet import ExpandedQuery, Index
from tercet.building import neighbours
from tercet.errors import InputError
from tercet.ranking.aspects import Aspects, Pool
from tercet.ranking.query import Query

QUERIES = st.lists(st.sampled_from(",".join(SUBJECTS.values()).split(",")), min_size=1, max_size=4)


@given(QUERIES)
def test_parts_add_up_and_k_only_cuts(topical, words):
    hits = topical.search(" ".join(words), k=200)
    assert [sum(hit.parts.values()) for hit in hits] == pytest.approx(hits.scores)
    assert topical.search(" ".join(words), k=7) == hits[:7]


@given(QUERIES)
def test_an_exported_query_repeats_its_search(topical, words):
    hits = topical.search(" ".join(words))
    again = topical.search(ExpandedQuery.fromdict(hits.expanded.todict()))
    assert again.ids == hits.ids and again.scores == pytest.approx(hits.scores)


def test_edits_change_the_search(topical):
    query = topical.search("wing flour").expanded
    assert topical.search(query.reweight("wing", 20).drop("flour"))[0].id.startswith("flight")
    assert topical.search(query.reweight("Flour", 20).drop("wing"))[0].id.startswith("baking")
    marked = topical.search(query.drop("dose").mark_relevant("medicine-1", "medicine-4"))
    added = {word.lower() for word, weight in marked.expanded.expansion.items() if weight}
    assert added & {"insulin", "kidney", "artery"} and not added & {"dose", "oven", "drag"}
    with pytest.raises(InputError, match="no document with the id"):
        topical.search(query.mark_relevant("nobody"))
    with pytest.raises(InputError, match="weights from 0"):
        query.reweight("wing", float("nan"))


def test_the_command_explains_saves_and_searches_again(topical, tmp_path):
    folder, saved = topical.snapshot.folder, tmp_path / "query.json"
    shown = command("search", folder, "shock wave qqq", "--explain", "--save-query", saved).stdout
    assert all(part in shown for part in ["[term:shock wave]", "Unknown: qqq", "+ vector 0."])
    again = command("search", folder, "--query-file", saved, "--weight", "yeast=50", "-k", 1).stdout
    assert "[baking-" in again


def test_neighbour_mixing_equals_its_dense_statement(topical):
    snapshot, random = topical.snapshot, np.random.default_rng(0)
    table = random.random((snapshot.size, 3)) * (random.random((snapshot.size, 3)) < 0.3)
    docs, columns = table.nonzero()
    aspects = Aspects(columns, docs, table[docs, columns], np.array([1.0, 2.0, 0.5]))
    near, closeness = (snapshot.vector_parts(name)[0] for name in ("neighbours", "closeness"))
    mixed = 0.6 * table + 0.4 * np.einsum("dn,dna->da", closeness, table[near])
    pool = np.array([9, 2, 77])
    scores = aspects.scores(snapshot.size, 0.6)[pool]
    scores += aspects.neighbour_gains(Pool(snapshot, pool), 0.6)
    assert scores == pytest.approx((mixed / (mixed + 1))[pool] @ aspects.weights, abs=1e-5)


@pytest.mark.parametrize("exact_documents", [10_000, 100])
def test_neighbours_are_the_nearest_documents(monkeypatch, exact_documents):
    monkeypatch.setattr(neighbours, "EXACT_DOCUMENTS", exact_documents)
    monkeypatch.setattr(neighbours, "_CELL_SIZE", 30)
    random = np.random.default_rng(0)
    vectors = np.repeat(random.normal(size=(30, 16)), 40, axis=0) + random.normal(
        0, 0.3, (1200, 16)
    )
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    expected = np.argsort(-vectors @ vectors.T, axis=1)[:, 1 : neighbours.NEIGHBOURS + 1]
    found = neighbours.neighbour_arrays(vectors)["neighbours"]
    assert np.mean([np.isin(a, b).mean() for a, b in zip(expected, found, strict=True)]) > 0.99


@given(QUERIES)
def test_the_shortcut_for_large_collections_keeps_the_leaders(topical, words):
    query = " ".join(words)
    assert topical.search(query, exhaustive=0).ids == topical.search(query).ids


@given(QUERIES, st.sampled_from(["tercet", "bm25", "ql", "rm3", "semantic"]))
def test_the_mask_comes_before_feedback_and_the_cut(topical, words, name):
    from tercet.rankers import ranker_named

    allowed = np.arange(150) % 2 == 0
    query = Query(topical.snapshot, " ".join(words), allowed)
    docs = ranker_named(name, {}).rank(topical.collection, query, 5).docs
    assert len(docs) == 5 and allowed[docs].all()


@pytest.fixture(scope="module")
def with_known_items(tmp_path_factory):
    documents = topical_documents()
    for number in (3, 40, 77):
        documents[number]["text"] += " Thanks to Okonkwo."
    documents += [
        {"id": "exact", "title": "The Wing", "text": "A short note."},
        {"id": "plural", "title": "Wings", "text": "Wing, wing and wing."},
        {"id": "stop", "title": "The Who", "text": "A band."},
        {"id": "chinese", "title": "东京天气", "text": "很好"},
        {"id": "longer", "title": "东京天气预报", "text": "东京天气 " * 3},
        {"id": "variant", "text": "The statistician ate a loaf."},
        {"id": "stem", "text": "Statistics of dough."},
    ]
    return Index.build(documents, tmp_path_factory.mktemp("known"), threads=1)


@pytest.mark.parametrize(
    ("query", "leaders"),
    [
        ("Okonkwo", {"flight-3", "medicine-40", "baking-77"}),
        ("the wing", {"exact"}),
        ("Wings", {"plural"}),
        ("The Who", {"stop"}),
        ("statistics", {"stem", "variant"}),
    ],
)
def test_known_items_come_first(with_known_items, query, leaders):
    assert set(with_known_items.search(query, k=len(leaders)).ids) == leaders


def test_a_variant_is_highlighted_where_it_was_matched(with_known_items):
    hits = {hit.id: hit for hit in with_known_items.search("statistics", k=2)}
    assert hits["variant"].highlights == [(4, 16)] and hits["stem"].highlights == [(0, 10)]
    assert with_known_items.rerank("statistics", {"variant": 1.0})[0].highlights == [(4, 16)]
    assert with_known_items.marked("variant", "statistics").text.highlights == [(4, 16)]


def test_a_chinese_title_counts_as_exact(with_known_items):
    exact, longer = with_known_items.search("东京天气", k=2)
    assert exact.id == "chinese" and exact.parts["known item"] > 1.5 > longer.parts["known item"]


def test_a_word_can_be_dropped_in_any_of_its_forms(topical):
    query = topical.search("wing").expanded
    assert query.expansion["lift"]
    assert topical.search(query.drop("lifts")) == topical.search(query.drop("lift"))
