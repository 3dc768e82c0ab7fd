"""The first paper's rankers against its equations, worked out here from public parts."""

import math
from collections import Counter

import numpy as np
import pytest
from samples import command, numbered, topical_documents

import tercet
from tercet.embedding.corpus import Shard
from tercet.embedding.inference import infer
from tercet.embedding.settings import ModelSettings
from tercet.formats.runs import read_run
from tercet.ranking.inferred import inferred_vector
from tercet.ranking.query import Query

RANKERS = ["rerank", "expand-words", "expand-concepts", "expand-both", "lm-qe"]


@pytest.fixture(scope="module")
def pv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pv")
    small = {"dimensions": 32, "subsample": 0}
    return tercet.Index.build(
        topical_documents(), folder, model="pv", knowledge="none", settings=small, threads=1
    )


def scaled(values):
    return (np.array(values) - min(values)) / (max(values) - min(values))


def fitted(index, words):
    """A vector for words whose stems are their spellings, straight from the model."""
    space = index.collection.space
    rows = space.word_rows(index.snapshot.vocabulary.find(words)).astype(np.int32)
    tables = (space.model[name] for name in ("inputs", "outputs", "counts"))
    settings = ModelSettings(**index.info()["training"]["settings"])
    vector = infer(Shard(rows, None, np.array([0, len(rows)])), *tables, len(space.words), settings)
    return vector[0] / np.linalg.norm(vector[0])


def test_rerank_is_equation_8(pv):
    first = pv.search("the wing and drag", 1000, "bm25")
    trained = pv.snapshot.rows("trained", pv.snapshot.find(first.ids))
    cosines = trained @ fitted(pv, ["wing", "drag"]) / np.linalg.norm(trained, axis=1)
    expected = dict(zip(first.ids, 0.6 * scaled(first.scores) + 0.4 * scaled(cosines), strict=True))
    hits = pv.search("the wing and drag", 1000, "rerank", alpha=0.6)
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, abs=1e-4)
    assert hits.ids != first.ids == pv.search("wing drag", 1000, "rerank", alpha=1).ids


def test_expansion_is_equations_9_and_10(pv):
    snapshot, space = pv.snapshot, pv.collection.space
    cosines = space.word_directions(space.words) @ fitted(pv, ["wing"])
    near = {snapshot.vocabulary[t]: c for t, c in zip(space.words, cosines, strict=True)}
    added = sorted(near.keys() - {"wing"}, key=near.get)[-4:]
    total = sum(math.exp(near[stem]) for stem in added)
    model = {"wing": 0.7} | {stem: 0.3 * math.exp(near[stem]) / total for stem in added}

    def bag(document):
        tokens = snapshot.analyzer.tokenize([f"{document['title']} {document['text']}"])
        stems, stop = (
            f(tokens.forms) for f in (snapshot.analyzer.terms, snapshot.analyzer.stop_flags)
        )
        return Counter(stems[form] for form in tokens.ids if not stop[form])

    bags = {document["id"]: bag(document) for document in topical_documents()}
    everything = sum(bags.values(), Counter())
    expected = {
        id: sum(
            weight
            * math.log((own[s] + 50 * everything[s] / everything.total()) / (own.total() + 50))
            for s, weight in model.items()
        )
        for id, own in bags.items()
        if own.keys() & model.keys()
    }
    hits = pv.search("wing", 1000, "expand-words", alpha=0.7, terms=4, mu=50)
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, abs=1e-5)


def test_each_expansion_adds_its_own_kind_from_the_querys_subject(topical):
    words, concepts, both = (
        topical.search("insulin", 40, f"expand-{kind}", terms=10)
        for kind in ("words", "concepts", "both")
    )
    assert (len(words.ranking.expansion), len(words.ranking.concepts)) == (10, 0)
    assert not len(concepts.ranking.expansion) and len(concepts.ranking.concepts)
    assert len(both.ranking.expansion) + len(both.ranking.concepts) == 10
    assert len(both.ranking.expansion) and len(both.ranking.concepts)
    for hits in (words, concepts, both):
        assert all(id.startswith("medicine") for id in hits.ids)
        assert any("insulin" not in hit.text.lower() + hit.title for hit in hits)


