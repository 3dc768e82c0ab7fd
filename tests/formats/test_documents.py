import datetime
import gzip
import json
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.errors import InputError
from tercet.formats.documents import ReadOptions, ReadReport, read_documents
from tercet.formats.records import Document
from tercet.progress import displayed_by


def jsonl(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def ids(sources, **arguments):
    return [document.id for document in read_documents(sources, **arguments)]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"_id": "007", "title": "T", "text": "x"}, Document("007", "x", "T")),
        ({"docid": 7, "contents": "x"}, Document("7", "x")),
        ({"id": 7.0, "text": None, "title": 1984}, Document("7", "", "1984")),
        ({"DocNo": "doc#3", "Body": ["x", "y"]}, Document("doc#3", "x\ny")),
        ({"id": " a b ", "body": "y", "abstract": "x"}, Document(" a b ", "x\n\ny")),
        ({"id": "1", "title": "T", "year": 1}, Document("1", "", "T", {"year": 1})),
        (
            {"id": "1", "text": "x", "a": [1], "metadata": {"a": 0, "b": {"c": 2}}},
            Document("1", "x", "", {"a": [1], "b": {"c": 2}}),
        ),
        (
            {"id": "1", "text": "cut \ud83d", "title": float("nan"), "n": float("nan")},
            Document("1", "cut \ufffd", "", {"n": None}),
        ),
    ],
)
def test_a_record_reads_alike_from_a_file_and_from_a_dict(tmp_path, record, expected):
    assert list(read_documents(jsonl(tmp_path / "a.jsonl", record))) == [expected]
    assert list(read_documents([record])) == [expected]


@given(st.lists(st.tuples(st.text(min_size=1), st.text(), st.text()), min_size=1))
def test_any_text_survives_json_lines(tmp_path, rows):
    records = ({"id": id, "text": text, "title": title} for id, text, title in rows)
    lines = (json.dumps(record, ensure_ascii=False) for record in records)
    (tmp_path / "a").write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    assert list(read_documents(tmp_path / "a")) == [Document(*row) for row in rows]


