import csv
import json
import random
import re
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import command
from scipy import stats
from studies import QRELS, TOPICS, make_study, synthetic_place, words_of

from tercet import Study, TercetError
from tercet.errors import InputError
from tercet.evaluation.study import creation
from tercet.evaluation.study.blinding import seating
from tercet.evaluation.study.jobs import Answer


@pytest.fixture
def clock(monkeypatch):
    """`clock(seconds)` moves the study's time on."""
    now = [1_700_000_000.0]
    monkeypatch.setattr("tercet.evaluation.study.study.time", lambda: now[0])
    return lambda seconds: now.__setitem__(0, now[0] + seconds)


def answer_for(study, task, rank=1, **changes):
    """A valid answer that gives the synthetic cloud this rank."""
    place = synthetic_place(study, task.clouds)
    order = [other for other in "ABCD" if other != place]
    order.insert(rank - 1, place)
    fields = {"ranking": "".join(order), "terms": tuple(words_of(task.clouds[order[0]])[:2])}
    return Answer(**{"understood": True, **fields, **changes})


def work(study, rater):
    """Do jobs until none is left, and return the tasks."""
    tasks = []
    while task := study.start_job(rater).task:
        study.answer(rater, task.id, answer_for(study, task))
        tasks.append(task)
    return tasks


def table(study, name):
    with sqlite3.connect(study.folder / "study.sqlite") as db:
        return sorted(db.execute(f"SELECT * FROM {name}"), key=repr)


def test_the_defaults_are_the_papers_and_the_real_clouds_are_relevant(topical, tmp_path):
    study = Study.create(tmp_path / "s", topical, TOPICS, QRELS, generator="count")
    design = study.design
    assert (design.queries_per_job, design.raters, design.min_seconds) == (4, 10, 20)
    assert study.start_job("r").task.size == 4
    for topic in TOPICS:
        documents = [row[2] for row in table(study, "clouds") if row[0] == topic]
        assert documents[0] is None
        assert len(set(documents[1:]) & set(QRELS[topic])) == 3


@given(st.integers(1, 9), st.integers(1, 14), st.integers())
def test_places_are_even_within_each_topic_and_over_all(topics, raters, seed):
    seats = list(seating(list(map(str, range(topics))), raters, random.Random(seed)))
    assert Counter(topic for topic, _ in seats) == dict.fromkeys(map(str, range(topics)), raters)
    assert all(sorted(arrangement) == list("0123") for _, arrangement in seats)
    groups = [[seat for seat in seats if seat[0] == str(n)] for n in range(topics)]
    starts = [group[:length] for group in groups for length in range(raters + 1)]
    for group in [seats, *starts]:
        counts = [sum(order[place] == "0" for _, order in group) for place in range(4)]
        assert max(counts) - min(counts) <= 1


def test_every_arrangement_is_as_likely_and_no_place_follows_from_the_last():
    topics = list(map(str, range(2400)))
    seats = list(seating(topics, 10, random.Random(1)))
    first = [order for _, order in seats[::10]]
    assert len(set(first)) == 24
    assert stats.chisquare(list(Counter(first).values())).pvalue > 0.001
    pairs = Counter((a.index("0"), b.index("0")) for a, b in pairwise(first))
    assert stats.chisquare(list(pairs.values())).pvalue > 0.001


def test_raters_at_once_fill_each_seat_once_and_never_repeat_a_query(topical, tmp_path):
    study = make_study(tmp_path / "s", topical, raters=4)
    with ThreadPoolExecutor(6) as pool:
        done = list(pool.map(lambda rater: work(study, str(rater)), range(6)))
    assert all(len({task.query for task in tasks}) == len(tasks) for tasks in done)
    seen = Counter((t.query, synthetic_place(study, t.clouds)) for tasks in done for t in tasks)
    assert seen == {(query, place): 1 for query in TOPICS.values() for place in "ABCD"}
    assert study.standing("late") == (None, 0, False, False)


def test_matched_clouds_differ_only_in_their_words(topical, tmp_path):
    def lengths(task):
        return {place: len(words_of(svg)) for place, svg in task.clouds.items()}

    study = make_study(tmp_path / "matched", topical)
    for task in work(study, "r"):
        assert len(set(lengths(task).values())) == 1
        assert len({len(svg.encode()) for svg in task.clouds.values()}) == 1
        sizes = [re.findall(r'font-size="(.*?)"', svg) for svg in task.clouds.values()]
        assert all(len(set(of_cloud)) == len(of_cloud) for of_cloud in sizes)
    # The tell that matching removes.
    study = make_study(tmp_path / "full", topical, full_clouds=True)
    for task in work(study, "r"):
        assert max("ABCD", key=lengths(task).get) == synthetic_place(study, task.clouds)


