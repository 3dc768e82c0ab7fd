import subprocess
import sys
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.building.workers import in_order
from tercet.errors import DamagedIndexError
from tercet.knowledge import linker as linker_module
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.english import singular_key
from tercet.knowledge.graph import MINED, PREFERRED
from tercet.knowledge.linker import Linker
from tercet.text.analyzer import Analyzer

ENGLISH = Analyzer()


def linker_of(source, mined=None, broader=(), analyzer=ENGLISH):
    builder = GraphBuilder()
    numbers = {}
    for kind, concepts in ((0, source), (MINED, mined or {})):
        builder.begin_source(kind)
        for identifier, names in concepts.items():
            numbers[identifier] = builder.concept(identifier)
            for place, name in enumerate(names.split("|")):
                builder.name(numbers[identifier], name, 0 if place else PREFERRED)
    for narrow, broad in broader:
        builder.link(numbers[narrow], "broader", numbers[broad])
    return Linker.build(builder.build(), analyzer)


def found(linker, *texts, **options):
    tokens = linker.analyzer.tokenize(texts)
    mentions = linker.link(tokens, **options)
    results = []
    for number, text in enumerate(texts):
        results.append([])
        for row in range(*mentions.offsets[number : number + 2]):
            first = tokens.offsets[number] + mentions.starts[row]
            span = text[tokens.starts[first] : tokens.ends[first + mentions.lengths[row] - 1]]
            results[-1].append((span, linker.graph.ids[mentions.concepts[row]]))
    return results[0] if len(texts) == 1 else results


MEDICINE = linker_of(
    {
        "scd": "Anemia, Sickle Cell",
        "anemia": "Anemia",
        "aids": "Acquired Immunodeficiency Syndrome|AIDS",
        "who": "World Health Organization|WHO",
        "hiv": "HIV",
        "organ": "Organs",
        "mouse": "Mice",
        "vitamin-a": "Vitamin A",
        "il6": "IL-6",
        "meniere": "Ménière's Disease",
        "ms": "Multiple Sclerosis|MS",
        "spectrometry": "Mass Spectrometry",
        "cold": "Cold|Common Cold",
        "chill": "Low Temperature|Cold",
        "frost": "Frost",
        "snow": "Snow",
        "weather": "Weather|天气",
        "mercury": "Mercury (planet)",
    },
    broader=[("chill", "weather"), ("frost", "chill"), ("snow", "chill")],
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("😀 sickle-cell anemias", [("sickle-cell anemias", "scd")]),
        ("Anemia, Sickle Cell", [("Anemia, Sickle Cell", "scd")]),
        ("A sickle cell. Anemia followed.", [("Anemia", "anemia")]),
        ("The WHO asks who aids those with AIDS.", [("WHO", "who"), ("AIDS", "aids")]),
        ("who aids first aid", []),
        ("hiv in a mouse", [("hiv", "hiv"), ("mouse", "mouse")]),
        ("WHO HAS SEEN AN ORGAN LIKE THIS ONE", [("ORGAN", "organ")]),
        ("An organization's organ", [("organ", "organ")]),
        ("Give vitamin A and IL6.", [("vitamin A", "vitamin-a"), ("IL6", "il6")]),
        ("Me\u0301nie\u0300re disease", [("Me\u0301nie\u0300re disease", "meniere")]),
        ("东京天气很好", [("天气", "weather")]),
        ("Mercury rises", [("Mercury", "mercury")]),
        ("She has MS.", [("MS", "ms")]),
        (
            "MS shows it: mass spectrometry (MS)",
            [("MS", "spectrometry"), ("mass spectrometry", "spectrometry"), ("MS", "spectrometry")],
        ),
        ("We gave morphine sulfate (MS), then more MS.", []),
        ("", []),
    ],
)
def test_spotting(text, expected):
    assert found(MEDICINE, text) == expected


def test_context_overrules_commonness_for_the_whole_text():
    assert found(MEDICINE, "a cold") == [("cold", "cold")]
    senses = dict.fromkeys(found(MEDICINE, "Cold weather, frost and snow. It was cold."))
    assert list(senses)[0::4] == [("Cold", "chill"), ("cold", "chill")]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Anemia", "anaemias", ["anaemias"]),
        ("Tumour Fibres", "tumor fiber", ["tumor fiber"]),
        ("beta Blockers", "a β-blocker", ["β-blocker"]),
        ("Ischemia", "ischaemic", ["ischaemic"]),
        ("Cancer of the Breast", "breast cancers", ["breast cancers"]),
        ("Heart Failure", "congestive heart failure (CHF). CHF", ["heart failure", "CHF", "CHF"]),
        ("Failure", "congestive heart failure (CHF). CHF", ["failure"]),
        ("mri", "an MRI scan", ["MRI"]),
        ("cat", "a CAT scan", []),
        ("Pot", "poet", []),
        ("Four", "for", []),
    ],
)
def test_english_variants(name, text, expected):
    assert [span for span, _ in found(linker_of({"c": name}), text)] == expected


