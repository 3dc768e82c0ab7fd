"""The whole path on public collections, and the measures against trec_eval's own output."""

import json

import pytest

import tercet

TREC_EVAL_NAMES = {
    "map": "AP",
    "P_10": "P@10",
    "recall_100": "R@100",
    "recip_rank": "RR",
    "ndcg": "nDCG",
    "ndcg_cut_10": "nDCG@10",
}


@pytest.mark.parametrize(
    ("qrels", "run", "output"),
    [
        ("qrels.test", "results.test", "out.test.aq"),
        ("qrels.test", "results.trunc", "out.test.aqc"),
    ],
)
def test_measures_equal_trec_evals(data, qrels, run, output):
    folder = data / "formats" / "trec_eval"
    result = tercet.evaluate(folder / qrels, folder / run, TREC_EVAL_NAMES.values())
    rows = [line.split() for line in (folder / output).read_text().splitlines()]
    expected = {(TREC_EVAL_NAMES[m], t): float(v) for m, t, v in rows if m in TREC_EVAL_NAMES}
    found = {(m, t): result[m] if t == "all" else result.per_query[m][t] for m, t in expected}
    assert len(expected) >= 18 and found == pytest.approx(expected, abs=5.1e-5)


@pytest.mark.parametrize("name", ["cranfield", "med"])
def test_rankers_beside_anserini(data, tmp_path, name):
    folder = data / "collections" / name
    peers = json.loads((data / "peers.json").read_text())[name]
    index = tercet.Index.build(folder, tmp_path)
    bm25, default = (
        tercet.evaluate(folder, index.run(folder, ranker=r)) for r in ("bm25", "tercet")
    )
    assert bm25["AP"] >= peers["anserini-bm25"]["AP"] - 0.01
    assert default["AP"] >= peers["anserini-rm3"]["AP"] + 0.04


def test_trec_files_run_as_they_are(data, tmp_path):
    folder = data / "formats" / "vaswani-trec"
    index = tercet.Index.build(folder / "doc-text.trec.gz", tmp_path / "index", model="none")
    run = index.run(folder / "query-text.trec", ranker="bm25")
    tercet.write_run(run, tmp_path / "run")
    written = tercet.evaluate(folder / "qrels", tmp_path / "run")
    assert len(index) == 11_429 and written["AP"] > 0.28
    assert written.per_query == tercet.evaluate(folder / "qrels", run).per_query


def test_the_default_model_converges_on_millions_of_words(data, tmp_path):
    index = tercet.Index.build(data / "text" / "wikipedia.jsonl.xz", tmp_path, epochs=3)
    losses = index.info()["training"]["losses"]
    assert 3 > losses[0] > losses[1] > losses[2]
