import json
import shlex
from statistics import fmean
from xml.etree import ElementTree

import ir_measures
import pytest
from evaluation.judged import QRELS, TOPICS, read_table, write_judged
from samples import command
from scipy.stats import ttest_rel

import tercet


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_tables_agree_with_ir_measures_and_scipy_on_the_written_runs(topical, tmp_path):
    tercet.experiment(topical, TOPICS, QRELS, tmp_path, measures="AP")
    values = {}
    for name in ("bm25", "rm3", "tercet"):
        run = ir_measures.read_trec_run(str(tmp_path / "runs" / f"{name}.run"))
        scored = {m.query_id: m.value for m in ir_measures.iter_calc([ir_measures.AP], QRELS, run)}
        values[name] = [scored[topic] for topic in TOPICS]
    means = {row["System"]: float(row["AP"]) for row in read_table(tmp_path, "results")}
    assert means == pytest.approx({name: fmean(each) for name, each in values.items()})
    by_topic = [float(row["AP"]) for row in read_table(tmp_path, "per-query")]
    assert by_topic == pytest.approx([value for each in values.values() for value in each])
    tested = read_table(tmp_path, "significance")[1]
    p = ttest_rel(values["tercet"], values["bm25"]).pvalue
    assert [float(tested["p"]), float(tested["p (Holm)"])] == pytest.approx([p, 2 * p], rel=1e-6)


def test_each_fold_gets_the_setting_that_suits_the_other(lexical, tmp_path):
    """b=0 ranks the long document first, and b=1 the short one. The folds want opposites."""
    index = lexical(["wing", "wing wing " + "filler " * 30])
    topics = {str(n): "wing" for n in range(8)}

    def run(qrels, folder):
        done = tercet.experiment(index, topics, qrels, folder, rankers="bm25:b=0,1", measures="P@1")
        return done["bm25:b=0,1"]["P@1"], json.loads((folder / "settings.json").read_text())

    agreed, settings = run({topic: {"0": 1} for topic in topics}, tmp_path / "agreed")
    folds = settings["folds"]
    assert agreed == 1 and sorted(folds[0] + folds[1]) == list(topics) and len(folds[0]) == 4
    opposed, settings = run({t: {"0" if t in folds[0] else "1": 1} for t in topics}, tmp_path / "o")
    assert opposed == 0
    assert [fold["b"] for fold in settings["systems"]["bm25:b=0,1"]["folds"]] == [0, 1]


def test_the_recorded_command_repeats_everything(topical, tmp_path):
    write_judged(tmp_path)
    tercet.write_run(topical.run(TOPICS, ranker="ql"), tmp_path / "my run")
    given = [topical.snapshot.folder, "topics.tsv", "qrels", "--ranker", "bm25:b=0.3", "--tune"]
    given += ["--run", "my run", "--baseline", "./my run", "--seed", 3, "--test", "randomisation"]
    first = command("experiment", *given, "-o", "first", "--json", cwd=tmp_path)
    assert json.loads(first.stdout)["bm25:b=0.3"]["against_baseline"]["AP"]["equal"] == 12
    settings = json.loads((tmp_path / "first" / "settings.json").read_text())
    assert settings["systems"]["bm25:b=0.3"]["tuned"] == ["k1"]
    again = command(*shlex.split(settings["command"])[1:], cwd=tmp_path)
    assert again.stdout.split()[:2] == ["System", "AP"]
    assert contents(tmp_path / "FOLDER") == contents(tmp_path / "first")


def test_only_topics_with_a_query_and_judgements_count(topical, tmp_path):
    topics = {"001": TOPICS["1"], "2": "zzzz", "99": "wing"}
    outside = {"1": {"flight-0": 2.0, "flight-3": 1.0}}
    done = tercet.experiment(topical, topics, QRELS, tmp_path, runs={"other": outside}, k=1)
    assert done["other"].per_query["AP"] == {"001": 1 / 50, "2": 0}
    assert "without a query, left out: 10" in done.report.read_text()


def test_users_text_stays_text(topical, tmp_path):
    names = ['=1+1 <script>alert("&")</script>', "[a]_b 100% #{$x^~}\\input\x00", "../../up"]
    run = topical.run(TOPICS, ranker="ql")
    topics = TOPICS | {"1": "<img src=x> wing"}
    folder = tmp_path / "a" / "b"
    done = tercet.experiment(topical, topics, QRELS, folder, runs=dict.fromkeys(names, run))
    page = done.report.read_text()
    body = ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")])
    assert not {"script", "img"} & {element.tag for element in body.iter()}
    assert {names[0], "<img src=x> wing"} <= set(body.itertext())
    assert names[0] in ElementTree.parse(folder / "figures" / "topics.svg").getroot().itertext()
    assert read_table(folder, "results")[3]["System"] == f"'{names[0]}"
    escaped = r"{[}a{]}\_b 100\% \#\{\$x\textasciicircum{}\textasciitilde{}\}\textbackslash{}input"
    assert escaped in (folder / "tables" / "results.tex").read_text()
    assert len(list(tmp_path.rglob("*.run"))) == len(list((folder / "runs").iterdir())) == 6


def test_only_an_earlier_experiments_files_are_replaced_and_only_on_request(topical, tmp_path):
    def run(**options):
        tercet.experiment(topical, TOPICS, QRELS, tmp_path, **options)

    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(tercet.TercetError, match="in the way"):
        run(overwrite=True)
    (tmp_path / "report.html").rename(tmp_path / "notes.html")
    run(rankers="ql")
    before = contents(tmp_path)
    for options, cause in [
        ({}, "--overwrite"),
        ({"overwrite": True, "runs": tmp_path / "runs" / "ql.run"}, "is an input"),
        ({"overwrite": True, "runs": tmp_path / "notes.html"}, "not a line of a run"),
    ]:
        with pytest.raises(tercet.TercetError, match=cause):
            run(**options)
    assert contents(tmp_path) == before
    run(rankers="bm25", overwrite=True)
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["bm25.run"]
    assert (tmp_path / "notes.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rankers": "bm26"}, "no ranker"),
        ({"rankers": "bm25:k1=0.9,b=0.4"}, "colon before each setting"),
        ({"rankers": "bm25:b=0,2"}, "from 0 to 1"),
        ({"rankers": "bm25:k1={0}:b={0}".format(",".join("1" * 40))}, "at most 1,000"),
        ({"baseline": "ql"}, "not being compared"),
        ({"measures": "best"}, "no measure"),
        ({"test": "z"}, "no test"),
        ({"k": 0}, "at least 1"),
        ({"epochs": 3}, "--paper"),
        ({"paper": True, "figure_topic": "77"}, "no judged topic"),
        ({"runs": {"bm25": {}}}, "both named"),
        ({"runs": {"other": {"77": {"a": 1}}}}, "same topics"),
        ({"topics": {"77": "wing"}}, "No topic is judged"),
        ({"qrels": {"1": {"absent": 1}}}, "No judged document"),
        ({"topics": {"1": "wing"}, "tune": True}, "two judged topics"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(topical, tmp_path, options, cause):
    given = {"topics": TOPICS, "qrels": QRELS, "output": tmp_path / "out"} | options
    with pytest.raises(tercet.TercetError, match=cause):
        tercet.experiment(topical, **given)
    assert not list(tmp_path.iterdir())
