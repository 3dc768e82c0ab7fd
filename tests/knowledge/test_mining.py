from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.knowledge.linker import Linker
from tercet.knowledge.mining import mine
from tercet.text.analyzer import Analyzer


def mined(texts, language="english"):
    analyzer = Analyzer(language)
    return mine(analyzer.tokenize(texts), analyzer)


def test_three_documents_give_terms_abbreviations_and_heads():
    graph = mined(
        [
            "The laminar boundary layer at a high angle of attack, under a shock layer.",
            "Boundary layers in computational fluid dynamics (CFD). A laminar boundary layer.",
            "The shock layer and the angle of attack change the boundary-layer, results show.",
        ]
    )
    terms = {
        graph.ids[c]: (graph.synonyms(c), [graph.labels[b] for b in graph.broader(c)])
        for c in range(len(graph))
    }
    assert terms == {
        "term:angle of attack": ([], []),
        "term:boundary layer": ([], ["layer"]),
        "term:computational fluid dynamics": (["CFD"], []),
        "term:laminar boundary layer": ([], ["boundary layer"]),
        "term:layer": ([], []),
        "term:shock layer": ([], ["layer"]),
    }
    assert graph.mined.all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We saw heat shock proteins (HSPs) here.", {"heat shock proteins": ["HSPs"]}),
        ("Treated with cyclosporine (CsE)", {"cyclosporine": ["CsE"]}),
        ("At the Department of Energy (DOE).", {"Department of Energy": ["DOE"]}),
        ("As the table shows (Fig. 2), in Boston (USA) and in spring (1999).", {}),
    ],
)
def test_abbreviations(text, expected):
    graph = mined([text])
    assert {graph.labels[c]: graph.synonyms(c) for c in range(len(graph))} == expected


def test_french_heads_come_first():
    graph = mined(
        ["La couche limite laminaire.", "Une couche limite laminaire et la couche limite."],
        "french",
    )
    narrow, broad = graph.ids.find(["term:couche limite laminaire", "term:couche limite"])
    assert graph.broader(narrow).tolist() == [broad]


def test_pairs_equal_a_naive_count():
    random = np.random.default_rng(0)
    words = [f"{a}{b}x" for a in "bcdfghjklm" for b in "aeioubcdfg"]
    odds = 1 / np.arange(4, 104)
    draws = random.choice(words, (250, 4, 2), p=odds / odds.sum())
    draws[::20, 0], draws[:2, 1:3] = words[-2:], words[-4:-2]
    texts = [list(map(tuple, text)) for text in draws]
    pairs = Counter(pair for text in texts for pair in text)
    spread = Counter(pair for text in texts for pair in set(text))
    counts = Counter(word for text in texts for pair in text for word in pair)
    expected = {
        f"term:{a} {b}"
        for (a, b), count in pairs.items()
        if spread[a, b] >= 3 and count * 2000 >= 8 * counts[a] * counts[b]
    }
    graph = mined([", ".join(map(" ".join, text)) for text in texts])
    assert expected
    assert {id_ for id_ in graph.ids.tolist() if " " in id_} == expected


PIECES = [
    "shock",
    "wave",
    "of",
    "(SW)",
    "(",
    ")",
    "A",
    "vitamin",
    "2",
    "-",
    "天气很好",
    "😀",
    "\u00ad",
]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map(" ".join), max_size=5))
def test_any_texts_can_be_mined_and_linked(texts):
    analyzer = Analyzer()
    tokens = analyzer.tokenize(texts * 2)
    graph = mine(tokens, analyzer)
    mentions = Linker.build(graph, analyzer).link(tokens)
    assert len(mentions.offsets) == 2 * len(texts) + 1
    for (first, last), size in zip(
        pairwise(mentions.offsets), np.diff(tokens.offsets), strict=True
    ):
        starts = mentions.starts[first:last]
        assert (np.diff(starts) >= 0).all()
        assert (starts + mentions.lengths[first:last] <= size).all()
