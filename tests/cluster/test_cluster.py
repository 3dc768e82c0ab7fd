import json
from contextlib import contextmanager

import numpy as np
import pytest
from loopback import LoopbackCluster
from samples import command, numbered, topical_documents

from tercet import Index, TercetError, on_cluster, progress
from tercet.building import neighbours, segments
from tercet.cluster import current_cluster
from tercet.embedding.merging import Change, adasum, apply, change_since, halved, restored

QUERIES = ["shock wave", "heart failure dose", "yeast", "quokka"]


def test_adasum_adds_unrelated_steps_and_averages_equal_ones():
    first = Change(np.array([1, 4, 7]), halved(np.float32([[2, 0], [3, 3], [1, 1]]), 2))
    second = Change(np.array([1, 4, 9]), halved(np.float32([[0, 5], [3, 3], [0, 2]]), 2))
    merged = adasum([first, second])
    assert merged.rows.tolist() == [1, 4, 7, 9]
    assert restored(merged.steps)[:, :2].tolist() == [[2, 5], [3, 3], [1, 1], [0, 2]]


def test_only_changed_rows_travel_and_the_rest_keep_their_full_precision():
    table = np.random.default_rng(0).normal(size=(9, 70)).astype(np.float32)
    before, sent = table.copy(), halved(table, 70)
    copy = restored(sent)
    np.testing.assert_allclose(copy[:, :70], table, rtol=2**-8)
    copy[[2, 7], :70] += [[1e-3], [-0.5]]
    change = change_since(sent, copy)
    apply(table, change)
    assert change.rows.tolist() == [2, 7]
    expected = np.outer([0, 0, 1e-3, 0, 0, 0, 0, -0.5, 0], np.ones(70))
    np.testing.assert_allclose(table - before, expected, rtol=2**-7)


def assert_like_the_local_build(index, topical):
    for ranker in ("bm25", "ql", "rm3"):
        assert index.search_many(QUERIES, 50, ranker) == topical.search_many(QUERIES, 50, ranker)
    assert index.info()["concepts"] == topical.info()["concepts"]
    assert all(id.startswith("baking") for id in index.search("yeast", 45, "semantic").ids)


def test_commands_on_a_cluster(cluster, topical, tmp_path):
    def run(*words):
        result = command(*words, cwd=tmp_path)
        assert result.returncode == 0, result.stderr

    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, topical_documents())))
    (tmp_path / "topics.tsv").write_text("".join(f"{n}\t{q}\n" for n, q in enumerate(QUERIES)))
    remote = ["--cluster", cluster.address]
    run(
        "index",
        "corpus.jsonl",
        "-o",
        "index",
        "--epochs",
        8,
        "--set",
        "learning_rate=0.15",
        *remote,
    )
    assert_like_the_local_build(Index.open(tmp_path / "index"), topical)
    for name, options in [("here", []), ("there", remote)]:
        run("run", "index", "topics.tsv", "-o", f"{name}.run", *options)
        run(
            "synthesize",
            "index",
            "--topics",
            "topics.tsv",
            "-o",
            name,
            "--generator",
            "count",
            *options,
        )
    for file in ("{}.run", "{}/0.json", "{}/2.svg"):
        here, there = ((tmp_path / file.format(name)).read_text() for name in ("here", "there"))
        assert here == there != ""


@pytest.mark.parametrize(
    ("documents", "segment_tokens"),
    [
        (topical_documents(), 10**6),
        (topical_documents(), 500),
        (numbered(["", "shock wave " * 9, "", ""]), 10**6),
        (numbered(["shock wave, shock wave"]), 10**6),
    ],
)
def test_workers_link_as_threads_do(cluster, tmp_path, monkeypatch, documents, segment_tokens):
    monkeypatch.setattr(segments, "BATCH_CHARACTERS", 2000)
    monkeypatch.setattr(segments, "SEGMENT_TOKENS", segment_tokens)
    here = Index.build(documents, tmp_path / "here", epochs=1)
    with on_cluster(cluster.address):
        there = Index.build(documents, tmp_path / "there", epochs=1)
    for ours, theirs in zip(here.snapshot.segments, there.snapshot.segments, strict=True):
        np.testing.assert_equal(dict(ours.text), dict(theirs.text))
        np.testing.assert_equal(dict(ours.mentions), dict(theirs.mentions))


def test_workers_find_the_same_neighbours(cluster, monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_DOCUMENTS", 100)
    monkeypatch.setattr(neighbours, "_JOB_DOCUMENTS", 250)
    vectors = np.random.default_rng(0).normal(size=(900, 16)).astype(np.float32)
    with on_cluster(cluster.address):
        found = neighbours.neighbour_arrays(vectors)["neighbours"]
    # So few documents make no more cells than are searched.
    products = vectors @ vectors.T
    np.fill_diagonal(products, -np.inf)
    assert (found[:, 0] == products.argmax(axis=1)).all()


def test_killing_a_worker_mid_build_loses_nothing(cluster, topical, tmp_path):
    @contextmanager
    def kill_in_second_epoch(description, total):
        def advance(amount=1, note=None):
            if note and note.startswith("epoch 2/"):
                cluster.workers[0].kill()

        yield advance

    with on_cluster(cluster.address):
        whole = Index.build(
            topical_documents(), tmp_path / "whole", epochs=8, settings={"learning_rate": 0.15}
        )
        with progress.displayed_by(kill_in_second_epoch):
            index = Index.build(
                topical_documents(), tmp_path / "shaken", epochs=8, settings={"learning_rate": 0.15}
            )
    assert cluster.workers[0].poll() is not None
    assert_like_the_local_build(index, topical)
    assert np.array_equal(index.export("documents")[1], whole.export("documents")[1])


def test_jobs_outlive_every_worker_that_they_were_sent_to(cluster):
    def jobs():
        for number in range(12):
            if number == 6:
                for worker in cluster.workers:
                    worker.kill()
                    worker.wait()
                cluster.add_workers(1)
            yield number

    with on_cluster(cluster.address):
        assert list(current_cluster().map(pow, 2, jobs())) == [2**n for n in range(12)]


def test_losing_every_worker_for_good_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("tercet.cluster._RESTART_SECONDS", 0.3)

    def jobs():
        yield 0
        doomed.workers[0].kill()
        doomed.workers[0].wait()
        yield from range(9)

    with (
        LoopbackCluster(tmp_path, workers=1) as doomed,
        on_cluster(doomed.address),
        pytest.raises(TercetError, match="workers, was lost"),
    ):
        list(current_cluster().map(pow, 2, jobs()))


@pytest.mark.parametrize("moment", ["before", "during"])
def test_a_lost_scheduler_is_named(cluster, tmp_path, monkeypatch, moment):
    monkeypatch.setattr("tercet.cluster._PATIENCE_SECONDS", 2)

    def jobs():
        yield 0
        doomed.__exit__()
        yield from range(9)

    with LoopbackCluster(tmp_path, workers=1) as doomed, on_cluster(doomed.address):
        if moment == "before":
            doomed.__exit__()
        with pytest.raises(TercetError, match=r"scheduler.* was lost"):
            list(current_cluster().map(pow, 2, jobs()))


def test_a_wrong_address_is_named(tmp_path):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    result = command(
        "index", "corpus.jsonl", "-o", "index", "--cluster", "no://127.0.0.1:1", cwd=tmp_path
    )
    assert result.returncode == 1 and "No Dask scheduler answers" in result.stderr
