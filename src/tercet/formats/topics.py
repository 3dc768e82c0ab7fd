"""Topics: BEIR's queries, TREC's SGML and XML, and tab-separated lines."""

import re
from collections.abc import Iterator
from pathlib import Path

from tercet.errors import InputError
from tercet.formats import jsonl, sgml
from tercet.formats.columns import tab_separated
from tercet.formats.fields import id_of, keys_named, text_of
from tercet.formats.files import DEFAULT_ENCODING, FilePath, find_file, read_text
from tercet.formats.records import Topics

_Topic = tuple[int, str, dict[str, str]]
"""The line where a topic starts, its id and its fields."""

_ID_NAMES = ("_id", "id", "qid", "query_id", "topic_id", "num", "number", "topic")
_SYNONYMS = {
    "title": ("title", "query", "text"),
    "desc": ("desc", "description", "question"),
    "narr": ("narr", "narrative"),
}
_TOPIC_TAG = re.compile(r"<(?:top|topic)(?:\s[^<>]*)?>", re.IGNORECASE)
_TOPIC_END = re.compile(r"</(?:top|topic)\s*>", re.IGNORECASE)
_LABELS = {
    "num": "Number:",
    "title": "Topic:",
    "desc": "Description:",
    "narr": "Narrative:",
    "smry": "Summary:",
    "dom": "Domain:",
    "con": "Concept(s):",
    "def": "Definition(s):",
    "fac": "Factor(s):",
}


def read_topics(path: FilePath, field: str = "title", encoding: str = DEFAULT_ENCODING) -> Topics:
    """Each topic's query. `field` names one field of a topic, or several, as "title+desc"."""
    path = Path(path)
    if path.is_dir():
        path = _queries_in(path)
    wanted = [name.strip() for name in re.split(r"[+,]", field.lower())]
    topics: Topics = {}
    present: dict[str, str] = {}
    for line, topic, fields in _parse(read_text(path, encoding), path):
        present |= fields
        query = " ".join(" ".join(_field(fields, name) for name in wanted).split())
        if not topic:
            raise InputError(f"{path}, line {line}: this topic has no id. Give it one.")
        if topics.setdefault(topic, query) != query:
            raise InputError(
                f"{path}, line {line}: an earlier topic also has the id {topic!r}. "
                "Give each its own id."
            )
    if not topics:
        raise InputError(f"{path} holds no topics. Put an id, a tab and a query on each line.")
    for name in wanted:
        if not keys_named(_names_of(name), present):
            raise InputError(
                f"No topic in {path} has a field {name!r}. "
                f"Give --topic-field one of: {', '.join(present)}."
            )
    return topics


def _queries_in(folder: Path) -> Path:
    if queries := find_file(folder, "queries.jsonl"):
        return queries
    raise InputError(f"{folder} is a folder with no queries.jsonl. Name the file of topics.")


def _names_of(field: str) -> tuple[str, ...]:
    return (field, *next((names for names in _SYNONYMS.values() if field in names), ()))


def _field(fields: dict[str, str], name: str) -> str:
    return next((fields[key] for key in keys_named(_names_of(name), fields) if fields[key]), "")


def _parse(text: str, path: Path) -> Iterator[_Topic]:
    if text.lstrip().startswith("{"):
        return _json_topics(text, path)
    if re.search(r"^\s*?<", text[:10_000], re.MULTILINE) and _TOPIC_TAG.search(text):
        return _tagged_topics(text, path)
    return _tabulated_topics(text, path)


def _json_topics(text: str, path: Path) -> Iterator[_Topic]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        origin = f"{path}, line {number}"
        record = jsonl.parse_object(line, origin)
        ids = keys_named(_ID_NAMES, record)
        topic = id_of(record.pop(ids[0]), origin) if ids else ""
        nested = record.pop("metadata", None)
        # BEIR's TREC-COVID has the query as its text, and a shorter "query" among its metadata.
        extra = nested if isinstance(nested, dict) else {}
        if own := keys_named((*_SYNONYMS["title"], "question"), record):
            record.setdefault("title", record[own[0]])
        fields = (extra | record).items()
        yield (
            number,
            topic,
            {
                name: text_of(value, name, origin)
                for name, value in fields
                if not isinstance(value, list | dict)
            },
        )


def _tagged_topics(text: str, path: Path) -> Iterator[_Topic]:
    tags = list(_TOPIC_TAG.finditer(text))
    line, counted = 1, 0
    for tag, stop in zip(tags, [*(tag.start() for tag in tags[1:]), len(text)], strict=True):
        line += text.count("\n", counted, tag.start())
        counted = tag.start()
        end = _TOPIC_END.search(text, tag.end(), stop)
        if not end and stop == len(text) and _TOPIC_END.search(text):
            raise InputError(
                f"{path}, line {line}: this topic is never closed. "
                "Close it or, if the file is truncated, copy it again."
            )
        fields = _tagged_fields(text[tag.end() : end.start() if end else stop])
        ids = keys_named(_ID_NAMES, fields)
        yield line, fields.pop(ids[0]) if ids else sgml.attribute(tag[0], "number", "id"), fields


def _tagged_fields(markup: str) -> dict[str, str]:
    """A field ends at its closing tag or, where it has none, at the next tag."""
    fields: dict[str, str] = {}
    for name, content in sgml.elements(sgml.without_comments(markup)):
        parts = [name, content] if name else sgml.OPENING_TAG.split(content)[1:]
        for tag, value in zip(map(str.lower, parts[::2]), parts[1::2], strict=True):
            text = sgml.line_in(value).removeprefix(_LABELS.get(tag, ""))
            fields[tag] = f"{fields.get(tag, '')} {text}".strip()
    return fields


def _tabulated_topics(text: str, path: Path) -> Iterator[_Topic]:
    names = ["title", "desc", "narr"]
    rows = ((line, row) for line, row in enumerate(text.split("\n"), 1) if row.strip())
    for position, (line, row) in enumerate(rows):
        cells = tab_separated(row)
        if len(cells) < 2:
            raise InputError(
                f"{path}, line {line}: this is not a topic. "
                "Put an id, a tab and a query on each line, or give TREC or BEIR topics."
            )
        if position == 0 and keys_named(_ID_NAMES, {cells[0]: ""}):
            names = [cell.lower() for cell in cells[1:]]
            if not keys_named(_SYNONYMS["title"], dict.fromkeys(names)):
                names[0] = "title"
            continue
        yield line, cells[0], dict(zip(names, cells[1:], strict=False))