def test_files_joined_with_their_byte_order_marks(tmp_path):
    (tmp_path / "a.jsonl").write_bytes('{"id": 1, "text": "x"}\n'.encode("utf-8-sig") * 2)
    assert ids(tmp_path) == ["1", "1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "2", "text": "cut', "not valid JSON"),
        ("[1]", "not a JSON object"),
        ("[" * 100_000, "not valid JSON"),
        ('{"key": "2", "text": "x"}', "no id field.*'key'.*--id-field"),
        ('{"id": "2", "prose": "x"}', "--text-field prose"),
        ('{"id": "2", "title": "T", "plot": "' + "word " * 30 + '"}', "--text-field plot"),
        ('{"id": "", "text": "x"}', "cannot be an id"),
        ('{"id": 1.5, "text": "x"}', "cannot be an id"),
        ('{"id": 123456789012345678901234567890, "text": "x"}', "cannot be an id"),
        ('{"id": "2", "text": {"en": "x"}}', "not text"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_text('{"id": "1", "text": "x"}\n\n' + line)
    with pytest.raises(InputError, match=rf"a\.jsonl, line 3: .*{message}"):
        ids(tmp_path / "a.jsonl")


def test_options_name_other_fields():
    records = [{"key": "1", "name": "T", "q": "x", "a": "y", "text": "z"}, {"key": "2"}]
    options = ReadOptions(id_field="key", title_field="Name", text_fields=("q", "a"))
    assert list(read_documents(records, options)) == [
        Document("1", "x\n\ny", "T", {"text": "z"}),
        Document("2", ""),
    ]
    with pytest.raises(InputError, match="has a field 'typo'"):
        ids(records, options=ReadOptions(id_field="key", text_fields=("typo",)))


def test_python_values_become_json_values():
    record = {"id": np.int64(3), "text": "x", "day": datetime.date(1999, 1, 2), 5: {"b", "a"}}
    (document,) = read_documents(record | {"vector": np.arange(2), "n": np.float32(0.5)})
    assert document.id == "3"
    assert document.metadata == {"day": "1999-01-02", "5": ["a", "b"], "vector": [0, 1], "n": 0.5}
    with pytest.raises(InputError, match="record 1: the metadata cannot be stored"):
        ids([Document("1", "x", metadata={"thing": object()})])
    with pytest.raises(InputError, match="record 1: 42 is not a document"):
        ids([42])


def test_sources_mix_and_stream(tmp_path):
    def sources():
        yield jsonl(tmp_path / "a.jsonl", {"id": "a", "text": "x"})
        yield {"id": "b", "text": "x"}
        yield str(tmp_path)
        yield Document("c", "x")
        pytest.fail("read further than was asked")

    stream = read_documents(sources())
    assert [next(stream).id for _ in range(4)] == ["a", "b", "a", "c"]


def test_a_beir_folder_gives_only_its_corpus(tmp_path):
    (tmp_path / "corpus.jsonl.gz").write_bytes(gzip.compress(b'{"_id": "d", "text": "x"}'))
    jsonl(tmp_path / "queries.jsonl", {"_id": "q", "text": "x"})
    assert ids(tmp_path) == ["d"]


def test_a_folder_is_read_in_order_with_progress_and_a_report(tmp_path):
    jsonl(tmp_path / "b" / "corpus.jsonl", {"id": "2", "text": "x"})
    jsonl(tmp_path / "b" / "more.json", {"id": "3", "text": "x"})
    (tmp_path / "a").write_text("<DOC><DOCNO>1</DOCNO>x</DOC>")
    (tmp_path / "README").write_text("Each record starts with <DOC>.")
    (tmp_path / "empty.jsonl").touch()
    size = sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file())
    jsonl(tmp_path / ".backup" / "a.jsonl", {"id": "hidden", "text": "x"})
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    tasks, steps, report = [], [], ReadReport()

    @contextmanager
    def display(*task):
        tasks.append(task)
        yield steps.append

    with displayed_by(display):
        assert ids(tmp_path, report=report) == ["1", "2", "3"]
    assert (tasks, sum(steps)) == ([("Reading", size)], size)
    assert (report.documents, report.files) == (3, 3)
    assert {path.name for path, _ in report.skipped} == {"README", "empty.jsonl"}


def test_reading_nothing_is_an_error(tmp_path):
    for sources in ([], tmp_path):
        with pytest.raises(InputError, match="No documents"):
            ids(sources)
    (tmp_path / "a.sgml").write_text("<DOC><DOCNO>1</DOCNO>x</DOC>", "utf-16")
    for sources in (tmp_path, tmp_path / "a.sgml"):
        with pytest.raises(InputError, match=r"a\.sgml.*--encoding utf-16"):
            ids(sources)
    assert ids(tmp_path, options=ReadOptions(encoding="utf-16")) == ["1"]


def test_a_wrong_path_is_refused_before_anything_is_read(tmp_path):
    good = jsonl(tmp_path / "a.jsonl", {"id": "1", "text": "x"})
    with pytest.raises(InputError, match="absent does not exist"):
        next(read_documents([good, tmp_path / "absent"]))


PIECES = ["<DOC>", "</DOC>", "<DOCNO>", "</DOCNO>", "<TEXT>", "<!--", "&#", "99999999;", "\n"]
PIECES += ['{"id"', ":", '"text"', "}", "[", ",", "1", "NaN", '"\\ud800"', "\0", "<![CDATA["]


@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["jsonl", "trec"]))
def test_garbage_gives_documents_or_a_message(tmp_path, pieces, format):
    (tmp_path / "a").write_text("".join(pieces))
    with suppress(InputError):
        assert all(ids(tmp_path / "a", options=ReadOptions(format=format)))


@pytest.mark.parametrize(("name", "count"), [("cranfield", 1400), ("scifact", 5183)])
def test_real_collections(data, name, count):
    assert len(set(ids(data / "collections" / name))) == count
