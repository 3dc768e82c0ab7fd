import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from samples import command, numbered, topical_documents

from tercet import Index
from tercet.building import build, encoding, merging, placing, segments
from tercet.errors import InputError
from tercet.rankers import RANKERS

WORDS = ["ant", "ants", "bee", "cat", "the", "IL-6", "il", "激波", "波"]
texts = st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join)
batches = st.dictionaries(
    st.sampled_from("abcdefgh"), st.tuples(texts, texts, st.integers(0, 3)), min_size=1, max_size=4
)


def records(batch):
    return [{"id": id, "title": t, "text": b, "rank": r} for id, (t, b, r) in batch.items()]


class Changes(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch, self.patch = TemporaryDirectory(), pytest.MonkeyPatch()

    @initialize(batch=batches, small=st.sampled_from([1, 10_000]))
    def build(self, batch, small):
        self.patch.setattr(merging, "_SMALL_TOKENS", small)
        self.patch.setattr(merging, "_SMALL_TERMS", small)
        self.index = Index.build(records(batch), f"{self.scratch.name}/changed", model="none")
        self.held = dict(batch)

    @rule(batch=batches)
    def add(self, batch):
        assert self.index.add(records(batch))["added"] == len(batch.keys() - self.held.keys())
        self.held |= batch

    @precondition(lambda self: self.held)
    @rule(data=st.data())
    def delete(self, data):
        ids = data.draw(st.sets(st.sampled_from(sorted(self.held)), min_size=1))
        assert self.index.delete(ids) == len(ids)
        self.held = {id: content for id, content in self.held.items() if id not in ids}

    @precondition(lambda self: len(self.held) > 4)
    @rule()
    def train(self):
        self.index.train()

    @invariant()
    def equals_a_fresh_build(self):
        assert len(self.index) == len(self.held)
        if not self.held:
            assert not self.index.search("ant bee") and not self.index.fields()
            return
        folder = f"{self.scratch.name}/fresh"
        fresh = Index.build(records(self.held), folder, model="none", overwrite=True)
        topics = dict(enumerate([*WORDS, " ".join(WORDS), '"the ant"', "an* -bee"]))
        topics = {str(number): text for number, text in topics.items()}
        for ranker, where in [("bm25", ()), ("bm25", "rank>1"), ("ql", ())]:
            ours, theirs = (
                index.run(topics, 99, ranker, where=where, operators=True)
                for index in (self.index, fresh)
            )
            assert ours == theirs
        assert self.index.fields() == fresh.fields()
        assert self.index.info()["words"] == fresh.info()["words"]

    def teardown(self):
        self.patch.undo()
        self.scratch.cleanup()


TestChanges = Changes.TestCase
TestChanges.settings = settings(max_examples=12, stateful_step_count=10)

NEW = {"id": "new", "title": "Zeppelin", "text": "Zeppelin wing, shock wave and zeppelin lift."}


@pytest.fixture
def index(topical, tmp_path):
    return Index.open(shutil.copytree(topical.snapshot.folder, tmp_path / "index"))


def test_every_ranker_finds_an_added_document_and_loses_a_deleted_one(index):
    reader = Index.open(index.snapshot.folder)
    index.add([NEW])
    assert index.is_current() and not reader.is_current() and "new" not in reader
    for ranker in RANKERS:
        assert "new" in index.search("zeppelin wing shock wave lift", 10, ranker).ids, ranker
    assert index.search("zeppelin").ids[0] == "new"
    assert "new" in index.search("wing", 999, where="concept=shock wave").ids
    assert all(near.id.startswith("flight") for near in index.related(doc="new").documents)
    trained = index.snapshot.rows("trained", np.arange(151))
    assert np.argmax(trained[:150] @ trained[150]) % 3 == 0  # a document on flight

    gone = ["new", *index.search("wing", 5).ids]
    index.delete(gone)
    for ranker in RANKERS:
        hits = index.search("zeppelin wing", 999, ranker)
        assert not set(gone) & set(hits.ids), ranker
        assert "zeppelin" not in json.dumps(hits.expanded.expansion).lower()
    assert not set(gone) & {near.id for near in index.related("wing", k=999).documents}
    assert not index.complete("zep") and index.search("zepelin").suggestion is None
    synthesis = json.dumps(index.synthesize("wing shock wave lift").todict())
    assert not any(f'"{id}"' in synthesis for id in ["zeppelin", *gone[1:]])


def test_a_deleted_document_lends_no_words_to_its_neighbours(tmp_path):
    index = Index.build([*topical_documents(30), NEW], tmp_path, threads=1)
    assert len(index.search("zeppelin")) > 1
    index.delete("new")
    assert not index.search("zeppelin")


def test_many_small_adds_leave_few_files_and_true_neighbours(index, monkeypatch):
    monkeypatch.setattr(merging, "_SMALL_TOKENS", 50)
    monkeypatch.setattr(merging, "_SMALL_TERMS", 1)
    for number, document in enumerate(topical_documents(40, seed=2)):
        index.add([document | {"id": f"added-{number % 30}", "title": f"word{number}"}])
    snapshot = index.snapshot
    assert len(index) == 180 and len(snapshot.segments) <= 6 and len(snapshot.manifest.terms) <= 6
    assert len(list(snapshot.folder.iterdir())) == len(snapshot.manifest.files) + 2
    assert index.search("word39").ids[0] == "added-9" and not index.search("word9")
    # Weights are squared cosines, which shows whether merging kept each with its document.
    for doc in snapshot.live_documents(150).tolist():
        neighbours, weights = (
            snapshot.rows(n, np.array([doc]))[0] for n in ("neighbours", "closeness")
        )
        cosines = snapshot.products("vectors", snapshot.rows("vectors", np.array([doc]))[0])
        ratios = weights[weights > 0] / cosines[neighbours[weights > 0]] ** 2
        assert len(ratios) > 12 and np.allclose(ratios, ratios[0], rtol=1e-3)


def test_segments_added_together_keep_their_numbers(index, monkeypatch):
    monkeypatch.setattr(segments, "BATCH_CHARACTERS", 100)
    for module in (segments, merging):
        monkeypatch.setattr(module, "SEGMENT_TOKENS", 200)
    index.add(NEW | {"id": f"new-{number}"} for number in range(30))
    assert len(index.snapshot.segments) == 3 and index.snapshot.find(["new-29"]) == 179
    index.delete(["new-28", "new-27"])
    index.add(NEW)
    assert index.snapshot.find(["new-29"]) == 179


@pytest.mark.parametrize("exact", [0, 100])
def test_neighbours_are_live(index, monkeypatch, exact):
    monkeypatch.setattr(placing, "EXACT_DOCUMENTS", exact)
    index.delete(f"flight-{number}" for number in range(0, 60, 3))
    index.add([NEW])
    ids = list(map(index.snapshot.id_of, index.snapshot.rows("neighbours", np.array([150]))[0]))
    assert ids == [near.id for near in index.related(doc="new", k=len(ids)).documents]


def test_a_refused_change_changes_nothing(index):
    files = sorted(index.snapshot.folder.iterdir())
    with pytest.raises(InputError, match=r"'absent'.*Nothing was deleted"):
        index.delete(["flight-0", "absent"])
    with pytest.raises(InputError, match="Two different documents"):
        index.add([NEW, NEW | {"text": "other"}])
    with pytest.raises(InputError, match="no model named"):
        index.train(model="other")
    assert index.add(topical_documents()) == {"added": 0, "replaced": 0, "unchanged": 150}
    assert index.is_current() and sorted(index.snapshot.folder.iterdir()) == files


def test_training_equals_a_fresh_build(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "BATCH_CHARACTERS", 2000)
    monkeypatch.setattr(segments, "SEGMENT_TOKENS", 500)
    documents, options = topical_documents(60), {"epochs": 3, "settings": {"dimensions": 32}}
    index = Index.build([NEW, *documents[:40]], tmp_path / "a", threads=1, **options)
    assert not index.info()["retraining_due"]
    index.add(documents[40:])
    index.delete("new")
    facts = index.info()
    assert (facts["added_since_training"], facts["deleted_since_training"]) == (20, 1)
    assert facts["retraining_due"] and index.search("wing")
    index.train(threads=1)
    fresh = Index.build(documents, tmp_path / "b", threads=1, **options)
    assert index.search("wing flour", 60) == fresh.search("wing flour", 60)
    assert index.info() == fresh.info()
    assert not any(b"eppelin" in path.read_bytes() for path in (tmp_path / "a").iterdir())


def test_training_keeps_the_thesaurus_unless_given_another(tmp_path):
    for name, synonym in [("old", "myocardial infarction"), ("new", "coronary")]:
        (tmp_path / f"{name}.obo").write_text(
            "format-version: 1.2\n\n[Term]\nid: T:1\nname: heart attack\n"
            f'synonym: "{synonym}" EXACT []\n'
        )
    documents = numbered(["myocardial infarction", "a coronary"])
    index = Index.build(documents, tmp_path / "index", knowledge=tmp_path / "old.obo", model="none")
    (tmp_path / "old.obo").unlink()
    for options, expected in [({}, ["0"]), ({"knowledge": tmp_path / "new.obo"}, ["1"]),
                              ({"knowledge": "none"}, []), ({}, [])]:  # fmt: skip
        index.train(**options)
        assert index.search("heart attack").ids == expected


def test_each_text_is_encoded_once(tmp_path, monkeypatch):
    seen = []

    def encode(self, method, texts):
        seen.extend(texts)
        return np.array([[len(text), 1] for text in texts], np.float32)

    monkeypatch.setattr(encoding.Encoder, "__init__", lambda self, *names: None)
    monkeypatch.setattr(encoding.Encoder, "_encode", encode)
    index = Index.build(numbered(["a", "bb"]), tmp_path, model="none", encoder="lengths")
    for id, text in [("x", "ccc"), ("y", "dddd"), ("x", "eeeee")]:
        index.add([{"id": id, "text": text}])
    index.delete("0")
    for _ in range(2):
        assert index.snapshot.rows("encoded", index.snapshot.find("1yx"))[:, 0].tolist() == [
            2,
            4,
            5,
        ]
        index.train()
    assert seen == ["a", "bb", "ccc", "dddd", "eeeee"]
    build.load_encoder.cache_clear()


def test_the_commands(tmp_path):
    folder = Index.build(numbered(["ant", "bee"]), tmp_path / "index", model="none").snapshot.folder
    (tmp_path / "more.csv").write_text("Key,Words\n1,wasp\n2,cat\n")
    added = command(
        "add", folder, tmp_path / "more.csv", "--id-field", "key", "--text-field", "words"
    )
    assert "Added 1, replaced 1, unchanged 0" in added.stderr and "tercet train" in added.stderr
    assert "Deleted 1" in command("delete", folder, "0").stderr
    assert "Compacted 2 documents" in command("train", folder).stderr
    assert Index.open(folder).search("ant bee wasp cat").ids == ["1", "2"]


def test_a_term_that_only_a_deleted_document_had_is_forgotten(tmp_path):
    secret = {"id": "secret", "text": "The Secret Merger Plan (SMP) is near. The SMP needs flour."}
    index = Index.build([*topical_documents(30), secret], tmp_path, threads=1)
    assert index.search("SMP").concepts == ["Secret Merger Plan"]
    index.delete("secret")
    for ranker in ("tercet", "semantic", "expand-both"):
        hits = index.search("SMP", ranker=ranker)
        assert hits == [] and "merger" not in json.dumps(hits.todict(explain=True)).lower()
    assert index.related("SMP").documents == []
    with pytest.raises(InputError, match="Give an id or label"):
        index.search("flour", where="concept=Secret Plan")


def test_semantic_search_says_when_the_words_are_newer_than_the_model(index):
    index.add([{"id": "new", "text": "Quokka"}])
    assert "no vector" in index.search("quokka", ranker="semantic").message


def test_threads_that_share_an_index_take_turns_to_write(lexical):
    index = lexical(["first"])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id: index.add([{"id": id, "text": "later"}]), "abcd"))
    assert sorted(index.search("later").ids) == list("abcd")


def test_an_addition_reads_the_fields_that_the_build_was_told_of(tmp_path):
    table = tmp_path / "tickets.csv"
    table.write_text("Ticket,Subject,Notes\nT-1,Pump,It leaks\nT-2,Fan,It rattles\n")
    named = {"id_field": "Ticket", "title_field": "Subject", "text_fields": ("Notes",)}
    index = Index.build(table, tmp_path / "index", model="none", **named)
    index.train()
    table.write_text(table.read_text().replace("leaks", "drips") + "T-3,Door,It sticks\n")
    assert index.add(table) == {"added": 1, "replaced": 1, "unchanged": 1}
    assert (index.document("T-1").title, index.document("T-1").text) == ("Pump", "It drips")
    index.add([{"id": "usual", "title": "Lamp", "text": "It flickers"}])
    assert index.document("usual").title == "Lamp"
    index.add([{"Ticket": "T-1", "Key": "given", "Notes": "It hums"}], id_field="Key")
    assert index.document("given").text == "It hums"
