import csv
import datetime
import gzip
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.errors import InputError
from tercet.formats.documents import ReadOptions, ReadReport, read_documents
from tercet.formats.qrels import read_qrels
from tercet.formats.records import Document
from tercet.formats.runs import read_run
from tercet.formats.spreadsheet import write_csv
from tercet.formats.tables import read_rows
from tercet.formats.topics import read_topics

CLEAN = 'id,title,text,year\n007,Café,"Waves, ""steep""\nand fast",1999\n7,Wings,Lift; drag,2001\n'
EXPECTED = [
    Document("007", 'Waves, "steep"\nand fast', "Café", {"year": 1999}),
    Document("7", "Lift; drag", "Wings", {"year": 2001}),
]


def saved(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture
def read(tmp_path):
    def documents(text, name="a.csv", report=None, **options):
        (tmp_path / name).write_bytes(text.encode(options.get("encoding", "utf-8")))
        return list(read_documents(tmp_path / name, ReadOptions(**options), report))

    return documents


ROWS = list(csv.reader(io.StringIO(CLEAN)))
AS_SAVED = {
    "marked": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": saved(ROWS, delimiter=";"),
    "tabs": saved(ROWS, delimiter="\t"),
    "declared": "sep=|\n" + saved(ROWS, delimiter="|"),
    "titled": "Papers, 2024\n\n" + saved(ROWS, delimiter=";"),
    "described": "Title,My export\nMade,today\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n7,", "\n\n,,,\n7,") + ",,,\n",
    "joined": CLEAN.replace("\n7,", "\n\ufeffid,title,text,year\n7,"),
    "capitals": CLEAN.replace("id,title,text", "Doc ID, TITLE ,Abstract"),
    "reversed": saved([*row[::-1], ""] for row in ROWS),
    "totals": CLEAN + "Total,,,4000\n",
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it(read, form):
    assert read(AS_SAVED[form]) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_another_encoding_is_named_or_read(read, tmp_path, encoding):
    assert read(AS_SAVED["tabs"], "a.txt", encoding=encoding) == EXPECTED
    with pytest.raises(InputError, match="--encoding"):
        list(read_documents(tmp_path / "a.txt"))


CELLS = st.text('ab ,;\t"\né', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=6), st.sampled_from(",;"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path, rows, separator):
    rows = [["term", "note"], *map(list, rows)]
    text = saved(rows, delimiter=separator)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert [cells for _, cells in read_rows(tmp_path / "a.csv.gz")] == rows


def test_a_stray_quote_between_tabs_swallows_no_row(read):
    found = read('1\t"an open quote\n2\tplain text\n3\tis 12"\n4\t"so" he said\n', "a.tsv")
    assert [it.text for it in found] == ['"an open quote', "plain text", 'is 12"', '"so" he said']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,text\n1,"open\n2,"b"\n', "line 2: a quoted cell is not closed"),
        ("id,text\n1,a\n2,b, c\n", "line 3: the row has 3 cells"),
        ("id,text\n1,a\n,b\n", "line 3: '' cannot be an id"),
        ("id,text\n1,a\n```\n", "line 3: '```' is not a row"),
        ("key,prose\n1,a\n2,Summary\n3,b\n", "line 1: no column of text .*--text-field"),
        ("id,text,day\n1,a,01/02/2024\n", "'day' .* 01/02/2024 .*--date-order"),
    ],
)
def test_what_is_unclear_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("n", ["1", "2.0", "n/a", "１２", "c. 5"], [1, 2, None, 12, "c. 5"]),
        ("n", ["1,234.5", "1,234"], [1234.5, 1234]),
        ("n", ["12,5", "1.234", "1\xa0234,5"], [12.5, 1234, 1234.5]),
        ("n", ["1,234", "5"], ["1,234", "5"]),
        ("code", ["007", "12", "13"], ["007", "12", "13"]),
        ("day", ["01/02/2024", "31/01/2024"], ["2024-02-01", "2024-01-31"]),
        ("day", ["1/2/2024", "1/31/2024 3:04 PM"], ["2024-01-02", "2024-01-31T15:04:00"]),
        ("day", ["1.2.2024", "1 Feb 2024", "February 1, 2024", "2024/02/01"], ["2024-02-01"] * 4),
        ("Date added", ["36223"], ["1999-03-04"]),
        ("Authors", ["Ames, A.; Bell, B.", "Cole, C."], [["Ames, A.", "Bell, B."], ["Cole, C."]]),
        ("keywords", ["air, lift", "['a, b', \"c's\"]"], [["air", "lift"], ["a, b", "c's"]]),
    ],
)
def test_cells_take_their_columns_type(read, name, cells, values):
    rows = [["id", "text", name], *([n, "x", cell] for n, cell in enumerate(cells))]
    assert [it.metadata.get(name) for it in read(saved(rows, delimiter=";"))] == values


