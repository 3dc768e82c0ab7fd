import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import SUBJECTS, topical_documents

import tercet
from tercet.errors import InputError
from tercet.evaluation.stand_in import stand_in
from tercet.ranking.query import Query
from tercet.synthesis.document import Synthesis
from tercet.synthesis.generators import CharLstm, Sample, generator_named
from tercet.synthesis.passages import gather

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is in the synthesis extra")
QUICK = ["count", pytest.param("word-lstm", marks=needs_torch)]
SHORT = (
    "Shock waves form when an aircraft passes the speed of sound. The pressure rises sharply "
    "across each wave, and the boundary layer may separate from the wing. Designers sweep the "
    "wing to delay the shock, and they shape the nozzle so that the jet expands smoothly "
    "without losing any of its thrust at all."
)


def numbered_words(count):
    return " ".join(f"w{number}" for number in range(count))


def counted(index, query, **options):
    return index.synthesize(query, generator="count", **options)


@pytest.fixture(scope="module")
def long(lexical):
    return lexical([numbered_words(300), "nothing of the kind"])


@given(st.sets(st.integers(0, 299), min_size=1, max_size=6))
def test_the_training_text_is_thirty_terms_either_side(long, places):
    text = counted(long, " ".join(f"w{place}" for place in places)).text
    assert text.split() == [f"w{n}" for n in range(300) if any(abs(n - p) <= 30 for p in places)]


def test_a_picked_document_without_the_query_gives_its_opening(long):
    assert counted(long, "kind", documents="0").text == numbered_words(61)
    with pytest.raises(InputError, match="no document with the id 'x'"):
        counted(long, "kind", documents=["x"])


def test_a_long_document_leaves_room_for_the_others(lexical):
    index = lexical([f"wing {numbered_words(20)} " * 2000, SHORT])
    synthesis = counted(index, "wing")
    assert SHORT in synthesis.text
    assert 3800 < len(synthesis.text.split()) <= 4000


def test_terms_are_counts_of_readable_words_without_stop_words(lexical):
    index = lexical(["The studies of NASA. Studies study the flies.", "studies of flies by NASA"])
    synthesis = counted(index, "study")
    assert synthesis.terms[0] == ("studies", 4, ["0", "1"])
    assert {term.term: term.weight for term in synthesis.terms[1:]} == {"NASA": 2, "flies": 2}
    assert synthesis.passages("flies") == synthesis.passages("fly") != []
    assert synthesis.passages("the") == synthesis.passages("zebra") == []


def test_invented_words_go_and_a_word_from_elsewhere_leads_to_its_document(lexical):
    index = lexical(["wing lift", "A nozzle is narrow.", "secret"])
    query = Query(index.snapshot, "wing", index.snapshot.words.lengths > 1)
    material = gather(index.collection, query, [0], 100)
    sample = Sample("", Counter(["wing", "wign", "the", "nozzle", "secret"]))
    synthesis = Synthesis(index.collection, CharLstm(), material, sample)
    assert {t.term: t.documents for t in synthesis.terms} == {"wing": ["0"], "nozzle": ["1"]}
    assert synthesis.passages("nozzle") == [("1", "A nozzle is narrow.")]


def test_the_brief_quotes_whole_sentences_and_does_not_repeat_itself(lexical):
    first = '"Insulin lowers blood sugar (P < .05), e.g. after meals."'
    second = "Insulin is made in the pancreas!"
    index = lexical([f"{first} {second}", f"{second} {first}", first.replace("after", "at")])
    sentences = [sentence for sentence, _ in counted(index, "insulin").brief]
    assert len(sentences) == 2
    assert {sentence.replace(" at ", " after ") for sentence in sentences} == {first, second}


@pytest.mark.parametrize("generator", QUICK)
def test_everything_leads_back_to_the_sources(topical, generator):
    synthesis = topical.synthesize("shock wave", generator=generator, where="year>=2005")
    result = json.loads(json.dumps(synthesis.todict()))
    assert result["generated"] is True
    assert generator in result["notice"]
    assert result["sources"] == topical.search("shock wave", where="year>=2005").ids
    assert {term["term"].lower() for term in result["terms"][:2]} == {"shock", "wave"}
    words = Counter(re.findall(r"\w+", result["text"].lower()))
    for term in synthesis.terms:
        assert term.weight == words[term.term.lower()]
        passages = synthesis.passages(term.term)
        assert list(dict.fromkeys(passage.document for passage in passages)) == term.documents
        assert all(term.term.lower() in passage.text.lower() for passage in passages)
    assert result["brief"]
    for entry in result["brief"]:
        document = topical.document(entry["document"])
        assert entry["sentence"] in document.text or entry["sentence"] == document.title


@pytest.mark.parametrize("generator", QUICK)
@pytest.mark.parametrize(
    ("text", "query"),
    [("wing", "wing"), (SHORT, "wing"), ("激波与边界层相互作用。激波很强。", "激波")],
)
def test_the_least_text_is_enough(lexical, generator, text, query):
    synthesis = lexical([text]).synthesize(query, generator=generator)
    assert query in [term.term for term in synthesis.terms[:4]]
    assert synthesis.brief[0].sentence in text
    assert f'data-term="{query}"' in synthesis.cloud.svg()


def test_an_invented_word_with_a_real_stem_is_spelt_as_the_documents_do(lexical):
    index = lexical(["Shock waves strike the wings."])
    material = gather(index.collection, Query(index.snapshot, "wings"), [0], 100)
    sample = CharLstm().read(material, [list("shockly shockly winged wings xqz")])
    assert {form.lower(): n for form, n in sample.counts.items()} == {
        "shock": 2,
        "wings": 2,
        "xqz": 1,
    }