def test_a_head_word_is_doubted_if_the_names_it_ends_are_not_its_kinds():
    names = {f"{head}{n}": f"type{n} {head}" for head in ("syndrome", "tumor") for n in range(200)}
    broader = [(id, "tumor" if "tumor" in id else "illness") for id in names]
    heads = {word: word for word in ("syndrome", "tumor", "illness")}
    linker = linker_of(names | heads, broader=broader)
    assert found(linker, "a new syndrome with a tumor") == [("tumor", "tumor")]
    assert found(linker, "syndrome") == [("syndrome", "syndrome")]


def test_mined_terms_give_way_to_a_source_and_hide_nothing():
    linker = linker_of(
        {"bl": "Boundary Layers", "flow": "Flow"},
        {"m-bl": "boundary layer|BL", "m-lbl": "laminar boundary layer", "m-lf": "layer flow"},
        broader=[("m-lbl", "m-bl")],
    )
    assert found(linker, "The laminar boundary layer flow, or BL") == [
        ("laminar boundary layer", "m-lbl"),
        ("boundary layer", "bl"),
        ("layer flow", "m-lf"),
        ("flow", "flow"),
        ("BL", "bl"),
    ]
    flat = found(linker, "laminar boundary layer flow", nested=False)
    assert [concept for _, concept in flat] == ["m-lbl", "bl", "flow"]
    assert [[linker.graph.ids[end] for end in pair] for pair in linker.links()] == [["m-lbl", "bl"]]


def test_other_languages_match_by_stem():
    linker = linker_of({"tax": "Direkte Steuer"}, analyzer=Analyzer("german"))
    assert found(linker, "Die direkten Steuern") == [("direkten Steuern", "tax")]


def test_singular_and_plural_share_a_key():
    singulars = "study calorie virus case box analysis gas headache branch larva tomato lens tie"
    plurals = "studies calories viruses cases boxes analyses gases headaches branches larvae "
    plurals += "tomatoes lenses ties"
    assert list(map(singular_key, plurals.split())) == list(map(singular_key, singulars.split()))


PHRASES = st.lists(st.sampled_from(["red", "fox", "den", "owl"]), min_size=1, max_size=3).map(tuple)


@given(st.sets(PHRASES, max_size=10), st.sets(PHRASES, max_size=10), st.lists(PHRASES, max_size=20))
def test_spotting_equals_a_naive_search(source, mined, phrases):
    mined = {name for name in mined if len(name) > 1}
    words = sum(phrases, ())
    expected, free = [], 0
    for start in range(len(words)):
        here = [words[start:stop] for stop in range(start + 1, len(words) + 1)]
        longest = [name for name in here if name in source and start >= free][-1:]
        free = start + len(longest[0]) if longest else free
        names = [name for name in here if name in mined or name in longest]
        expected += [(" ".join(name), f"{name in source}{name}") for name in names]
    linker = linker_of(
        {f"True{name}": " ".join(name) for name in source},
        {f"False{name}": " ".join(name) for name in mined},
    )
    assert found(linker, " ".join(words)) == expected


PIECES = [
    "cold",
    "frost",
    "snow",
    "mass spectrometry",
    "(MS)",
    "MS",
    "hiv",
    "AIDS",
    ".",
    "😀",
    "天气",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join), min_size=2)


@given(TEXTS, st.sampled_from([3, 100_000]))
def test_a_text_links_the_same_in_any_batch(texts, at_once):
    alone = [found(MEDICINE, text) for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linker_module, "_TOKENS_AT_ONCE", at_once)
        assert found(MEDICINE, *texts) == alone
        assert found(MEDICINE, *texts, mapper=partial(in_order, threads=2)) == alone


def test_damaged_arrays_give_an_error_or_concepts_that_exist():
    tokens = ENGLISH.tokenize([" ".join(PIECES) + " sickle cell anemia"] * 2000)
    random, refused = np.random.default_rng(0), 0
    for name, array in MEDICINE.arrays.items():
        if array.dtype.kind in "iu":
            noise = random.integers(-(2**30), 2**30, len(array)).astype(array.dtype)
            refused += 1
            with suppress(DamagedIndexError):
                linker = Linker({**MEDICINE.arrays, name: noise}, MEDICINE.graph, ENGLISH)
                assert set(linker.link(tokens).concepts) <= set(range(len(MEDICINE.graph)))
                refused -= 1
    assert refused >= 5


def test_a_query_is_linked_without_numba():
    script = """
import sys
from tercet.knowledge.linker import Linker
from tercet.knowledge.mining import mine
from tercet.text.analyzer import Analyzer
analyzer = Analyzer()
tokens = analyzer.tokenize(["A shock wave (SW) or a short wave (SW)?", "The shock waves.", "SW"])
mentions = Linker.build(mine(tokens, analyzer), analyzer).link(tokens)
print(mentions.offsets.tolist(), "numba" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "[0, 4, 5, 6] False\n", result.stderr
