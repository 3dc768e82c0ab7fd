import unicodedata

import pytest

from tercet import ExpandedQuery


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("spanish", "La energía solar", "energia"),
        ("portuguese", "Mais informação", "informacao"),
        ("french", "La sécurité routière", "securite"),
        ("french", "Le cœur", "coeur"),
        ("french", "Une oeuvre", "œuvre"),
        ("english", "Born in Łódź", "Lodz"),
        ("english", "The encyclopædia", "encyclopaedia"),
        ("english", "It causes cancers¹² in mice", "cancer"),
        ("korean", "서울에서 만났다", "서울"),
        ("korean", unicodedata.normalize("NFD", "서울에서 만났다"), "서울"),
        ("thai", "อากาศดีมาก", "ดี"),
        ("thai", "วันนี้อากาศร้อน", "วันนี้"),
        ("none", "ຂ້ອຍຮຽນພາສາລາວ", "ພາສາ"),
        ("none", "ខ្ញុំរៀនភាសាខ្មែរ", "ភាសា"),
    ],
)
def test_a_word_is_found_as_people_type_it(lexical, language, text, query):
    index = lexical([text, "zzz"], language=language)
    hits = index.search(query)
    assert hits.ids == ["0"] and hits[0].highlights
    assert index.search(f"+{query}").ids == ["0"]
    assert index.search(ExpandedQuery.fromdict(hits.expanded.todict()), ranker="bm25").ids == ["0"]


def test_an_accent_that_sets_a_word_apart_from_a_stop_word_counts(lexical):
    assert lexical(["Il est sûr", "Sur la table"], language="french").search("sur").ids == ["1"]