def test_an_abandoned_job_is_freed_and_a_late_answer_still_counts(topical, tmp_path, clock):
    study = make_study(tmp_path / "s", topical, raters=1, queries_per_job=6)
    first = study.start_job("slow").task
    second = study.answer("slow", first.id, answer_for(study, first)).task
    clock(29 * 60)
    assert study.start_job("slow").task == second
    assert study.start_job("other") == (None, 0, False, True)
    clock(2 * 60)
    taken = {task.query: task for task in work(study, "other")}
    assert set(taken) == set(TOPICS.values()) - {first.query}
    assert taken[second.query].clouds == second.clouds
    study.answer("slow", second.id, answer_for(study, second))
    assert study.results().todict()["valid"] == 7


def test_an_answer_may_be_repeated_but_not_changed_or_given_by_another(topical, tmp_path):
    study = make_study(tmp_path / "s", topical)
    task = study.start_job("r").task
    answer = answer_for(study, task, comment="half an emoji \ud83d")
    with pytest.raises(InputError, match="not given to you"):
        study.answer("other", task.id, answer)
    assert study.answer("r", task.id, answer) == study.answer("r", task.id, answer)
    with pytest.raises(InputError, match="first answer"):
        study.answer("r", task.id, answer_for(study, task, rank=4))
    assert [it.synthetic_rank for it in study.results().ratings] == [1]


@pytest.mark.parametrize(
    "fields",
    [
        {"ranking": ""},
        {"ranking": "AABC"},
        {"ranking": "ABCE", "understood": False},
        {"terms": ("wing", " ")},
        {"comment": "x" * 2001},
    ],
)
def test_incomplete_answers_are_refused(fields):
    with pytest.raises(InputError):
        Answer(**{"understood": True, "ranking": "ABCD", "terms": ("a", "b"), **fields})


def test_invalid_answers_are_dropped_and_honest_spellings_are_not(lexical, tmp_path, clock):
    index = lexical(["wings café 机器学习 nozzle"] * 3)
    qrels = {"1": dict.fromkeys("012", 1)}
    study = Study.create(tmp_path / "s", index, {"1": "wing"}, qrels, generator="count", raters=20)
    cases = [
        (5, ("wings", "nozzle"), None),
        (5, (" WING, ", "the Nozzles"), None),
        (5, ("cafe", "机器"), None),
        (4.9, ("wings", "nozzle"), "too fast"),
        (5, ("wing", "wings"), "wrong terms"),
        (5, ("wing", "flour"), "wrong terms"),
        (5, ("wing", "?"), "wrong terms"),
        (5, ("wing", "the"), "wrong terms"),
        (5, None, "not understood"),
    ]
    for rater, (seconds, terms, _) in enumerate(cases):
        task = study.start_job(str(rater)).task
        clock(seconds)
        study.answer(str(rater), task.id, Answer(True, "ABCD", terms) if terms else Answer(False))
    assert [it.dropped_because for it in study.results().ratings] == [case[2] for case in cases]
    assert study.results().interval is None


def test_terms_must_be_in_the_cloud_ranked_first(lexical, tmp_path):
    index = lexical(["wing lift", "wing drag", "wing nozzle"])
    qrels = {"1": dict.fromkeys("012", 1)}
    study = make_study(tmp_path / "s", index, {"1": "wing"}, qrels, full_clouds=True)
    for rank in (1, 2):
        task = study.start_job(str(rank)).task
        study.answer(str(rank), task.id, answer_for(study, task, rank, terms=("lift", "drag")))
    assert [it.valid for it in study.results().ratings] == [True, False]


@pytest.mark.parametrize(("pauses", "valid"), [((17, 1, 1, 1), 4), ((5, 5, 5, 4), 0)])
def test_the_least_time_is_for_the_whole_job(topical, tmp_path, clock, pauses, valid):
    study = make_study(tmp_path / "s", topical, min_seconds=20)
    for pause in pauses:
        task = study.start_job("r").task
        clock(pause)
        study.answer("r", task.id, answer_for(study, task))
    results = study.results()
    assert sum(it.valid for it in results.ratings) == valid
    assert sorted(it.seconds for it in results.ratings) == sorted(pauses)


