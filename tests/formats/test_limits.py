import bz2
import gzip
import lzma
import zipfile

import ncompress
import pytest
from targets import TARGETS

from tercet.errors import InputError
from tercet.formats import limits
from tercet.formats.documents import read_documents
from tercet.formats.files import read_text
from tercet.formats.qrels import read_qrels
from tercet.formats.tables import read_rows


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "{}"),
        ("a.jsonl", '{{"id": 1, "text": "{}"}}'),
        ("a.csv", "id,text\n1,{}"),
        ("a.ris", "TY  - JOUR\nAB  - {}\nER  -"),
        ("a", "<DOC><DOCNO>1</DOCNO>{}</DOC>"),
    ],
)
def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch, name, text):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 1000)
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 2000)
    (tmp_path / name).write_text(text.format("x" * 990))
    assert len(list(read_documents(tmp_path / name))) == 1
    for size in (1001, 5000):
        (tmp_path / name).write_text(text.format("x" * size))
        with pytest.raises(InputError, match=r"longer than a document may be.* 1,000 characters"):
            list(read_documents(tmp_path / name))


@pytest.mark.parametrize("packer", [gzip, bz2, lzma, ncompress])
def test_a_file_that_unpacks_without_end_is_refused(tmp_path, monkeypatch, packer):
    (tmp_path / "a").write_bytes(packer.compress(b"\n" * 4_000_000))
    assert len(read_text(tmp_path / "a")) == 4_000_000
    monkeypatch.setattr(limits, "UNCHECKED_BYTES", 1 << 20)
    for read in (read_text, read_qrels):
        with pytest.raises(InputError, match="over 200 times its own size"):
            read(tmp_path / "a")


def test_such_a_file_is_refused_before_most_of_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNCHECKED_BYTES", 1 << 22)
    (tmp_path / "a").write_bytes(gzip.compress(b"a,b\n" * 2_000_000))
    rows = []
    with pytest.raises(InputError, match="its own size"):
        rows.extend(read_rows(tmp_path / "a"))
    assert len(rows) < 100_000


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx", "a.docx"])
def test_a_zip_is_refused_by_its_stated_size(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "UNCHECKED_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", " " * 4_000_000)
    with pytest.raises(InputError, match="over 200 times its own size"):
        list(read_documents(tmp_path / name))


def test_a_file_that_is_parsed_whole_has_a_limit_and_one_that_streams_has_none(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "WHOLE_FILE_BYTES", 100)
    (tmp_path / "a").write_text("a,b\n" * 100)
    assert len(list(read_rows(tmp_path / "a"))) == 100
    with pytest.raises(InputError, match="read in one piece"):
        read_text(tmp_path / "a")


@pytest.mark.parametrize("name", TARGETS)
def test_each_fuzz_target_accepts_its_seeds(tmp_path, name):
    """A seed that its parser refused would leave the fuzzer at the door."""
    for example in TARGETS[name].examples():
        TARGETS[name].parse(example, tmp_path)
