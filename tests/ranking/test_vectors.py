import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import numbered, topical_documents

from tercet import Index
from tercet.building import segments
from tercet.ranking.streams import Placed, interleave


@pytest.mark.parametrize("ranker", ["tercet", "semantic"])
def test_vectors_find_the_subject_beyond_the_word(topical, ranker):
    holders = set(topical.search("yeast", k=999, ranker="bm25").ids)
    found = topical.search("yeast", k=45, ranker=ranker).ids
    assert all(id.startswith("baking") for id in found)
    assert set(found) - holders


def test_related_words_concepts_and_documents(topical):
    near = topical.related("insulin", k=2)
    assert {concept.label.lower() for concept in near.concepts} == {
        "blood pressure",
        "heart failure",
    }
    assert all(document.id.startswith("medicine") for document in near.documents)
    assert "insulin" not in [word.label for word in near.words]
    others = [document.id for document in topical.related(doc="flight-0").documents]
    assert "flight-0" not in others and all(id.startswith("flight") for id in others)


@pytest.mark.parametrize("model", ["tercet", "pv", "sd2v", "sd2vr"])
@pytest.mark.parametrize(
    "texts", [["red fox"], ["red fox", "", "blue whale"], ["", "?", "the fox"]]
)
def test_tiny_collections_work(tmp_path, model, texts):
    index = Index.build(numbered(texts), tmp_path, model=model)
    assert "fox" in index.search("fox")[0].text
    assert index.search("unheard") == []


def test_an_unknown_query_says_why(topical):
    hits = topical.search("xylophone quokka")
    assert hits == [] and "xylophone, quokka" in hits.message


def test_one_thread_repeats_exactly(tmp_path, topical):
    again = Index.build(topical_documents(), tmp_path, threads=1)
    assert again.search("wing drag", k=50) == topical.search("wing drag", k=50)


def test_a_build_in_several_segments_ranks_as_well(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "BATCH_CHARACTERS", 3000)
    monkeypatch.setattr(segments, "SEGMENT_TOKENS", 2000)
    index = Index.build(topical_documents(), tmp_path)
    assert index.info()["segments"] > 2
    assert all(id.startswith("flight") for id in index.search("shock wave", k=45).ids)


@given(st.data())
def test_interleaving_loses_no_word_or_concept(data):
    rows = np.array(data.draw(st.lists(st.integers(-1, 5), min_size=1, max_size=12)), np.int32)
    cut = data.draw(st.integers(0, len(rows)))
    heads = np.array(data.draw(st.lists(st.integers(0, len(rows) - 1), max_size=6)), np.int64)
    concepts = 10 + np.arange(len(heads), dtype=np.int32)
    shard = interleave(
        rows, np.array([0, cut, len(rows)]), Placed(heads, np.ones_like(heads), concepts)
    )
    for text, (start, stop) in enumerate([(0, cut), (cut, len(rows))]):
        part = slice(*shard.offsets[text : text + 2])
        assert [w for w in shard.words[part] if w >= 0] == [w for w in rows[start:stop] if w >= 0]
        inside = concepts[(heads >= start) & (heads < stop)]
        assert sorted(c for c in shard.concepts[part] if c >= 0) == inside.tolist()


def test_a_documents_vector_is_the_weighted_sum_of_its_terms(topical):
    collection, docs = topical.collection, np.arange(len(topical))
    space, sums = collection.space, np.zeros((len(docs), collection.space.dimensions))
    for weighting, directions, share in [
        (collection.words(title=3), space.word_directions, 1),
        (collection.concepts(title=3), space.concept_directions, 0.7),
    ]:
        bags = weighting.field.bags(docs)
        weights = weighting.saturated(weighting.frequencies(bags), bags.docs)
        weights *= share * weighting.importance(bags.terms)
        np.add.at(sums, bags.docs, weights[:, None] * directions(bags.terms))
    sums /= np.linalg.norm(sums, axis=1, keepdims=True)
    np.testing.assert_allclose(space.documents(docs), space.centred(sums), atol=1e-5)