def test_the_report_has_the_means_bins_interval_and_files(topical, tmp_path):
    study = make_study(tmp_path / "s", topical)
    assert study.report().mean_rank is None
    ranks = [(1, 2, 0), (1, 1, 1), (2, 2, 1), (2, 3, 0), (4, 4, 3), (0, 0, 0)]
    scripts = dict(zip(TOPICS.values(), ranks, strict=True))
    for rater in range(3):
        while task := study.start_job(str(rater)).task:
            rank = scripts[task.query][rater]
            answer = answer_for(study, task, rank or 4, understood=rank > 0, comment="=1+1\n,x")
            study.answer(str(rater), task.id, answer)
    results, means = study.report(), [1.5, 1, 5 / 3, 2.5, 11 / 3]
    assert list(results.ranks.values()) == pytest.approx(means)
    assert results.mean_rank == pytest.approx(sum(means) / 5)
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    assert results.interval == pytest.approx((max(low, 1), high))
    assert results.bins == {1: 2, 2: 2, 3: 0, 4: 1}

    folder = study.folder / "report"
    with (folder / "answers.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert Counter(row["dropped_because"] for row in rows) == {"": 13, "not understood": 5}
    assert {row["comment"] for row in rows} == {"'=1+1\n,x"}
    assert all(not row[f"document_{row['synthetic_place'].lower()}"] for row in rows)
    dots = ElementTree.parse(folder / "figure3.svg").findall("{*}circle")
    heights = [float(dot.get("cy")) for dot in dots]
    assert stats.pearsonr(heights, sorted(means)).statistic == pytest.approx(1)
    bars = ElementTree.parse(folder / "figure4.svg").findall("{*}rect")[1:]
    heights = [float(bar.get("height")) for bar in bars]
    assert [height / heights[3] for height in heights] == [2, 2, 0, 1]


def test_a_report_replaces_no_one_elses_file(topical, tmp_path):
    study = make_study(tmp_path / "s", topical)
    (tmp_path / "answers.csv").write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        study.report(tmp_path)
    assert (tmp_path / "answers.csv").read_text() == "mine"


def test_creation_resumes_and_keeps_answers(topical, tmp_path, monkeypatch):
    saved, save = [], creation._save

    def interrupted(folder, topic, *rest):
        saved.append(topic.id)
        if len(saved) == 3:
            raise KeyboardInterrupt
        save(folder, topic, *rest)

    whole = make_study(tmp_path / "whole", topical)
    monkeypatch.setattr(creation, "_save", interrupted)
    with pytest.raises(KeyboardInterrupt):
        make_study(tmp_path / "s", topical)
    with pytest.raises(InputError, match="resumes"):
        Study.open(tmp_path / "s")
    study = make_study(tmp_path / "s", topical)
    assert saved == list("1233456")
    assert table(study, "clouds") == table(whole, "clouds")

    work(study, "r")
    before = [table(study, name) for name in ("facts", "seats", "answers")]
    make_study(study.folder, topical)
    for change in [{"raters": 3}, {"seed": 1}, {"topics": {**TOPICS, "1": "jet"}}]:
        with pytest.raises(InputError, match="differs"):
            make_study(study.folder, topical, **change)
    assert [table(study, name) for name in ("facts", "seats", "answers")] == before


def test_topics_that_cannot_give_four_clouds_are_left_out(lexical, tmp_path):
    index = lexical(["wing lift", "wing drag", "jet drag", "the of", "jet"])
    qrels = {
        "01": {"0": 1, "1": 2, "2": 1, "3": 1, "gone": 1},
        "2": {"0": 1, "1": 1, "2": 0, "gone": 1},
        "3": {"0": 1, "3": 1, "4": 1},
    }
    study = make_study(tmp_path / "s", index, dict.fromkeys("1234", "wing"), qrels)
    assert (list(study.queries), study.left_out) == (["1"], ["2", "3", "4"])
    with pytest.raises(InputError, match="belong together"):
        make_study(tmp_path / "none", index, {"2": "wing"}, qrels)
    assert not (tmp_path / "none").exists()


def test_a_very_short_document_does_not_shrink_the_clouds(lexical, tmp_path):
    long = " ".join(f"term{letter}x" for letter in "abcdefghijklmnopqrstuvwxyz")
    index = lexical([long] * 3 + ["termax termbx"] * 9)
    qrels = {"1": dict.fromkeys(map(str, range(12)), 1)}
    study = make_study(tmp_path / "s", index, {"1": "termax"}, qrels)
    assert len(words_of(study.start_job("r").task.clouds["A"])) == 26


def test_bad_folders_and_settings_are_named(topical, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        make_study(tmp_path, topical)
    with pytest.raises(InputError, match="holds no study"):
        Study.open(tmp_path)
    for bad in [{"raters": 0}, {"queries_per_job": 1.5}, {"hold_minutes": float("inf")}]:
        with pytest.raises(InputError, match="must be"):
            make_study(tmp_path / "s", topical, **bad)
    (tmp_path / "study.sqlite").write_text("not a database " * 99)
    with pytest.raises(TercetError, match="restore a copy"):
        Study.open(tmp_path)


def test_the_commands(topical, tmp_path):
    (tmp_path / "topics.tsv").write_text("".join(f"{id}\t{q}\n" for id, q in TOPICS.items()))
    (tmp_path / "qrels.txt").write_text("".join(f"1 0 {id} 1\n" for id in QRELS["1"]))
    inputs = [topical.snapshot.folder, "topics.tsv", "qrels.txt", "--generator", "count"]
    made = command("study", "create", "a b?#", *inputs, "--min-seconds", 0, cwd=tmp_path)
    assert "5 (2, 3, 4, 5, 6)" in made.stderr
    work(Study.open(tmp_path / "a b?#"), "r")
    report = json.loads(command("study", "report", "a b?#", "--json", cwd=tmp_path).stdout)
    assert (report["mean_rank"], report["valid"], report["planned"]) == (1, 1, 10)
