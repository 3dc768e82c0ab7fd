"""Living with an indexed folder."""

import pytest
from samples import command

from tercet import Index
from tercet.errors import InputError


def notes_of(year, tmp_path, text):
    folder = tmp_path / year / "notes"
    (folder / "farm").mkdir(parents=True)
    (folder / "farm" / "plan.txt").write_text(text)
    return folder


@pytest.mark.parametrize("part", ["", "farm", "farm/plan.txt"])
def test_a_folder_of_the_same_name_replaces_nothing(tmp_path, part):
    old, new = notes_of("2023", tmp_path, "Sow wheat"), notes_of("2024", tmp_path, "Sow barley")
    index = Index.build(old, tmp_path / "index", model="none")
    index.train()
    with pytest.raises(InputError, match=r"notes/farm/plan\.txt.*--moved"):
        index.add(new / part)
    assert index.add(new.parent)["added"] == 1
    (old / "farm" / "plan.txt").write_text("Sow oats")
    assert index.add(old / part)["replaced"] == 1
    assert index.search("+oats").ids == ["notes/farm/plan.txt"]
    assert index.search("+barley").ids == ["2024/notes/farm/plan.txt"]
    assert str(tmp_path) not in (tmp_path / "index" / "manifest.json").read_text()


def test_each_file_answers_to_its_own_folder(tmp_path):
    old, new = notes_of("2023", tmp_path, "Sow wheat"), notes_of("2024", tmp_path, "Sow wheat")
    index = Index.build(old, tmp_path / "index", model="none")
    for text, outcome in [("Buy a plough", "added"), ("Buy a harrow", "replaced")]:
        (new / "tools.txt").write_text(text)
        assert index.add(new)[outcome] == 1
    (old / "tools.txt").write_text("Sell the horse")
    with pytest.raises(InputError, match=r"notes/tools\.txt"):
        index.add(old)
    assert index.document("notes/tools.txt").text == "Buy a harrow"


def test_a_moved_folder_is_declared_once(tmp_path):
    index = Index.build(notes_of("old", tmp_path, "Sow wheat"), tmp_path / "index", model="none")
    notes = (tmp_path / "old").rename(tmp_path / "new") / "notes"
    assert (
        "replaced 1"
        in command("add", tmp_path / "index", "notes", "--moved", cwd=notes.parent).stderr
    )
    (notes / "farm" / "plan.txt").write_text("Sow oats")
    assert index.add(notes) == {"added": 0, "replaced": 1, "unchanged": 0}


@pytest.mark.parametrize("way", ["notes/farm/new.txt", "notes/farm", ".", "link"])
def test_a_file_has_one_id_however_it_is_reached(tmp_path, way):
    notes = notes_of("2023", tmp_path, "Sow wheat")
    index = Index.build(notes, tmp_path / "index", model="none")
    (notes / "farm" / "new.txt").write_text("Buy seed")
    if way == "link":
        (notes.parent / way).symlink_to(notes)
    index.add(notes.parent / way)
    assert index.add(notes) == {"added": 0, "replaced": 0, "unchanged": 2}
    assert len(index) == 2


@pytest.mark.parametrize("form", ["csv", "json"])
def test_saved_hits_replace_nothing(tmp_path, form):
    notes = notes_of("2023", tmp_path, "Sow wheat")
    (notes / "faults.csv").write_text("id,title,description\n1,Pump,Broken seal\n")
    index = Index.build(notes, tmp_path / "index", model="none")
    hits = command("search", tmp_path / "index", "pump wheat", f"--{form}").stdout
    (notes / f"hits.{form}").write_text(hits)
    assert index.add(notes) == {"added": 0, "replaced": 0, "unchanged": 2}


def test_no_output_lands_on_an_indexs_own_files(tmp_path):
    index = Index.build(notes_of("2023", tmp_path, "Sow wheat"), tmp_path / "index", model="none")
    expanded = index.search("wheat").expanded
    for name in ["manifest.json", *index.snapshot.manifest.files]:
        with pytest.raises(InputError, match="belongs to an index"):
            expanded.save(tmp_path / "index" / name)
    Index.open(tmp_path / "index").check()


def test_a_glossary_says_how_much_of_it_was_understood(tmp_path, caplog):
    (tmp_path / "terms.csv").write_text("term,synonyms\nwheat,corn; grain\nrye,\n")
    caplog.set_level("INFO", "tercet")
    notes = notes_of("2023", tmp_path, "Sow wheat")
    Index.build(notes, tmp_path / "index", model="none", knowledge=tmp_path / "terms.csv")
    assert "Concepts read: 2, with 2 other names." in caplog.text