def test_a_querys_concepts_reach_its_vector(topical):
    def vector(text):
        return inferred_vector(topical.collection, Query(topical.snapshot, text))

    assert len(Query(topical.snapshot, "shock wave").concepts) == 1
    assert not np.allclose(vector("shock wave"), vector("shock. Wave"))


@pytest.mark.parametrize("ranker", RANKERS)
def test_what_every_ranker_owes(topical, ranker):
    hits = topical.search("shock wave drag", 20, ranker)
    assert len(hits) == 20 and hits.scores == sorted(hits.scores, reverse=True)
    assert [sum(hit.parts.values()) for hit in hits] == pytest.approx(hits.scores)
    assert topical.search("shock wave drag", 3, ranker) == hits[:3]
    assert tercet.Index.open(topical.snapshot.folder).search("shock wave drag", 20, ranker) == hits
    assert topical.search(hits.expanded, 20, ranker).scores == pytest.approx(hits.scores)
    recent = topical.search("shock wave drag", 5, ranker, where="year>=2014")
    assert len(recent) == 5 and all(hit.metadata["year"] >= 2014 for hit in recent)
    for nothing in ("", "zzzz", "?!"):
        assert not topical.search(nothing, ranker=ranker)


def test_dropped_terms_stay_out(topical):
    first = topical.search("insulin", ranker="expand-both", terms=10)
    word = next(iter(first.expanded.expansion))
    concept = int(first.ranking.concepts.ids[0])
    edited = first.expanded.drop(word).drop(topical.snapshot.graph.ids[concept])
    again = topical.search(edited, ranker="expand-both", terms=10)
    assert again.expanded.expansion[word] == 0 and concept not in again.ranking.concepts.ids


def test_without_concepts_nothing_is_added_and_the_user_is_told(pv, caplog):
    plain = pv.search("wing drag", ranker="ql", mu=round(4 * pv.info()["tokens"] / len(pv))).ids
    for ranker in ("expand-concepts", "lm-qe", "expand-concepts"):
        assert pv.search("wing drag", ranker=ranker).ids == plain
    assert len(caplog.records) == 2 and "no concept" in caplog.text


@pytest.mark.parametrize("ranker", RANKERS[:4])
def test_without_a_model_the_cause_is_named(lexical, ranker):
    with pytest.raises(tercet.TercetError, match="--model none"):
        lexical(["a wing"]).search("wing", ranker=ranker)


@pytest.mark.parametrize("model", ["tercet", "sd2vr"])
def test_a_collection_too_small_to_learn_from_is_still_searched(tmp_path, model):
    index = tercet.Index.build(numbered(["swept wing", "", "rye loaf"]), tmp_path, model=model)
    assert [index.search("wing", ranker=ranker).ids for ranker in RANKERS] == [["0"]] * 5


def test_lm_qe_adds_feedback_words_whose_definitions_overlap(lexical, tmp_path):
    terms = {
        "aileron": "hinged surface that steers aircraft",
        "rudder": "hinged surface that steers boats",
        "keel": "beam under boats",
        "flap": "hinged surface that slows aircraft",
    }
    stanzas = (f'[Term]\nid: T:{t}\nname: {t}\ndef: "{d}" []\n' for t, d in terms.items())
    (tmp_path / "terms.obo").write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    texts = ["aileron rudder keel paint", "rudder", "flap", "keel"]
    index = lexical(texts, knowledge=tmp_path / "terms.obo")
    hits = index.search("aileron", ranker="lm-qe")
    assert hits.expanded.expansion == {"rudder": 1.0} and hits.ids == ["0", "1"]
    marked = index.search(hits.expanded.mark_relevant("2"), ranker="lm-qe")
    assert marked.expanded.expansion == {"flap": 1.0}


