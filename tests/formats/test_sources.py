import gzip
import io
import json
import shutil
import subprocess
import sys
import zipfile
from typing import NamedTuple

import docx
import pytest
from docx.oxml.parser import parse_xml
from seeds import HTML, MARKDOWN, MEDLINE, PUBMED, RIS, TREC

import tercet
from tercet.errors import InputError
from tercet.formats.documents import ReadOptions, ReadReport, read_documents
from tercet.formats.qrels import read_qrels
from tercet.formats.records import Document
from tercet.formats.topics import read_topics


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def ids(sources, report=None, **options):
    return [document.id for document in read_documents(sources, ReadOptions(**options), report)]


@pytest.fixture
def read(tmp_path):
    return lambda name, content: list(
        read_documents(folder(tmp_path / "n", {name: content}) / name)
    )


def pdf(text):
    return f"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 300 300] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <<>> stream
BT /F 12 Tf 14 TL 20 200 Td {text} ET
endstream endobj
5 0 obj <</Title (Microsoft Word - a.doc) /Author (Ames; Bell)>> endobj
trailer <</Root 1 0 R /Info 5 0 R>>
%%EOF"""


def test_html_is_what_a_reader_sees(read):
    text = "Waves\n\nA steep\n\nfront.\n\none\n\ntwo\n\na  b"
    assert read("a.html", HTML) == [
        Document("n/a.html", text, "Shock & awe", {"keywords": ["air", "lift"]})
    ]
    assert read("b.htm", b"<meta charset=iso-8859-1><p>\x93caf\xe9\x94")[0].text == "“café”"
    assert read("c.html", "<div>" * 5000 + "deep")[0].text == "deep"


def test_markdown_and_its_front_matter(read):
    metadata = {"date": "1999-03-04", "tags": ["air", "lift"]}
    assert read("a.md", MARKDOWN) == [
        Document("n/a.md", "Waves\n\nA steep front.", "Shock", metadata)
    ]
    assert read("b.md", "Intro\n\n# The *title*\n")[0].title == "The title"
    [headed] = read("d.md", "# Aspirin\n\nAspirin thins the blood.\n")
    assert (headed.title, headed.text) == ("Aspirin", "Aspirin thins the blood.")
    assert read("c.md", "---\na: &a [1]\nb: [*a, *a]\n---\nx")[0].metadata == {}


def test_pdf(read):
    (document,) = read("Waves.pdf", pdf("(A super-) Tj (sonic wave) '"))
    assert (document.title, document.text) == ("Waves", "A supersonic wave")
    assert document.metadata == {"authors": ["Ames", "Bell"], "pages": 1}
    with pytest.raises(InputError, match="OCR"):
        read("scan.pdf", pdf(""))


def test_word_with_its_tables_and_tracked_changes(read):
    file, content = docx.Document(), io.BytesIO()
    file.add_heading("Waves", 0)
    names = 'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    paragraph = file.add_paragraph("It is ")._p
    paragraph.append(parse_xml(f"<del {names}><r><delText>flat</delText></r></del>"))
    paragraph.append(parse_xml(f"<ins {names}><r><t>steep</t></r></ins>"))
    file.add_table(1, 2).cell(0, 1).text = "Mach\t2"
    file.save(content)
    (document,) = read("a.docx", content.getvalue())
    assert (document.title, document.text) == ("Waves", "It is steep\n\nMach\t2")


def test_a_pubmed_record_is_the_same_in_both_forms(read):
    metadata = {"authors": ["Ames, Ann"], "journal": "Air", "year": 1999, "date": "1999-03-04"}
    metadata |= {"doi": "10.1/a", "mesh": ["Shock"], "keywords": ["lift"], "types": ["Review"]}
    expected = [Document("12", "AIM: Steep.", "Shock waves.", metadata | {"language": ["eng"]})]
    assert read("a.xml.gz", gzip.compress(PUBMED.encode())) == expected
    assert read("a.nbib", MEDLINE) == read("pubmed-set.txt", MEDLINE) == expected
    with pytest.raises(InputError, match="cannot be read as PubMed XML"):
        read("cut.xml", PUBMED[:-40])


def test_ris(read):
    bare = "TY  - BOOK\r\nID  - 1\r\nT1  - {}\r\nER  - \r\n"
    first, *others = read("a.txt", "Provider: Us\n\n" + RIS + bare.format("A") + bare.format("B"))
    metadata = {"authors": ["Ames, A."], "year": 1999, "date": "1999-03-04", "doi": "10.1/a"}
    metadata |= {"keywords": ["air", "lift"], "types": ["JOUR"]}
    assert first == Document("10.1/a", "Steep.", "Shock waves", metadata)
    assert [it.title for it in others] == ["A", "B"]
    assert others[0].id != others[1].id
    with pytest.raises(InputError, match="line 10: this record has no ER"):
        read("cut.ris", RIS + "TY  - JOUR\nTI  - Cut")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "value",
    [
        [{"id": "1", "text": "x"}],
        {"id": "1", "text": "x"},
        {"title": "Export", "items": [{"id": "1", "text": "x"}]},
        {"1": {"text": "x"}},
        {"1": "x"},
    ],
)
def test_the_shapes_of_json(read, value, indent):
    assert read("a.json", json.dumps(value, indent=indent)) == [Document("1", "x")]


def test_json_keeps_no_one_of_two_records_silently(read):
    with pytest.raises(InputError, match="the key '1' has two values"):
        read("a.json", '{"1": "x", "1": "y"}')


NOTES = {"a.txt": "Shock waves", "sub/cafe\u0301.md": "Lift"}
NOTE_IDS = ["notes/a.txt", "notes/sub/café.md"]


def test_a_files_id_does_not_depend_on_where_its_folder_is(tmp_path, monkeypatch):
    here, there = (folder(tmp_path / place / "notes", NOTES) for place in ("2023", "2024"))
    monkeypatch.chdir(here / "sub")
    assert ids(here) == ids(there) == ids("..") == NOTE_IDS
    assert ids("../a.txt") == NOTE_IDS[:1]
    assert ids([here, there])[::2] == ["2023/notes/a.txt", "2024/notes/a.txt"]


def test_adding_replaces_only_what_is_the_same_document(tmp_path):
    notes = folder(tmp_path / "notes", {"sub/a.txt": "old words", "t.csv": "text\nfirst\n"})
    index = tercet.Index.build(notes, tmp_path / "index", model="none", mining=False)
    folder(notes, {"sub/a.txt": "new words"})
    other = folder(tmp_path / "other", {"a.txt": "more", "t.csv": "text\nsecond\n"})
    index.add(notes / "sub" / "a.txt")
    index.add(other)
    index = tercet.Index.open(tmp_path / "index")
    assert len(index) == 4
    assert index.document("notes/sub/a.txt").text == "new words"


def test_a_folder_reports_what_it_skips(tmp_path):
    files = {
        "a.txt": "Title, abstract, and more",
        "b.png": b"\x89PNG",
        "c.pdf": "%PDF-cut",
        "d.txt": b"caf\xe9",
    }
    files |= {"e.csv": "x,y\n1,2\n", "f.doc": b"\xd0\xcf\x11\xe0", "~$g.docx": "lock"}
    files |= {"index/manifest.json": '{"title": "x"}', "index/a.pack": "x"}
    files |= {"h.xlsx": "PK", "i.zip": "PK", "j.json": "// note", "k.txt.gz": b"\x1f\x8b"}
    report = ReadReport()
    assert ids(folder(tmp_path / "n", files), report) == ["n/a.txt"]
    reasons = {path.name: reason for path, reason in report.skipped}
    expected = {"b.png": "not known", "c.pdf": "as PDF", "d.txt": "--encoding", "index": "an index"}
    expected |= {"e.csv": "--text-field", "f.doc": "Save it as .docx"}
    expected |= {"h.xlsx": "xlsx", "i.zip": "archive", "j.json": "JSON", "k.txt.gz": "damaged"}
    assert reasons.keys() == expected.keys()
    assert all(expected[name] in reason for name, reason in reasons.items())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_awkward_ids_survive_from_a_table_to_a_score(tmp_path, encoding):
    names = ["007", "7", "doc#3", "x" * 60, "x" * 59 + "y", "my doc 1"]
    tables = {
        "d.csv": "id,text\n" + "".join(f"{name},word{n}\n" for n, name in enumerate(names)),
        "topics": "".join(f"<top><num>05{n}<title>\nthe\nword{n}</top>\n" for n in range(6)),
        "qrels": "".join(f"5{n} 0 {name} 1\n" for n, name in enumerate(names)),
    }
    folder(tmp_path, {name: text.encode(encoding) for name, text in tables.items()})
    index = tercet.Index.build(tmp_path / "d.csv", tmp_path / "i", model="none", encoding=encoding)
    run = index.run(tmp_path / "topics", ranker="bm25", encoding=encoding)
    tercet.write_run(run, tmp_path / "run")
    assert tercet.evaluate(read_qrels(tmp_path / "qrels", encoding), tmp_path / "run")["AP"] == 1


def test_a_damaged_collection_stops_a_folder(tmp_path):
    with pytest.raises(InputError, match="not valid JSON"):
        ids(folder(tmp_path, {"a.txt": "x", "b.jsonl": '{"id": "cut'}))


def test_a_collections_own_notes_are_no_documents(tmp_path):
    files = {"README.txt": "About", "qrels.txt": "1 0 2 1", "z/ft911": TREC}
    assert ids(folder(tmp_path / "disc", files)) == ["FT911-1", "2"]
    assert ids(folder(tmp_path / "n", {"README.txt": "About"})) == ["n/README.txt"]


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_is_a_folder(tmp_path, kind):
    files = {"a.txt": "x", "b/c.csv.gz": gzip.compress(b"id,text\n1,y"), "__MACOSX/a.txt": "x"}
    (tmp_path / "n").mkdir()
    path = shutil.make_archive(tmp_path / "n" / "all", kind, folder(tmp_path / "in", files))
    assert sorted(ids(path)) == ["1", f"n/all.{path.partition('all.')[2]}/a.txt"]


def test_standard_input(monkeypatch):
    def piped(content, **options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return ids("-", **options)

    assert piped(b'{"id": 1, "text": "x"}\n{"id": 2, "text": "y"}\n') == ["1", "2"]
    assert piped(gzip.compress(b"id;text\n1;x\n")) == ["1"]
    assert piped(b"one", format="text") != piped(b"two", format="text")
    with pytest.raises(InputError, match=r"standard input: .*--format text"):
        piped(b"one")


def test_a_data_frame_and_its_parquet_file(tmp_path):
    pd = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"docno": [2**60 + 1, 2], "Text": ["x", None], "title": ["A", "B"]})
    frame["day"] = pd.to_datetime(["1999-03-04", None])
    frame["n"], frame["tags"] = pd.array([1, None], "Int64"), [["a"], []]
    expected = [
        Document(str(2**60 + 1), "x", "A", {"day": "1999-03-04", "n": 1, "tags": ["a"]}),
        Document("2", "", "B", {"day": None, "n": None, "tags": []}),
    ]
    frame.to_parquet(path := tmp_path / "a.parquet")
    for source in (frame, [frame], frame.set_index("docno"), frame.to_dict("records"), path):
        assert list(read_documents(source)) == expected
    assert ids(pd.DataFrame({"text": ["x"]}, index=["a"])) == ["a"]
    assert ids(pd.DataFrame({"text": ["x"]})) != ids(pd.DataFrame({"text": ["y"]}))


def test_a_dataset_of_ir_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path))
    ir_datasets = pytest.importorskip("ir_datasets")
    from ir_datasets import formats
    from ir_datasets.util import LocalDownload

    class Paper(NamedTuple):
        doc_id: str
        text: str
        title: str
        url: str

        def default_text(self):
            return f"{self.title} {self.text}"

    files = {"d": "007\tSteep fronts\tWaves\tu\n8\tLift\tWings\tv\n", "t": "1\twaves\n"}
    folder(tmp_path, files | {"q": "1 0 007 1\n"})
    docs = formats.TsvDocs(LocalDownload(tmp_path / "d"), doc_cls=Paper)
    queries = formats.TsvQueries(LocalDownload(tmp_path / "t"))
    qrels = formats.TrecQrels(LocalDownload(tmp_path / "q"), {})
    ir_datasets.registry.register("tercet", ir_datasets.Dataset(docs))
    ir_datasets.registry.register("tercet/test", ir_datasets.Dataset(docs, queries, qrels))

    index = tercet.Index.build("irds:tercet", tmp_path / "index", model="none", mining=False)
    assert index.document("007") == Document("007", "Steep fronts", "Waves", {"url": "u"})
    run = index.run("irds:tercet/test", ranker="bm25")
    assert tercet.evaluate("irds:tercet/test", run, "AP")["AP"] == 1
    with pytest.raises(InputError, match=r"has no qrels.*tercet/test"):
        read_qrels("irds:tercet")
    with pytest.raises(InputError, match="no dataset 'absent'"):
        read_topics("irds:absent")


def test_importing_the_readers_loads_no_formats_library():
    code = "import sys, tercet.formats.documents; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"lxml", "openpyxl", "docx", "pypdfium2", "yaml", "pandas", "numpy"} & set(loaded)


def test_remarks_are_the_text_of_a_record_that_has_no_other():
    records = [
        {"id": "1", "title": "Boiler", "Notes": "Call the plumber", "comments": 3},
        {"id": "2", "Comment": "Renew it", "owner": "Ann"},
        {"id": "3", "abstract": "Waves", "notes": "To read"},
    ]
    assert [doc.text for doc in read_documents(records)] == [
        "Call the plumber",
        "Renew it",
        "Waves",
    ]
    with pytest.raises(InputError, match="--text-field transcript"):
        ids([{"id": "4", "title": "Talk", "notes": "Good", "transcript": "word " * 20}])


def test_front_matter_may_have_a_colon_in_a_value(tmp_path):
    note = '---\ntitle: Alpha: a "plan"\ntags: [x, y]\nby: Ann # who: me\n---\nBody'
    (found,) = read_documents(folder(tmp_path, {"a.md": note}))
    assert (found.title, found.text) == ('Alpha: a "plan"', "Body")
    assert found.metadata == {"tags": ["x", "y"], "by": "Ann"}


@pytest.mark.parametrize("name", [".", "./.", "/."])
def test_a_nameless_member_is_not_the_archive_again(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(name, "nothing")
        archive.writestr("b.txt", "words")
    assert [id.partition("/")[2] for id in ids(tmp_path / "a.zip")] == ["a.zip/b.txt"]
