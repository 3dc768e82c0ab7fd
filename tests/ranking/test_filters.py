import pytest

from tercet import Index
from tercet.errors import InputError
from tercet.store.values import date_in, number_in

RECORDS = [
    {"year": "1999", "Price": "1,200.50", "seen": "2020-03-05T10:00:00", "code": "007",
     "authors": "Smith, J.; Lee, K.", "tags": ["heart", "vitamin D"], "open": True,
     "venue": {"name": "Nature"}},
    {"year": 2005, "Price": "9", "seen": "2020 Dec 31", "authors": ["Müller JA"],
     "tags": "lung; heart", "code": "7", "open": False, "venue": {"name": "Nature Medicine"}},
    {"year": "987", "Price": "$80", "seen": "25/01/2021", "authors": ["Goldsmith, A."], "tags": []},
    {"year": None, "seen": "02/03/2021"},
    {},
]  # fmt: skip


def build(folder, records):
    documents = [{"id": str(n), "text": "word", **record} for n, record in enumerate(records)]
    return Index.build(documents, folder, model="none")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return build(tmp_path_factory.mktemp("filters"), RECORDS)


def passing(index, where):
    return "".join(sorted(index.search("word", ranker="bm25", where=where).ids))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("year>=1999", "01"),
        (" Year < 1000 ", "2"),
        ("year=1999.0", "0"),
        ("year=1999|987", "02"),
        ("year!=1999", "1234"),
        ("year=", "34"),
        ("year>=2000-06-01", "1"),
        ("price>10", "02"),
        ("price=1", ""),
        ("seen<=2020", "01"),
        ("seen=2020-03-05", "0"),
        ("seen>2020-03-05", "123"),
        ("seen=March 2021", "3"),
        ("seen>01/02/2021", "3"),
        ("authors=Smith", "0"),
        ("authors='Smith, J.'", "0"),
        ("authors=muller", "1"),
        ("authors~smith", "02"),
        ("tags=Heart", "01"),
        ("tags=vitamin", ""),
        ("code=007", "0"),
        ("open=True", "0"),
        ("venue.name=nature", "0"),
        ("venue.name>Nature", "1"),
        (["tags=heart", "year>2000"], "1"),
    ],
)
def test_filters(index, where, expected):
    assert passing(index, where) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("yaer=1", "no field 'yaer'.*authors.*year"),
        ("year", "not a filter"),
        ("year=>2000", "write 'year>=2000'"),
        ("year=<2000", "write 'year<=2000'"),
        ("year>soon", "holds numbers"),
        ("seen>2020-13-01", "holds dates"),
        ("tags>3", "no numbers or dates"),
        ("concept=heart", "no concepts"),
    ],
)
def test_mistakes_are_named(index, where, message):
    with pytest.raises(InputError, match=message):
        passing(index, where)


def test_a_filter_that_nothing_passes_is_named_as_the_cause(index):
    assert "No document passes" in index.search("word", where="year>3000").message


def test_an_unclear_date_is_refused_only_where_it_matters(tmp_path):
    index = build(tmp_path, [{"day": "3/5/2020"}, {"day": "1/1/2021"}])
    assert passing(index, "day>=2021") == "1"
    with pytest.raises(InputError, match="March or in May"):
        passing(index, "day>2020-04-01")


@pytest.mark.parametrize(
    ("text", "number"),
    [("-3", -3), ("1e3", 1000), ("1,234", 1234), ("3,5", 3.5), ("0,125", 0.125),
     ("1.234,5", 1234.5), ("12 %", 12), ("1 000", 1000)],
)  # fmt: skip
def test_numbers(text, number):
    assert number_in(text) == number


@pytest.mark.parametrize(
    "text",
    ["2020-03-25", "2020/3/25", "25.03.2020", "3/25/20", "25 March 2020", "Mar 25, 2020",
     "25-Mar-2020", "2020 Mar 25", "Wed, 25 Mar 2020 09:30:00 +0100"],
)  # fmt: skip
def test_dates(text):
    assert max(date_in(text)[:2]) // 10**6 == 20200325


def test_fields_and_filters_follow_changes(tmp_path):
    index = build(tmp_path, RECORDS)
    index.add([{"id": "5", "text": "word", "year": 2024, "tags": ["heart"], "new": "x"}])
    index.delete(["0", "2"])
    fields = index.fields()
    assert fields["year"] == {"kind": "number", "documents": 2, "min": 2005, "max": 2024}
    assert fields["seen"]["kind"] == "date" and fields["seen"]["min"] == "2020-12-31"
    assert fields["authors"]["values"] == {"Müller JA": 1}
    assert passing(index, "tags=heart") == "15" and passing(index, "new=x") == "5"


def test_a_concept_takes_in_its_narrower_ones(tmp_path, lexical):
    (tmp_path / "terms.obo").write_text(
        "format-version: 1.2\n\n[Term]\nid: T:1\nname: Heart Diseases\n\n"
        "[Term]\nid: T:2\nname: arrhythmia\nis_a: T:1\n\n"
        '[Term]\nid: T:3\nname: atrial fibrillation\nsynonym: "auricular flutter" EXACT []\n'
        "is_a: T:2\n"
    )
    texts = ["word heart disease", "word atrial fibrillation", "word heart"]
    index = lexical(texts, knowledge=tmp_path / "terms.obo")
    assert passing(index, "concept=heart diseases") == passing(index, "concept=T:1") == "01"
    assert passing(index, "concept=auricular flutter") == "1"
    assert passing(index, "concept!=T:2") == "02"
    with pytest.raises(InputError, match="Did you mean 'Heart Diseases'"):
        passing(index, "concept=Heart Deseazes")
