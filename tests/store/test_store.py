import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import numbered

from tercet import Index
from tercet.errors import DamagedIndexError, InputError, TercetError
from tercet.store.pack import Pack, write_pack
from tercet.store.transaction import changing


def test_a_pack_returns_its_arrays(tmp_path):
    arrays = {
        "a": np.arange(6.0).reshape(2, 3).T,
        "none": np.empty((0, 4), np.int32),
        "b": np.ones(3, bool),
    }
    write_pack(tmp_path / "x", arrays)
    for name, array in Pack(tmp_path / "x").items():
        np.testing.assert_array_equal(array, arrays.pop(name), strict=True)
    assert not arrays


@given(
    st.lists(st.lists(st.sampled_from(["ant", "bee", "the"]), max_size=9), min_size=1, max_size=6)
)
def test_postings_hold_every_position(lexical, documents):
    snapshot = lexical(map(" ".join, documents)).snapshot
    words = [word for document in documents for word in document]
    for word in set(words):
        term = snapshot.vocabulary.find(snapshot.analyzer.terms([word]))[0]
        positions = snapshot.segments[0].words.postings.positions(term)
        assert positions.tolist() == [place for place, other in enumerate(words) if other == word]


def test_an_index_can_be_moved(topical, tmp_path):
    moved = Index.open(shutil.copytree(topical.snapshot.folder, tmp_path / "a #b?%"))
    assert moved.search("wing") == topical.search("wing")
    assert moved.document("flight-0").metadata == {"year": 1990}


def test_a_failed_build_leaves_the_old_index_or_nothing(tmp_path):
    def failing():
        yield {"id": "1", "text": "new"}
        raise KeyboardInterrupt

    Index.build(numbered(["old"]), tmp_path / "a", model="none")
    before = sorted((tmp_path / "a").iterdir())
    for name in "ab":
        with pytest.raises(KeyboardInterrupt):
            Index.build(failing(), tmp_path / name, overwrite=True)
    assert sorted((tmp_path / "a").iterdir()) == before and not (tmp_path / "b").exists()
    assert Index.open(tmp_path / "a").search("old").ids == ["0"]


def test_a_reader_keeps_its_snapshot(tmp_path):
    old = Index.build(numbered(["old words"]), tmp_path, model="none")
    Index.build(numbered(["new words"]), tmp_path, model="none", overwrite=True)
    assert old.search("words")[0].snippet == "old words"
    assert Index.open(tmp_path).search("words")[0].snippet == "new words"


def test_nothing_is_overwritten_unasked(tmp_path):
    Index.build(numbered(["a"]), tmp_path / "index", model="none")
    with pytest.raises(InputError, match="--overwrite"):
        Index.build(numbered(["b"]), tmp_path / "index")
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(InputError, match="not an index"):
        Index.build(numbered(["b"]), tmp_path, overwrite=True)
    assert (tmp_path / "manifest.json").read_text() == "{}"


def test_one_writer_at_a_time(lexical):
    folder = lexical(["a"]).snapshot.folder
    with changing(folder), pytest.raises(TercetError, match="Another process"):
        Index.build(numbered(["b"]), folder, overwrite=True)


def test_a_newer_format_is_refused(lexical):
    path = lexical(["a"]).snapshot.folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"tercet_format": 99}))
    with pytest.raises(DamagedIndexError, match="format 99"):
        Index.open(path.parent)


def test_damage_is_named(topical, tmp_path):
    folder = shutil.copytree(topical.snapshot.folder, tmp_path / "copy")
    for name in topical.snapshot.manifest.files:
        whole = (folder / name).read_bytes()
        for content in (whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1])):
            (folder / name).write_bytes(content)
            with pytest.raises(DamagedIndexError, match=name):
                Index.open(folder).check()
        (folder / name).write_bytes(whole)


def test_repeats_are_kept_once_and_clashes_are_named(tmp_path):
    same = {"id": "7", "text": "one"}
    assert len(Index.build([same, {**same, "id": "007"}, same], tmp_path / "a", model="none")) == 2
    with pytest.raises(InputError, match="record 1 and record 2"):
        Index.build([same, {**same, "text": "two"}], tmp_path / "b")
