import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from samples import numbered, topical_documents

from tercet import Index, TercetError
from tercet.building import checkpoints, segments
from tercet.errors import DamagedIndexError
from tercet.store.pack import Pack, write_pack
from tercet.store.transaction import Transaction, changing

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
MISHAPS = Path(__file__).parents[2] / "benchmarks" / "mishaps.py"


@posix
def test_kills_a_full_disk_and_damage():
    line = [sys.executable, MISHAPS, "kills", "steps", "full", "damage", "--cases", "15"]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "kills, 15 cases" in result.stdout and "damage, 15 cases" in result.stdout


def test_searches_during_writes_see_whole_states(tmp_path):
    def pair(turn):
        return numbered([f"word turn{turn}"] * 2)

    def write():
        for turn in range(1, 25):
            index.add(pair(turn))
            if turn % 6 == 0:
                index.train()

    index = Index.build(pair(0), tmp_path, model="none")
    with ThreadPoolExecutor(1) as pool:
        writing, seen = pool.submit(write), set()
        while not writing.done():
            for reader in (Index.open(tmp_path), index):
                first, second = reader.search("word")
                assert first.snippet == second.snippet
                seen.add(first.snippet)
                reader.check()
        writing.result()
    assert len(seen) > 1


def test_every_change_waits_its_turn(lexical):
    index = lexical(["a"])
    with changing(index.snapshot.folder):
        for change in (index.train, lambda: index.delete("0"), lambda: index.add(numbered("b"))):
            with pytest.raises(TercetError, match="Another process"):
                change()


def test_a_stale_object_does_not_undo_another_writer(lexical):
    first = lexical(["ant"])
    Index.open(first.snapshot.folder).add({"id": "b", "text": "bee"})
    first.add({"id": "c", "text": "cat"})
    assert first.search("ant bee cat").ids == ["0", "b", "c"]


def test_rewriting_does_not_hide_damage(lexical):
    index = lexical(["ant"])
    index.add({"id": "b", "text": "bee"})
    path = index.snapshot.folder / index.snapshot.manifest.segments[-1].stored
    path.write_bytes(path.read_bytes().replace(b"bee", b"bed"))
    for change in (index.train, lambda: index.add({"id": "c", "text": "cat"})):
        with pytest.raises(DamagedIndexError, match=path.name):
            change()


@pytest.mark.parametrize("name", ["words.postings.docs", "words.postings.offsets", "words.offsets"])
def test_a_huge_stored_number_sizes_nothing(lexical, name):
    snapshot = lexical(["ant", "ant bee"]).snapshot
    arrays = {name: array.copy() for name, array in snapshot.segments[0].text.items()}
    arrays[name][-1] = 2**27
    path = snapshot.folder / snapshot.manifest.segments[0].text
    path.unlink()
    write_pack(path, arrays)
    with pytest.raises(DamagedIndexError, match=path.name) as caught:
        Index.open(snapshot.folder).search("ant bee", ranker="rm3")
    assert "out of range" in str(caught.value.__context__)


def test_damaged_deletions_are_named_on_opening(lexical):
    index = lexical(["ant", "bee"])
    index.delete("0")
    path = index.snapshot.folder / index.snapshot.manifest.segments[0].deleted
    arrays = {name: array + 9 for name, array in Pack(path).items()}
    path.unlink()
    write_pack(path, arrays)
    with pytest.raises(DamagedIndexError, match=path.name):
        Index.open(path.parent)


@pytest.mark.parametrize("case", ["index", "train", "other text", "damaged"])
def test_interrupted_training_resumes_only_its_own_work(tmp_path, monkeypatch, caplog, case):
    monkeypatch.setattr(segments, "BATCH_CHARACTERS", 2000)
    monkeypatch.setattr(segments, "SEGMENT_TOKENS", 500)
    documents, folder = topical_documents(30), tmp_path / "resumed"
    options = {"threads": 1, "epochs": 4, "settings": {"dimensions": 16}}
    if case == "train":
        Index.build(documents, folder, model="none")

    def write():
        if case == "train":
            return Index.open(folder).train(model="tercet", **options)
        return Index.build(documents, folder, **options)

    def save_and_stop(self, arrays, save=Transaction.save_checkpoint, saved=[]):  # noqa: B006
        saved.append(save(self, arrays))
        if len(saved) == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoints.SavedCheckpoints, "is_due", lambda self: True)
        patch.setattr(Transaction, "save_checkpoint", save_and_stop)
        write()
    if case == "other text":
        documents[0], documents[1] = documents[1], documents[0]
    if case == "damaged":
        with (folder / "checkpoint.pack").open("r+b") as file:
            file.seek(2000)
            file.write(b"damage")
    caplog.set_level("INFO", "tercet")
    write()
    assert ("Resuming" in caplog.text) == (case in ("index", "train"))
    resumed, whole = Index.open(folder), Index.build(documents, tmp_path / "whole", **options)
    np.testing.assert_array_equal(
        resumed.snapshot.model["outputs"], whole.snapshot.model["outputs"]
    )
    assert resumed.info()["training"] == whole.info()["training"]
    assert not (folder / "checkpoint.pack").exists()


@posix
def test_ctrl_c_ends_a_command_quietly(tmp_path):
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, topical_documents())))
    line = ["-m", "tercet", "index", "in.jsonl", "-o", "out", "--epochs", "100000"]
    with subprocess.Popen(
        [sys.executable, *line],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        next(message for message in child.stderr if "Documents read" in message)
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert "Traceback" not in child.stderr.read()
    assert child.returncode == 130 and not (tmp_path / "out" / "manifest.json").exists()


PRESSED_AT_A_BAD_MOMENT = {
    "while a dataclass is made": "exec('press()')",
    "in a finaliser": "type('T', (), {'__del__': lambda self: press()})(); time.sleep(60)",
    "in an import": "try: press()\n    except BaseException: raise ImportError",
    "again while tidying": "try: press()\n    finally: atexit.register(press)",
}


@posix
@pytest.mark.parametrize("moment", PRESSED_AT_A_BAD_MOMENT)
def test_ctrl_c_ends_alike_whenever_it_comes(tmp_path, moment):
    (tmp_path / "pressing.py").write_text(
        "import atexit, signal, time, tercet.cli\n"
        "def press(): signal.raise_signal(signal.SIGINT)\n"
        f"def command():\n    {PRESSED_AT_A_BAD_MOMENT[moment]}\n"
        "tercet.cli._run = command\n"
        "tercet.cli.main()\n"
    )
    ended = subprocess.run(
        [sys.executable, "-m", "pressing"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (ended.returncode, ended.stderr) == (130, "")
