import pytest
from hypothesis import given
from hypothesis import strategies as st


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_the_passage_with_most_query_words_is_shown(lexical):
    filler = "Nothing much is said here. " * 40
    text = f"A shock came. {filler}Then the  Shock\nwaves met. {filler}"
    hit = lexical([text, "other"]).search("shock wave")[0]
    assert hit.snippet.startswith("… ") and hit.snippet.endswith(" …")
    assert "Then the Shock waves met." in hit.snippet
    assert marked(hit) == ["Shock", "waves"]


def test_overlapping_pairs_are_one_highlight(lexical):
    hit = lexical(["今天东京天气很好。"]).search("东京天气")[0]
    assert (hit.snippet, marked(hit)) == ("今天东京天气很好。", ["东京天气"])
    assert marked(lexical(["东京天气"]).search("京")[0]) == ["京"]


PIECES = st.lists(
    st.sampled_from(["cats", "dog", "😀", "é", "\n", "天气", ".", "vitamin A"]), max_size=90
)


@given(PIECES, PIECES)
def test_highlights_cover_the_matching_words(lexical, before, after):
    hit = lexical([" ".join([" ", *before, "Cat", *after])]).search("cat")[0]
    assert marked(hit) and set(marked(hit)) <= {"Cat", "cats"}


@pytest.mark.parametrize(
    "before", ["=" * 900, "a" + " " * 900, "see " + "x" * 700, "- " * 400, ("long" * 25 + " ") * 9]
)
def test_what_comes_before_a_match_cannot_push_it_out(lexical, before):
    assert marked(lexical([f"{before} needle here"]).search("needle")[0]) == ["needle"]