@needs_torch
@pytest.mark.parametrize("text", ["wing", SHORT])
def test_char_lstm_answers_from_the_least_text(lexical, monkeypatch, text):
    from dataclasses import replace

    from tercet.synthesis.lanes import one_thread

    small = replace(CharLstm.recipe, layers=1, units=48, epochs=12, rate=0.03, longest=600)
    monkeypatch.setattr(CharLstm, "recipe", small)
    with one_thread():
        synthesis = lexical([text]).synthesize("wing", generator="char-lstm")
    assert synthesis.terms
    assert all(term.term.lower() in text.lower() for term in synthesis.terms)
    assert synthesis.brief[0].sentence in text


@pytest.mark.parametrize("generator", QUICK)
def test_no_hits_and_no_content_words(lexical, generator):
    index = lexical(["to be or not to be", ""])
    nothing = index.synthesize("zebra", generator=generator)
    assert (nothing.text, nothing.terms, nothing.brief) == ("", [], [])
    assert nothing.message
    assert index.synthesize("zebra", generator=generator, documents=["1"]).sources == []
    stopped = index.synthesize("to be", generator=generator)
    assert (stopped.terms, stopped.brief) == ([], [("to be or not to be", "0")])


@needs_torch
def test_threads_get_seeded_results_and_leave_pytorch_as_it_was(topical):
    import torch

    def text(seed):
        return topical.synthesize("insulin dose", seed=seed, device="cpu").text

    threads, state = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    try:
        with torch.no_grad():
            alone = text(1)
        with ThreadPoolExecutor(3) as pool:
            texts = list(pool.map(text, [1, 2, 1]))
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
    assert alone == texts[0] == texts[2] != texts[1]
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(("name", "seed"), [("gpt", 0), ("count", -1), ("count", 0.5)])
def test_bad_choices_are_refused(name, seed):
    with pytest.raises(InputError):
        generator_named(name, seed)


def test_without_pytorch_the_default_counts_and_says_so(topical):
    script = f"""
import sys; sys.modules["torch"] = None
import tercet
index = tercet.Index.open({str(topical.snapshot.folder)!r})
print(index.synthesize("wing").generator, list(index.search("wing", ranker="synthetic")[0].parts))
index.synthesize("wing", generator="word-lstm")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "count ['words', 'synthetic (count)']\n"
    assert done.stderr.count("uses count instead") == 1
    assert done.stderr.count('pip install ".[synthesis]"') == 2


@pytest.mark.parametrize("generator", QUICK)
def test_the_ranker_prefers_what_the_top_hits_are_about(lexical, generator):
    texts = ["jaguar jaguar cat jungle prey"] * 3 + [
        "jaguar engine",
        "jaguar cat prey hunts",
        "cat",
    ]
    index = lexical(texts)
    assert index.search("jaguar", ranker="bm25").ids[3:] == ["3", "4"]
    settings = {"ranker": "synthetic", "generator": generator, "feedback_documents": 3}
    assert index.search("jaguar", **settings).ids[3:] == ["4", "3"]
    assert "5" in index.search("jaguar", depth=0, **settings).ids


@pytest.mark.parametrize("depth", [0, 1000])
def test_deleted_and_filtered_documents_teach_the_ranker_nothing(tmp_path, depth):
    documents = topical_documents(45)
    extra = [{"id": f"x{n}", "text": "wing wing wing flour", "year": 2020} for n in range(9)]
    options = {"model": "none", "mining": False}
    index = tercet.Index.build(documents + extra, tmp_path / "all", **options)
    settings = {"ranker": "synthetic", "generator": "count", "depth": depth, "k": 100}
    assert "baking-2" in index.search("wing", **settings | {"depth": 0}).ids
    filtered = index.search("wing", where="year<2020", **settings).ids
    assert all(id.startswith("flight") for id in filtered[:15])
    index.delete([document["id"] for document in extra])
    fresh = tercet.Index.build(documents, tmp_path / "fresh", **options)
    ours, theirs = (each.search("wing", **settings) for each in (index, fresh))
    assert (ours.ids, ours.scores) == (theirs.ids, pytest.approx(theirs.scores))
    assert "flour" not in counted(index, "wing").text


def test_the_stand_in_ranks_first_the_cloud_that_finds_the_other_half(lexical):
    # Each pair of relevant documents shares one word, so three find more than any one does.
    texts = [" ".join(f"p{min(a, b)}x{max(a, b)}" for b in range(8) if a != b) for a in range(8)]
    decoys = [f"{word} {word}" for text in texts for word in text.split()]
    index = lexical(texts + decoys)
    qrels = {"1": dict.fromkeys(map(str, range(8)), 1), "2": dict.fromkeys("01234", 1) | {"5": 0}}
    rated = stand_in(index, {"1": "any", "2": "any"}, qrels, generator="count")
    assert rated.ranks == {"1": 1.0}
    with pytest.raises(InputError, match="No topic has 6"):
        stand_in(index, {"2": "any"}, qrels, generator="count")


def test_the_stand_in_gives_chance_to_clouds_that_find_nothing(lexical):
    index = lexical(SUBJECTS["baking"].split(","))
    qrels = {"1": dict.fromkeys("012345", 1)}
    assert stand_in(index, {"1": "flour"}, qrels, generator="count").mean_rank == 2.5
