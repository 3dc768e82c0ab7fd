import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import command

from tercet import Index
from tercet.errors import InputError
from tercet.rankers import RANKERS
from tercet.ranking.syntax import parse
from tercet.store.loose import LooseStrings
from tercet.strings import StringTable

words = st.sampled_from(["ant", "bee", "cat", "the"])
runs = st.lists(words, max_size=6).map(" ".join)


def found(index, query):
    return sorted(index.search(query, 1000, "bm25").ids)


@given(
    st.lists(st.tuples(runs, runs), min_size=1, max_size=6),
    st.lists(st.lists(words, min_size=1, max_size=3).map(" ".join), min_size=5, max_size=5),
)
def test_a_phrase_stays_within_a_title_or_a_body(tmp_path_factory, documents, phrases):
    records = [{"id": str(n), "title": t, "text": f"{b} end"} for n, (t, b) in enumerate(documents)]
    index = Index.build(records, tmp_path_factory.mktemp("phrases"), model="none")
    for phrase in phrases:
        holders = [str(n) for n, parts in enumerate(documents) if any(phrase in p for p in parts)]
        assert found(index, f'"{phrase}"') == holders
        assert found(index, f'end -"{phrase}"') == [
            r["id"] for r in records if r["id"] not in holders
        ]
    assert not found(index, '"end ant"')


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"shock wave"', "0"),
        ("“shock wave”", "0"),
        ("shock +tube", "1"),
        ("shock -tube", "0"),
        ("shock -tub*", "0"),
        ('"shock wav*"', "0"),
        ("+shock +absent", ""),
        ("shock -absent", "01"),
        ("computat*", "2"),
        ("ECOL*", "3"),
        ("c++ -IL-6", "2"),
        ('"Boeing-747"', "5"),
        ('"to be or not"', "6"),
        ('"激波风洞"', "7"),
        ("风洞 -激波风洞", "8"),
        ('"洞"', "78"),
        ('研究"波风"', "7"),
    ],
)
def test_operators(lexical, query, expected):
    texts = ["Shock waves", "wave shock tube", "C++ computation", "École", "C++ and IL-6",
             "a Boeing 747", "To be, or not to be", "高速激波风洞实验", "激波，风洞"]  # fmt: skip
    assert found(lexical(texts), query) == list(expected)


@pytest.mark.parametrize(
    "text",
    ["C++", "Na+/K+", "IL-6", "heat - transfer", "-5 to +3", "--verbose", "A* search", "a*b",
     "HLA-B*27", '5" or 3" disks', 'what\'s Na+/K+ "pump?', '""', "* + -"],
)  # fmt: skip
def test_what_only_looks_like_an_operator(text):
    assert parse(text) is None


@given(
    st.lists(st.sampled_from([*'"“+-* \0\\([?激', "wing", "jet", "\ud800"]) | st.text(max_size=3))
)
def test_no_typed_text_raises(topical, pieces):
    text = "".join(pieces)
    json.dumps(topical.search(text).todict(explain=True))
    assert len(topical.complete(text)) <= 8


@pytest.mark.parametrize("ranker", RANKERS)
def test_every_ranker_masks_before_it_cuts(topical, ranker):
    hits = topical.search('"shock wave" wing -nozzle', 4, ranker, where="year>=2005")
    assert len(hits) == 4
    for hit in hits:
        text = f"{hit.title}. {hit.text}".lower()
        assert "shock wave" in text and "nozzle" not in text and hit.metadata["year"] >= 2005


def test_batches_obey_operators_and_topics_do_not(topical):
    queries = ["wing", "wing -jet", "flour", "turb*"]
    batch = topical.search_many(queries, 9, "bm25", where="year<2000")
    assert batch == [topical.search(query, 9, "bm25", where="year<2000") for query in queries]
    topics = {"1": "wing -jet"}
    assert list(topical.run(topics, 9)["1"]) == topical.search("wing jet", 9).ids
    assert list(topical.run(topics, 9, operators=True)["1"]) == topical.search("wing -jet", 9).ids


def test_an_expanded_query_keeps_its_operators(topical):
    hits = topical.search('"shock wave" turb* -nozzle', 1000)
    assert topical.search(hits.expanded, 1000).ids == hits.ids
    assert set(topical.search(hits.expanded.drop("wave"), 1000).ids) <= set(hits.ids)


def test_limits_on_a_query(topical):
    assert topical.search("wing " * 20_000, 10**9)
    with pytest.raises(InputError, match="100,000 characters"):
        topical.search("wing " * 20_001)
    with pytest.raises(InputError, match="200 phrases"):
        topical.search(" ".join(f"+w{n}" for n in range(201)))


def edits(a, b):
    table = {(i, j): i + j for i in range(len(a) + 1) for j in range(len(b) + 1)}
    for i, j in ((i, j) for i, j in table if i and j):
        swap = table[i - 2, j - 2] + 1 if min(i, j) > 1 and a[:i][-2:] == b[:j][:-3:-1] else 99
        change = table[i - 1, j - 1] + (a[i - 1] != b[j - 1])
        table[i, j] = min(table[i - 1, j] + 1, table[i, j - 1] + 1, change, swap)
    return table[len(a), len(b)]


@given(st.lists(st.text("abcde", max_size=6), max_size=40), st.text("abc", min_size=3, max_size=6))
def test_near_strings_are_those_of_the_textbook(strings, word):
    numbers, distances = LooseStrings(StringTable.build(strings)).near(word, 2)
    expected = {n: edits(word, s) for n, s in enumerate(strings) if edits(word, s) <= 2}
    assert dict(zip(numbers.tolist(), distances.tolist(), strict=True)) == expected


@pytest.mark.parametrize(
    ("query", "mended"),
    [
        ('"Boundry layre" -nozle', '"Boundary layer" -nozzle'),
        ("suprsonc jet", "supersonic jet"),
        ("supersonic jets", None),
        ("xylophone", None),
    ],
)
def test_suggestions(topical, query, mended):
    assert topical.search(query).suggestion == mended


def test_completions_are_readable_and_commonest_first(lexical, topical):
    index = lexical(["computers compete", "computers", "computation", "company company compete"])
    assert [word.lower() for word in index.complete("comp")] == ["computers", "compete", "company"]
    assert index.complete("old computat") == ["old computation"]
    assert topical.complete("Boundary l", 1) == ["boundary layer"]
    assert topical.complete(" ") == [] and topical.complete("the") == ["therapy"]


def test_the_command_excludes_suggests_and_exports(tmp_path):
    documents = [
        {"id": "=1", "title": "@SUM(A1)", "text": "wing", "tags": ["-a", "b"], "score": 3},
        {"id": "2", "text": "wing heat"},
    ]
    Index.build(documents, tmp_path, model="none")
    result = command("search", tmp_path, "-heat", "wing wnig", "-k5", "--csv")
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert (row["id"], row["title"], row["tags"]) == ("'=1", "'@SUM(A1)", "'-a; b")
    assert row["metadata.score"] == "3" and "Did you mean: -heat wing wing" in result.stderr


@pytest.mark.parametrize("query", ['"covid 19 vaccine"', '"COVID-19 vaccine"'])
def test_a_phrase_matches_a_numbered_name_with_or_without_its_hyphen(lexical, query):
    index = lexical(["COVID-19 vaccine", "Covid 19 vaccine", "Covid vaccine 19"])
    assert sorted(index.search(query).ids) == ["0", "1"]
