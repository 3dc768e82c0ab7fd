import re

import ir_measures
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.errors import InputError
from tercet.evaluation.scoring import evaluate
from tercet.formats.runs import write_run

TREC_EVAL_NAMES = re.compile(
    r"map|recip_rank|ndcg|Rprec|bpref|(P|recall|ndcg_cut|map_cut|success)_\d+"
)


@pytest.mark.parametrize(
    ("expected", "qrels", "run", "level"),
    [
        ("out.test.aq", "qrels.test", "results.test", ""),
        ("out.test.aqc", "qrels.test", "results.trunc", ""),
        ("out.test.aql", "qrels.rel_level", "results.test", "(rel=2)"),
    ],
)
def test_trec_evals_own_expected_output(data, expected, qrels, run, level):
    folder = data / "formats" / "trec_eval"
    wanted = {
        (name if name.startswith("ndcg") else name + level, topic): value
        for name, topic, value in map(str.split, (folder / expected).read_text().splitlines())
        if TREC_EVAL_NAMES.fullmatch(name)
    }
    assert len(wanted) == 4 * 44
    result = evaluate(folder / qrels, folder / run, {name for name, _ in wanted})
    values = {name: by_topic | {"all": result[name]} for name, by_topic in result.per_query.items()}
    assert {(name, topic): f"{values[name][topic]:.4f}" for name, topic in wanted} == wanted


DOCUMENTS = st.sampled_from("abcdefghij")
MEASURES = (
    "AP AP@3 AP(rel=2) P@1 P@20 P(rel=2)@3 R@4 R(rel=3)@9 RR RR(rel=2) nDCG nDCG@3 Rprec Bpref "
    "Bpref(rel=2) Success@2"
)


@given(
    st.dictionaries(DOCUMENTS, st.integers(-1, 3)),
    st.dictionaries(DOCUMENTS, st.integers(0, 3).map(float), min_size=1),
)
def test_a_run_file_with_ties_scores_as_in_ir_measures(tmp_path, grades, hits):
    qrels = {"1": grades | {"z": 2}}
    (tmp_path / "run").write_text("".join(f"1 Q0 {id} 0 {score} t\n" for id, score in hits.items()))
    result = evaluate(qrels, tmp_path / "run", MEASURES.split())
    for name, value in result.means.items():
        measure = ir_measures.parse_measure(name)
        expected = ir_measures.pytrec_eval.calc_aggregate([measure], qrels, {"1": hits})
        assert value == pytest.approx(expected[measure]), name


def test_cut_off_reciprocal_rank_and_judged():
    result = evaluate(
        {"1": {"b": 0, "c": 1}}, {"1": ["a", "b", "c"]}, ["RR@2", "MRR@3", "Judged@2"]
    )
    assert result.means == {"RR@2": 0, "MRR@3": 1 / 3, "Judged@2": 0.5}


def test_unanswered_topics_count_as_zero_and_unjudged_ones_not_at_all():
    qrels = {"1": {"a": 1}, "2": {"a": 1}, "3": {"a": 1}, "4": {"a": 0}}
    result = evaluate(qrels, {"1": {"a": 1.0}, "2": {}, "4": ["a"], "9": ["a"]})
    assert result["AP"] == result["nDCG@10"] == 0.25
    assert (result.unanswered, result.unjudged) == (["2", "3"], ["9"])
    assert len(result.caveats()) == 2


def test_a_dict_and_its_file_score_alike_with_ties_and_spaces(tmp_path):
    run = {"my topic": {"a b": 1.0, "a%20b": 1.0, "z": 1.0}}
    (tmp_path / "qrels").write_text("my topic\ta b\t1\n")
    write_run(run, tmp_path / "run")
    assert evaluate(tmp_path / "qrels", run) == evaluate(tmp_path / "qrels", tmp_path / "run")
    assert evaluate(tmp_path / "qrels", run)["RR"] == 1


def test_padded_topics_meet_but_padded_documents_do_not():
    assert evaluate({"51": {"7": 1}}, {"051": ["007", "7"]}).per_query["RR"] == {"51": 0.5}
    assert evaluate({"051": {"7": 1}}, {"51": ["7"]})["RR"] == 1
    both = evaluate({"51": {"a": 1}, "051": {"a": 1}}, {"051": ["a"]})
    assert both.per_query["RR"] == {"51": 0, "051": 1}
    with pytest.raises(InputError, match="unclear"):
        evaluate({"51": {"a": 1}}, {"051": ["a"], "0051": ["b"]})


def test_numbers_meet_the_same_ids_as_strings():
    assert (
        evaluate({1: {7: 1}}, {"1": ["7"]})["RR"] == evaluate({"1": {"7": 1}}, {1: [7]})["RR"] == 1
    )


def test_files_that_do_not_belong_together_are_diagnosed():
    with pytest.raises(InputError, match=r"no topic in common.*'q1'.*'1'"):
        evaluate({"1": {"a": 1}}, {"q1": ["a"]})
    assert "same document ids" in evaluate({"1": {"a": 1}}, {"1": ["A"]}).caveats()[0]


@pytest.mark.parametrize("hits", [{"a": 1, "b": 2}, {"a": float("nan")}, ["a", "a"]])
def test_hits_with_no_clear_order_are_refused(hits):
    with pytest.raises(InputError, match="topic '1'"):
        evaluate({"1": {"a": 1}}, {"1": hits})


@pytest.mark.parametrize("name", ["F1", "P", "P@0", "Rprec@5", "nDCG(rel=2)", "AP(rel=0)", ""])
def test_a_wrong_measure_is_named(name):
    with pytest.raises(InputError, match=re.escape(f"measure {name!r}")):
        evaluate({"1": {"a": 1}}, {"1": ["a"]}, name)