def test_deleted_and_added_documents(tmp_path):
    secret = [{"id": f"s{n}", "text": "insulin dose zyxin kidney zyxin clinic"} for n in range(6)]
    tercet.Index.build([*topical_documents(), *secret], tmp_path / "index", threads=1)
    index = tercet.Index.open(tmp_path / "index")
    assert "zyxin" in index.search("insulin dose", ranker="expand-words").expanded.expansion
    index.delete([document["id"] for document in secret])
    index.add([{"id": "new", "text": "Insulin dose, insulin dose and the kidney."}])
    index = tercet.Index.open(tmp_path / "index")
    for ranker in RANKERS:
        hits = index.search("insulin dose zyxin", 200, ranker)
        assert "new" in hits.ids and not any(id.startswith("s") for id in hits.ids)
        terms = [
            *hits.expanded.expansion,
            *map(index.snapshot.graph.labels.__getitem__, hits.ranking.concepts.ids),
        ]
        assert "zyxin" not in " ".join(terms) and np.isfinite(hits.scores).all()
    assert index.rerank("insulin", {"s0": 2.0, "new": 1.0}).ids == ["new"]


def test_rerank_of_bm25s_own_run_is_the_rerank_ranker(topical):
    run = topical.run({"051": "olive oil", "7": "kidney"}, ranker="bm25")
    topics = {"51": "olive oil", "7": "kidney", "8": "wing"}
    expected = topical.run({t: topics[t] for t in ("51", "7")}, ranker="rerank") | {"8": {}}
    assert topical.run(topics, ranker="rerank", rerank=run) == expected


@pytest.mark.parametrize("ranker", ["tercet", "rerank", "ql", "semantic"])
def test_reranking_keeps_to_the_given_hits(topical, ranker):
    given = {"baking-2": -1.0, "flight-0": -2.0, "absent": -2.5, "medicine-1": -3.0}
    query = topical.document("medicine-1").text
    assert topical.rerank(query, given, ranker=ranker, run_weight=0.1).ids[0] == "medicine-1"
    kept = ["baking-2", "flight-0", "medicine-1"]
    assert topical.rerank(query, given, ranker=ranker, run_weight=1).ids == kept
    assert topical.rerank("zzzz", given, ranker=ranker).ids == kept
    assert topical.rerank(query, given, ranker=ranker, where="year=1990").ids == ["flight-0"]
    assert not topical.rerank(query, {}, ranker=ranker)


def test_mistakes_in_reranking(topical):
    for call, cause in [
        (lambda: topical.rerank("wing", {"flight-0": math.nan}), "finite"),
        (lambda: topical.rerank("wing", ["flight-0"]), "dict from id to score"),
        (lambda: topical.rerank("wing", {"flight-0": 1}, run_weight=2), "from 0 to 1"),
        (lambda: topical.run({"1": "wing"}, rerank={"2": {"flight-0": 1}}), "topics"),
        (lambda: topical.run({"1": "wing"}, rerank={"1": {"x": 1}}), "same ids"),
        (lambda: topical.run({"1": "wing"}, run_weight=0.5), "--rerank"),
    ]:
        with pytest.raises(tercet.TercetError, match=cause):
            call()


def test_the_command_reranks_a_run(topical, tmp_path):
    (tmp_path / "topics.tsv").write_text("1\tflour oven yeast butter dough\n")
    lines = ["1 Q0 flight-0 1 9 x", "1 Q0 gone 2 8 x", "1 Q0 baking-2 3 7 x"]
    (tmp_path / "other.run").write_text("\n".join(lines))
    folder = topical.snapshot.folder
    done = command("run", folder, "topics.tsv", "-o", "new", "--rerank", "other.run", cwd=tmp_path)
    assert "lacks, left out: 1" in done.stderr
    assert list(read_run(tmp_path / "new")["1"]) == ["baking-2", "flight-0"]
