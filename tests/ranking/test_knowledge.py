"""Search with a thesaurus: lay words, narrower concepts, and concepts that training never saw."""

import numpy as np
import pytest
from samples import topical_documents

from tercet import Index
from tercet.building.corpus import _credible

GLOSSARY = """id,term,synonyms,broader
mi,myocardial infarction,heart attack,
stemi,STEMI,,mi
pyrexia,pyrexia,fever,
rye,rye bread,pumpernickel,
crusty,loaf crust,,
"""
EXTRA = {
    "synonym": "The patient had a myocardial infarction in the clinic.",
    "narrower": "Therapy after STEMI.",
    "one word": "An attack of wing flutter. The attack passed.",
    "hot": "Pyrexia followed the dose.",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("thesaurus")
    (folder / "glossary.csv").write_text(GLOSSARY)
    documents = topical_documents() + [{"id": id, "text": text} for id, text in EXTRA.items()]
    Index.build(documents, folder / "index", knowledge=folder / "glossary.csv", threads=1)
    (folder / "glossary.csv").unlink()
    return Index.open(folder / "index")


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_a_word_in_no_document_finds_its_synonym(index):
    assert index.search("fever", ranker="bm25") == []
    hit = index.search("fever")[0]
    assert (hit.id, marked(hit)) == ("hot", ["Pyrexia"])


def test_lay_words_find_synonyms_and_narrower_concepts(index):
    hits = {hit.id: hit for hit in index.search("heart attack", k=3)}
    assert marked(hits["synonym"]) == ["myocardial", "infarction"]
    assert marked(hits["narrower"]) == ["STEMI"]


def test_an_unseen_concept_is_composed_from_its_labels_words(index):
    space, graph = index.collection.space, index.snapshot.graph
    crusty = graph.ids.find(["crusty"])
    assert space.concept_rows(crusty).tolist() == [-1]
    words = space.word_directions(index.snapshot.vocabulary.find(["loaf", "crust"])).sum(axis=0)
    np.testing.assert_allclose(
        space.concept_directions(crusty)[0], words / np.linalg.norm(words), atol=1e-6
    )


def test_a_stray_link_does_not_make_a_word_name_a_concept():
    def pair(concept, word):
        return concept << 32 | word

    first = np.array([pair(0, 5), pair(1, 5), pair(1, 6), pair(2, 7)]), np.array([30, 3, 1, 1])
    second = np.array([pair(1, 6)]), np.array([1])
    assert _credible([first, second]).tolist() == [pair(0, 5), pair(1, 6)]
