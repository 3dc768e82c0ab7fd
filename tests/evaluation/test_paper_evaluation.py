import json
from statistics import fmean
from xml.etree import ElementTree

import numpy as np
import pytest
from evaluation.judged import QRELS, TOPICS, read_table
from samples import numbered, topical_documents

import tercet
from tercet.evaluation.paper.concepts import annotated
from tercet.evaluation.paper.models import train_models
from tercet.evaluation.paper.triplets import draw_triplets, error_rates, representations
from tercet.ranking.query import Query

pytest.importorskip("sklearn", reason="the paper extra is not installed")

THESAURUS = {"shock wave": "", "wing": "", "insulin": "", "<b>rye</b>": "flour", "oven": ""}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    stanzas = (
        f"[Term]\nid: T:{n}\nname: {name}\n" + (f'synonym: "{other}" EXACT []\n' if other else "")
        for n, (name, other) in enumerate(THESAURUS.items())
    )
    (folder / "terms.obo").write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    documents = [{"id": "gone", "text": "wing " * 9}, *topical_documents()]
    tercet.Index.build(documents, folder / "index", knowledge=folder / "terms.obo").delete(["gone"])
    (folder / "terms.obo").unlink()
    return tercet.Index.open(folder / "index")


@pytest.fixture(scope="module")
def folder(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    tercet.experiment(source, TOPICS, QRELS, folder, paper=True, epochs=20, figure_topic="05")
    return folder


def test_the_models_use_the_stored_thesaurus_and_no_mined_terms(source, topical, tmp_path):
    models = train_models(source.snapshot, tmp_path / "a", 1, 0, 1)
    assert source.snapshot.graph.mined.any() and models["PV"].snapshot.graph is None
    assert set(models["SD2VR"].snapshot.graph.labels.tolist()) == set(THESAURUS)
    assert [len(index) for index in models.values()] == [150] * 3
    assert train_models(topical.snapshot, tmp_path / "b", 1, 0, 1)[
        "SD2V"
    ].snapshot.graph.mined.all()


def test_triplet_error_counts_the_nearer_stranger_and_half_a_tie():
    pools = {"a": np.array([0, 1]), "b": np.array([2, 3]), "alone": np.array([3])}
    triplets = draw_triplets(pools, 0)
    assert list(triplets) == ["a", "b"]
    assert set(map(tuple, triplets["a"])) == {(0, 1, 2), (0, 1, 3), (1, 0, 2), (1, 0, 3)}
    together = np.kron(np.eye(2), np.ones((2, 2)))
    for cosines, rate in ((together, 0), (-together, 1), (0 * together, 0.5)):
        rates = error_rates(lambda docs, cosines=cosines: cosines[np.ix_(docs, docs)], triplets)
        assert rates.tolist() == [rate, rate]


def test_the_baseline_vectors(tmp_path):
    texts = ["wing " * 4 + "jet " * 2, "wing " * 2 + "jet " * 4 + "drag"]
    index = tercet.Index.build(numbered(texts), tmp_path, model="pv", knowledge="none")
    ways, space = representations({"PV": index}, index), index.collection.space

    def cosine(a, b):
        return np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)

    shared, rare = np.log(1.2), np.log(2)
    expected = cosine([4 * shared, 2 * shared, 0], [2 * shared, 4 * shared, rare])
    assert ways["TF-IDF"](np.arange(2))[0, 1] == pytest.approx(expected)
    wing, jet = space.model["inputs"][
        space.word_rows(index.snapshot.vocabulary.find(["wing", "jet"]))
    ]
    expected = cosine(4 * wing + 2 * jet, 2 * wing + 4 * jet)
    assert ways["Averaged word vectors"](np.arange(2))[0, 1] == pytest.approx(expected, abs=1e-5)


def test_table_2_is_what_the_runs_score(folder):
    systems = json.loads((folder / "settings.json").read_text())["systems"]
    rows = read_table(folder, "table2")
    assert len(rows) == 15 and [row["System"] for row in rows[:3]] == ["bm25", "rm3", "tercet"]
    for row in rows:
        scored = tercet.evaluate(QRELS, folder / systems[row["System"]]["run"])
        printed = float(row["MAP"]), float(row["Recall at 1,000"])
        assert printed == pytest.approx((scored["AP"], scored["R@1000"]))
    assert {path.name for path in folder.iterdir()} == {
        "report.html", "settings.json", "runs", "tables", "figures",
    }  # fmt: skip


def test_table_3_and_the_claims_follow_from_the_topics(folder):
    values = {(r["System"], r["Topic"]): float(r["AP"]) for r in read_table(folder, "per-query")}
    ratios = [values["SD2VR rerank", t] / values["PV rerank", t] for t in TOPICS]
    worse, better = sum(r < 0.95 for r in ratios), sum(r > 1.05 for r in ratios)
    counts = [int(row["Queries"]) for row in read_table(folder, "table3")]
    assert counts == [worse, 12 - worse - better, better]
    claim = {r["Claim"]: r for r in read_table(folder, "claims")}["SD2VR rerank beats LM-QE"]
    effect = fmean(values["SD2VR rerank", t] - values["LM-QE", t] for t in TOPICS)
    assert float(claim["Effect"]) == pytest.approx(effect)


def test_figure_2_has_every_document_in_every_panel(folder):
    svg = ElementTree.parse(folder / "figures" / "figure2.svg").getroot()
    drawn = [(c[0].text, c.get("fill")) for c in svg.findall("{*}circle") if len(c)]
    assert sorted(drawn) == sorted([(id, "#fff") for id in QRELS["5"]] * 4)
    assert {"PV", "SD2V", "SD2VR", "tercet"} <= set(svg.itertext())


def test_table_4_marks_query_words_and_follows_mentions_with_concepts(source):
    id = source.search("flour", ranker="bm25").ids[0]
    pieces = annotated(Query(source.snapshot, "flour"), source.snapshot.number_of(id)).pieces
    assert "".join(t for t, style in pieces if style != "concept") == source.document(id).text
    marked = [(text.lower(), style) for text, style in pieces if style != "text"]
    assert marked[marked.index(("flour", "match")) + 1] == ("<b>rye</b>", "concept")
