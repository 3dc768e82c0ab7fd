import ir_measures
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.errors import InputError
from tercet.formats.qrels import read_qrels
from tercet.formats.runs import read_run, write_run

IDS = st.text(st.sampled_from(' \t\n\0\x85\u3000\ufeff␣␛%20a#"é'), min_size=1, max_size=6)
SCORES = st.floats(allow_nan=False) | st.sampled_from([0.0, 1.0, 1 + 1e-12, -3.5])


def ranked(hits):
    return dict(sorted(hits.items(), key=lambda hit: -hit[1]))


def order(run):
    return {topic: list(hits) for topic, hits in run.items()}


@given(st.dictionaries(IDS, st.dictionaries(IDS, SCORES, min_size=1).map(ranked), min_size=1))
def test_any_run_keeps_its_ids_and_order_even_in_single_precision(tmp_path, run):
    write_run(run, path := tmp_path / "run", "my tag")
    assert order(read_run(path)) == order(run)
    assert all(len(line.split()) == 6 for line in path.read_text("utf-8").splitlines())
    for hits in read_run(path).values():
        scores = np.array(list(hits.values()), np.float32)
        assert (scores[1:] < scores[:-1]).all()


@pytest.mark.parametrize("score", [0.0, 12.5, -1e6])
def test_trec_eval_keeps_the_order_of_written_ties(tmp_path, score):
    hits = {f"http://x/a%20{number:03}": score for number in range(1000)}
    write_run({"1": hits}, path := tmp_path / "run")
    assert list(read_run(path)["1"].values()) == pytest.approx([score] * 1000, rel=2e-4, abs=1e-30)
    for rank in (1, 2, 500, 1000):
        qrels = {"1": {list(hits)[rank - 1]: 1}}
        run = ir_measures.read_trec_run(str(path))
        found = ir_measures.pytrec_eval.calc_aggregate([ir_measures.RR], qrels, run)
        assert found[ir_measures.RR] == pytest.approx(1 / rank)


def test_the_written_form(tmp_path):
    write_run({"1": {"a b": 2.5, "c": 0.1}, "2": {}}, tmp_path / "run", "bm25")
    assert (tmp_path / "run").read_text("utf-8") == "1 Q0 a␣b 1 2.5 bm25\n1 Q0 c 2 0.1 bm25\n"


@pytest.mark.parametrize("hits", [{"a": float("nan")}, {"a": 1, "b": 2}, {"": 1}])
def test_a_run_that_cannot_be_written_leaves_the_old_one(tmp_path, hits):
    (path := tmp_path / "run").write_text("old")
    with pytest.raises(InputError):
        write_run({"1": {"a": 1}, "2": hits}, path)
    assert path.read_text() == "old"


def test_runs_as_other_programs_write_them(tmp_path):
    lines = [
        "# made by another program on 1 May",
        "# depth is 1000 k1 0.9 b 0.4",
        "1 Q0 a 1 1.0 tag",
        "1 Q0 b 2 1.0 tag and remarks",
        "",
        "1\tQ0\tmy doc 7\t3\t5\tmy tag",
        "1 Q0 report 2 4 4e0 tag",
        "1 Q0 007 5 3",
    ]
    (tmp_path / "run").write_text("\r\n".join(lines), "utf-8-sig")
    assert order(read_run(tmp_path / "run")) == {"1": ["my doc 7", "report 2", "007", "b", "a"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [("1 0 b 1", "not a line"), ("1 Q0 b 2 nan t", "not a line"), ("1 Q0 a 2 1 t", "twice")],
)
def test_a_bad_line_of_a_run_is_named(tmp_path, line, message):
    (tmp_path / "run").write_text(f"1 Q0 a 1 2 t\n{line}\n")
    with pytest.raises(InputError, match=f"run, line 2: .*{message}"):
        read_run(tmp_path / "run")


@pytest.mark.parametrize(
    "text",
    [
        "1 0 007 2\n1 0 a␣b 0\n2 0 doc#3 -1\n1 0 007 2\n",
        "# comment\n1 Q0 007 2.0\n\n1 0 a b 0\n2 0\tdoc#3\t-1\n",
        "1\t0\t007\t2\n1\t0\ta b\t0\n2\t0\tdoc#3\t-1",
        'query-id\tcorpus-id\tscore\n1\t007\t2\n1\t"a b"\t0\n2\tdoc#3\t-1\n',
        "1\t007\t2\n1\ta b\t0\n2\tdoc#3\t-1\n",
    ],
)
def test_every_form_gives_the_same_qrels(tmp_path, text):
    (tmp_path / "qrels").write_text(text, "utf-8-sig", newline="\r\n")
    assert read_qrels(tmp_path / "qrels") == {"1": {"007": 2, "a b": 0}, "2": {"doc#3": -1}}


def test_a_beir_id_that_looks_like_two_trec_columns(tmp_path):
    (tmp_path / "qrels").write_text("query-id\tcorpus-id\tscore\n1\t0 a\t1\n1\tb\t1\n")
    assert read_qrels(tmp_path / "qrels") == {"1": {"0 a": 1, "b": 1}}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 0 1239", "not a judgement"),
        ("1 0 b 0.5", "not a judgement"),
        ("1 Q0 b 1 2.5 tag", "not a judgement"),
        ("1 0 a 2", "graded both 1 and 2"),
    ],
)
def test_a_bad_judgement_is_named(tmp_path, line, message):
    (tmp_path / "qrels").write_text(f"1 0 a 1\n{line}\n")
    with pytest.raises(InputError, match=f"qrels, line 2: .*{message}"):
        read_qrels(tmp_path / "qrels")


def test_real_qrels(data):
    trec = read_qrels(data / "formats" / "vaswani-trec" / "qrels")
    assert trec == read_qrels(data / "collections" / "vaswani")
    assert len(read_qrels(data / "formats" / "trec-topics" / "qrels.adhoc.401-450.txt.gz")) == 50