def test_the_order_of_dates_can_be_given(read):
    (document,) = read("id,text,day\n1,a,01/02/2024\n", date_order="mdy")
    assert document.metadata == {"day": "2024-01-02"}


def test_columns_of_one_name_are_both_kept(read):
    assert read("id,text,Note,note\n1,x,a,b\n")[0].metadata == {"Note": "a", "note 4": "b"}


def test_rows_without_ids_take_theirs_from_their_content(read):
    report = ReadReport()
    first = read("text,who\ngood,Ann\ngood,Bo\n", report=report)
    again = read("Who;Text\nCy;bad\nBo;good\n", "b.csv")
    assert len({first[0].id, first[1].id, again[0].id}) == 3
    assert again[1].id == first[1].id
    assert "--id-field" in report.notes[0]
    assert len({it.id for it in read("id,text\n1,a\n1,b\n", id_field="none")}) == 2


def test_a_workbook_gives_the_documents_of_every_sheet(tmp_path):
    day = datetime.datetime(1999, 3, 4)
    path = workbook(
        tmp_path / "a.xlsx",
        notes=[["Read this first"]],
        old=[[], [None, "ID", "Text", "day"], [None, 7.0, "x_x000D_\ny", day]],
        new=[["Papers"], ["id", "text"], [8, "z"]],
    )
    book = openpyxl.load_workbook(path)
    book["old"]["B3"].number_format = "000"
    book.save(path)
    report = ReadReport()
    assert list(read_documents(path, report=report)) == [
        Document("007", "x\ny", "", {"day": "1999-03-04"}),
        Document("8", "z"),
    ]
    assert "'notes' was left out" in report.notes[0]


def test_one_table_is_asked_of_a_workbook(tmp_path):
    table = [["term", "note"], ["a", 1]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Hello"]], terms=table, more=table)
    assert [cells for _, cells in read_rows(path)] == [["term", "note"], ["a", "1"], ["a", "1"]]
    with pytest.raises(InputError, match="several tables"):
        list(read_rows(workbook(path, terms=table, other=[["x", "y"], [1, 2]])))


@pytest.mark.parametrize("separator", [",", ";", "\t", "xlsx"])
def test_topics_qrels_and_runs_as_tables(tmp_path, separator):
    def table(*rows):
        if separator == "xlsx":
            return workbook(tmp_path / "a.xlsx", data=rows)
        (tmp_path / "a").write_text(saved(rows, delimiter=separator), "utf-8-sig", newline="")
        return tmp_path / "a"

    topics = {"051": "tea, hot", "2": "cake"}
    assert read_topics(table(*topics.items())) == topics
    assert (
        read_topics(table(["Mine"], ["Query", "QID"], ["tea, hot", "051"], ["cake", 2])) == topics
    )
    qrels = {"1": {"a b": 2, "007": 0}}
    assert read_qrels(table([1, 0, "a b", 2], [1, 0, "007", 0])) == qrels
    assert read_qrels(table(["label", "docno", "qid"], [2, "a b", 1], [0, "007", 1])) == qrels
    run = table(["qid", "docid", "docno", "score", "query"], [1, 9, "a b", 2.5, "tea, hot"])
    assert read_run(run) == {"1": {"a b": 2.5}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,tea\n2,cake, with cream\n", "line 2: .*put quotes around"),
        ("My topics\t\n1\ttea\n", "line 1: this is not a topic"),
        ("hot tea\t1\niced cake\t2\n", "ids last"),
    ],
)
def test_a_table_of_topics_is_not_misread(tmp_path, text, message):
    (tmp_path / "topics").write_text(text)
    with pytest.raises(InputError, match=message):
        read_topics(tmp_path / "topics")


def test_ids_that_hold_commas_do_not_make_a_table(tmp_path):
    (tmp_path / "qrels").write_text("1 0 Paris,_Texas,_USA 1\n")
    assert read_qrels(tmp_path / "qrels") == {"1": {"Paris,_Texas,_USA": 1}}


def test_written_text_is_never_a_formula_and_numbers_are_bare():
    file = io.StringIO()
    row = ["=1+1", " @a", "-2", "a;=b", -2, np.float32(0.5), None, ["+a", "b"]]
    write_csv(file, ["=name"], [row])
    assert list(csv.reader(io.StringIO(file.getvalue()), quoting=csv.QUOTE_NONNUMERIC)) == [
        ["'=name"],
        ["'=1+1", "' @a", "'-2", "a;=b", -2, 0.5, "", "'+a; b"],
    ]
