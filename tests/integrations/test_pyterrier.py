import json
import unittest

import pytest
from samples import command, topical_documents

from tercet.formats.topics import read_topics

pt = pytest.importorskip("pyterrier", reason="needs the pyterrier extra")

from pyterrier.testing import transformer_test_class  # noqa: E402

from tercet.integrations.pyterrier import (  # noqa: E402
    TercetExpander,
    TercetIndexer,
    TercetReranker,
    TercetRetriever,
)

TOPICS = pt.new.queries(["shock wave", "quokka", "yeast"], qid=["a", "b", "c"])


@pytest.mark.parametrize("stage", [TercetRetriever, TercetReranker, TercetExpander])
def test_the_conformance_kit(topical, stage, monkeypatch):
    monkeypatch.setenv("PT_TEST_TRANSFORMER_REPORTS", "0")
    # The kit would download an inventory of PyTerrier's manual, only to link to it.
    monkeypatch.setattr(pt.documentation, "url_for_class", lambda transformer: None)
    kit = transformer_test_class(lambda: stage(topical))
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(kit).run(result)
    assert result.testsRun >= 2 and result.errors + result.failures == []


def test_indexing_and_retrieval(tmp_path):
    documents = [{"docno": d.pop("id"), **d} for d in topical_documents()]
    index = TercetIndexer(tmp_path, model="none").index(iter(documents))
    retriever = TercetRetriever(tmp_path, "bm25", metadata=["title", "year"], k1=0.9)
    found = (retriever % 3).compile()(TOPICS)
    hits = index.search("yeast", 3, "bm25", k1=0.9)
    assert found["qid"].tolist() == [*"aaaccc"] and found["rank"].tolist() == [0, 1, 2] * 2
    expected = [[hit.id, hit.score, hit.title, hit.metadata["year"]] for hit in hits]
    assert found[["docno", "score", "title", "year"]][3:].to_numpy().tolist() == expected
    retriever.set_parameter("b", 0.2)
    assert (retriever.get_parameter("b"), retriever.get_parameter("k1")) == (0.2, 0.9)


def test_reranking_keeps_every_row(topical):
    given = pt.new.ranked_documents(
        [[3.0, 2.0, 1.0]], docno=[["elsewhere", "flight-0", "baking-2"]], query=[["dough"] * 3]
    )
    reranked = TercetReranker(topical, run_weight=0)(given)
    assert reranked["docno"][0] == "baking-2" and set(reranked["docno"]) == set(given["docno"])


@pytest.mark.parametrize("from_results", [False, True])
def test_expansion_reaches_documents_without_the_word(topical, from_results):
    bm25, expander = TercetRetriever(topical, "bm25", num_results=45), TercetExpander(topical)
    found = ((bm25 >> expander if from_results else expander) >> bm25)(TOPICS[2:])
    assert found["query_0"][0] == "yeast" and found["docno"].str.startswith("baking").all()
    assert len(found) > len(bm25(TOPICS[2:]))


def test_an_experiment_gives_the_figures_of_eval(data, tmp_path):
    folder, index = data / "formats" / "vaswani-trec", tmp_path / "index"
    command("index", folder / "doc-text.trec.gz", "-o", index, "--epochs", 3)
    command("run", index, folder / "query-text.trec", "-o", tmp_path / "run")
    shown = command("eval", folder / "qrels", tmp_path / "run", "--json").stdout
    [ours] = json.loads(shown).values()
    read = read_topics(folder / "query-text.trec")
    topics = pt.new.queries(list(read.values()), qid=list(read))
    qrels = pt.io.read_qrels(str(folder / "qrels"))
    measures = [pt.measures.AP, pt.measures.nDCG @ 10, pt.measures.P @ 10]
    theirs = pt.Experiment([TercetRetriever(index)], topics, qrels, measures).iloc[0]
    for name in ("AP", "nDCG@10", "P@10"):
        assert theirs[name] == pytest.approx(ours[name], abs=1e-6)
