import unicodedata

import numpy as np
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from tercet.errors import InputError
from tercet.text import numbering, scanner
from tercet.text.analyzer import Analyzer
from tercet.text.numbering import Packed, concatenate
from tercet.text.tokens import CLOSING, COMMA, HYPHEN, LETTER_MARK, OPENING, SENTENCE

ENGLISH = Analyzer()
AWKWARD = st.text(
    st.sampled_from("aAIz019 \n-.,'+#()é\u0301天気か\u3099😀\0\u00ad") | st.characters()
)


def forms(text):
    tokens = ENGLISH.tokenize([text])
    return [tokens.forms[form] for form in tokens.ids]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# and C.", ["C++", "C#", "and", "C"]),
        ("IL-6-dependent p53", ["IL-6", "dependent", "p53"]),
        ("3.5 of 10,000, 1,2", ["3.5", "of", "10,000", "1", "2"]),
        ("the U.S.A. ends.Here", ["the", "U.S.A", "ends", "Here"]),
        ("Crohn’s 'quoted' mid-1990s", ["Crohn’s", "quoted", "mid", "1990s"]),
        ("东京天气 ok", ["东京", "京天", "天气", "气", "ok"]),
    ],
)
def test_tokens(text, expected):
    assert forms(text) == expected


def test_gaps_record_punctuation():
    gaps = ENGLISH.tokenize(["one-two (three) four, five\nsix\n\nseven"]).gaps
    assert gaps.tolist() == [SENTENCE, HYPHEN, OPENING, CLOSING, COMMA, 0, SENTENCE]


@given(st.lists(AWKWARD, max_size=4))
def test_offsets_slice_the_original_and_can_be_found_again(texts):
    tokens = ENGLISH.tokenize(texts)
    for number, text in enumerate(texts):
        places = range(*tokens.offsets[number : number + 2])
        written = [tokens.forms[tokens.ids[place]] for place in places]
        spans = [(tokens.starts[place], tokens.ends[place]) for place in places]
        assert [text[a:b] for a, b in spans] == [form.removesuffix(LETTER_MARK) for form in written]
        assert written == forms(text)


@given(st.lists(AWKWARD, max_size=4))
def test_compiled_and_interpreted_scans_agree(texts):
    results = []
    for mode in ("interpreted", "compiled"):
        with pytest.MonkeyPatch.context() as patch:
            for kernel in (scanner._split, numbering._number):
                patch.setattr(kernel, "sized", lambda steps, k=kernel, m=mode: getattr(k, m))
            tokens = scanner.scan(texts)
        results.append(
            [tokens.forms, *(a.tolist() for a in (tokens.ids, tokens.gaps, tokens.ends))]
        )
    assert results[0] == results[1]


@given(st.text("aeéèñüÅçİßёйがぱ한ệ .-"))
def test_composed_and_decomposed_text_give_the_same_terms(text):
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert ENGLISH.terms(forms(composed)) == ENGLISH.terms(forms(decomposed))


@given(st.lists(st.lists(AWKWARD, max_size=3), max_size=3))
def test_concatenated_batches_equal_one_batch(batches):
    joined = concatenate(Packed.of(ENGLISH.tokenize(batch)) for batch in batches)
    whole = ENGLISH.tokenize([text for batch in batches for text in batch])
    assert [joined.forms[form] for form in joined.ids] == [whole.forms[form] for form in whole.ids]
    assert np.array_equal(joined.offsets, whole.offsets)


@pytest.mark.parametrize("language", Stemmer.algorithms())
def test_every_snowball_language_stems_as_snowball_does(language):
    word = "internationalen"
    assert Analyzer(language).terms([word.title().replace("I", "i")]) == [
        Stemmer.Stemmer(language).stemWord(word)
    ]


def test_unknown_language_lists_the_choices():
    with pytest.raises(InputError, match="german"):
        Analyzer("klingon")


TECHNICAL = [
    "Templates in C++ compilers",
    "Pointers in C compilers",
    "Generics in C# compilers",
    "IL-6 rose in 2 patients",
    "IL-2 rose in 6 patients",
    "p53 is mutated",
    "p63 is mutated",
    "a lack of vitamin D in a child",
    "a lack of vitamin A in children",
    "COVID-19 guidance from the WHO",
    "who wrote the guidance",
    "a Boeing 747 landed",
    "东京天气很好",
    "きょうのがっこうは休みです",
    "the cafe\u0301 opened",
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("C++", [0]),
        ("c", [1]),
        ("c#", [2]),
        ("IL-6", [3]),
        ("il6", [3]),
        ("P53", [5]),
        ("vitamin A", [8, 7]),
        ("vitamin a", [8, 7]),
        ("vitamin D", [7, 8]),
        ("covid", [9]),
        ("WHO", [9]),
        ("Boeing-747", [11]),
        ("天气", [12]),
        ("京", [12]),
        ("がっこう", [13]),
        ("café", [14]),
    ],
)
def test_technical_and_unspaced_text_is_findable_and_distinct(lexical, query, expected):
    assert lexical(TECHNICAL).search(query, ranker="bm25").ids == list(map(str, expected))


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("de", "Die Häuser der Stadt", "Haus"),
        ("french", "L'école des études", "ecole"),
        ("russian", "Новые книги", "книга"),
        ("turkish", "İstanbul kitapları", "istanbul"),
    ],
)
def test_the_index_keeps_its_language(lexical, language, text, query):
    assert lexical([text, "zzz"], language=language).search(query).ids == ["0"]
