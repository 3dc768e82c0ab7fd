import pytest

from tercet.errors import InputError
from tercet.formats.topics import read_topics

FORMS = {
    "sgml": "<top>\n<num> Number: 051\n<title> Topic: tea &amp;\n cake\n<desc> Description:\nWhy?"
    "\n</top>",
    "unlabelled": "<top><num>051</num><title>\ntea & cake\n</title><desc>Why?</top>",
    "xml": '<topics><topic number="051"><query>tea &amp; cake</query>'
    "<question>Why?</question></topic></topics>",
    "jsonl": '{"_id": "051", "text": "tea & cake", "metadata": {"description": "Why?"}}\n',
    "tsv": "051\ttea & cake\tWhy?\n\n",
    "headed": 'query-id\tdesc\tquery\n051\tWhy?\t"tea & cake"\n',
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_form_gives_the_same_topics(tmp_path, form, encoding):
    (path := tmp_path / "topics").write_text(FORMS[form], encoding, newline="\r\n")
    encoding = encoding.removesuffix("-sig")
    assert read_topics(path, encoding=encoding) == {"051": "tea & cake"}
    assert read_topics(path, "title+desc", encoding) == {"051": "tea & cake Why?"}


def test_a_beir_querys_text_comes_before_its_metadata(tmp_path):
    record = '{"_id": 1, "text": "long", "metadata": {"query": "short", "title": "other"}}'
    (tmp_path / "queries.jsonl").write_text(record)
    assert read_topics(tmp_path) == {"1": "long"}
    assert read_topics(tmp_path, "query") == {"1": "short"}


@pytest.mark.parametrize(
    ("text", "field", "message"),
    [
        ("", "title", "holds no topics"),
        ("1\ttea\njust words", "title", "line 2: this is not a topic"),
        ("1\ttea\n1\tcake", "title", "line 2: an earlier topic"),
        ('{"text": "tea"}', "title", "line 1: this topic has no id"),
        ("1\ttea", "title+narr", "field 'narr'.*--topic-field one of: title"),
        ("<top><num>1<title>a</top>\n<top><num>2<title>b", "title", "line 2: .* never closed"),
    ],
)
def test_mistakes_are_named(tmp_path, text, field, message):
    (tmp_path / "topics").write_text(text)
    with pytest.raises(InputError, match=message):
        read_topics(tmp_path / "topics", field)


@pytest.mark.parametrize(
    ("name", "count", "topic", "title"),
    [
        (
            "adhoc.101-150.txt",
            50,
            "102",
            "Laser Research Applicable to the U.S.'s Strategic Defense Initiative",
        ),
        ("adhoc.301-350.txt", 50, "302", "Poliomyelitis and Post-Polio"),
        ("adhoc.351-400.txt", 50, "352", "British Chunnel impact"),
        ("adhoc.401-450.txt", 50, "402", "behavioral genetics"),
        ("core17.txt", 50, "307", "New Hydroelectric Projects"),
        ("covid-round5.xml", 50, "1", "coronavirus origin"),
        ("robust04.txt", 250, "672", "NRA membership profile"),
    ],
)
def test_nists_topics(data, name, count, topic, title):
    path = data / "formats" / "trec-topics" / f"topics.{name}"
    assert read_topics(path)[topic] == title
    for field in ("title", "desc", "narr"):
        topics = read_topics(path, field)
        assert len(topics) == count
        assert all(map(str.isdecimal, topics))
        for query in topics.values():
            assert query
            assert not query.startswith(("Topic:", "Description:", "Narrative:"))
            assert "<" not in query


def test_other_real_topics(data):
    formats = data / "formats"
    assert len(read_topics(formats / "trec-topics" / "topics.dl19-passage.txt")) == 43
    beir = read_topics(data / "collections" / "vaswani")
    assert read_topics(formats / "vaswani-trec" / "query-text.trec") == beir
