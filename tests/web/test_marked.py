import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tercet
from tercet.ranking.marked import spans_of_word

PIECES = [
    "Shock waves",
    "shock-wave",
    "wing",
    "Wings",
    "😀",
    "東京都",
    "e\u0301",
    "the",
    "B-52",
    "\n",
]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    glossary = tmp_path_factory.mktemp("marked") / "glossary.csv"
    glossary.write_text("id,label,definition\nC1,shock wave,A sudden front\n")

    def built(documents, knowledge=glossary):
        folder = tmp_path_factory.mktemp("marked")
        return tercet.Index.build(
            documents, folder, knowledge=knowledge, mining=False, model="none"
        )

    return built


@settings(max_examples=20)
@given(st.lists(st.lists(st.sampled_from(PIECES)).map(" ".join), min_size=2, max_size=2))
def test_spans_are_where_a_pattern_finds_them(build, texts):
    title, text = texts
    index = build(
        [{"id": "first", "text": "wing"}, {"id": "d", "title": title, "text": text + " x"}]
    )
    marked = index.marked("d", "wing")
    for stored, marks in (marked.document.title, marked.title), (marked.document.text, marked.text):
        named = re.finditer("(?i)shock.waves?", stored)
        assert marks.mentions == [(*found.span(), "C1") for found in named]
        wings = [found.span() for found in re.finditer("(?i)wings?", stored)]
        assert marks.highlights == wings == spans_of_word(index.snapshot.analyzer, stored, "wing")


def test_a_limit_leaves_out_a_mention_that_crosses_it(build):
    index = build([{"id": "d", "text": "A shock wave, and a shock wave."}])
    marked = index.marked("d", limit=27)
    assert marked.text.mentions == [(2, 12, "C1")]
    assert marked.concepts == {"C1": ("shock wave", "A sudden front", False)}


def test_an_index_without_concepts_still_marks_words(build):
    marked = build([{"id": "d", "text": "A wing"}], "none").marked("d", "wing -tail")
    assert (marked.text.mentions, marked.text.highlights) == ([], [(2, 6)])
