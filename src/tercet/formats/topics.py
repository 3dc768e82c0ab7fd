"""Topics: BEIR's queries, TREC's SGML and XML, and tables."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tercet.errors import InputError
from tercet.formats import irds, jsonl, sgml, tables
from tercet.formats.fields import fold, id_of, keys_named, text_of
from tercet.formats.files import (
    DEFAULT_ENCODING,
    FilePath,
    as_text,
    find_file,
    open_binary,
    whole_text,
)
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
    if not irds.is_dataset(path) and path.is_dir():
        path = _queries_in(path)
    wanted = [name.strip() for name in re.split(r"[+,]", field.lower())]
    topics: Topics = {}
    present: dict[str, str] = {}
    for line, topic, fields in _parse(path, encoding):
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


def _parse(path: Path, encoding: str) -> Iterator[_Topic]:
    if irds.is_dataset(path):
        return _of_records(enumerate((it._asdict() for it in irds.items(path, "queries")), 1), path)
    with open_binary(path) as stream:
        if tables.is_workbook(stream.peek()):
            from tercet.formats.workbooks import only_table

            return _tabulated_topics(only_table(stream, path), path, strict=False)
        with as_text(stream, path, encoding) as file:
            text = whole_text(file, path)
    if jsonl.are_lines(text):
        lines = (numbered for numbered in enumerate(text.split("\n"), 1) if numbered[1].strip())
        parsed = ((n, jsonl.parse_object(line, f"{path}, line {n}")) for n, line in lines)
        return _of_records(parsed, path)
    if re.match(r"\s*(\[\s*)?\{", text):
        names = (*_ID_NAMES, *_SYNONYMS["title"])
        return _of_records(enumerate(jsonl.records_in(text, path, names), 1), path)
    if re.search(r"^[ \t]*<", text[:10_000], re.MULTILINE) and _TOPIC_TAG.search(text):
        return _tagged_topics(text, path)
    # Queries are full of commas, so tabs settle it.
    tabbed = 2 * text.count("\t") >= len(re.findall(r"\S\n", text)) and "\t" in text
    rows = tables.rows_in(io.StringIO(text), path, "\t" if tabbed else None)
    return _tabulated_topics(list(rows), path, strict=not tabbed)


def _of_records(records: Iterable[tuple[int, dict[str, Any]]], path: Path) -> Iterator[_Topic]:
    for number, record in records:
        origin = f"{path}, line {number}"
        ids = keys_named(_ID_NAMES, record)
        topic = id_of(record.pop(ids[0]), origin) if ids else ""
        nested = record.pop("metadata", None)
        # BEIR's TREC-COVID has the query as its text, and a shorter "query" among its metadata.
        extra = nested if isinstance(nested, dict) else {}
        if own := keys_named(("title", "text", "query", "question"), record):
            record.setdefault("title", record[own[0]])
        fields = {
            name: text_of(value, name, origin)
            for name, value in (extra | record).items()
            if not isinstance(value, list | tuple | dict)
        }
        yield number, topic, fields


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


def _tabulated_topics(rows: list[tables.Row], path: Path, *, strict: bool) -> Iterator[_Topic]:
    """`strict` is for commas, where a further cell may be the rest of an unquoted query."""
    known = {fold(name) for names in (_ID_NAMES, *_SYNONYMS.values()) for name in names}
    position = tables.find_header(rows, lambda cell: fold(cell) in known)
    header = [] if position is None else rows[position][1]
    if position is not None and (ids := keys_named(_ID_NAMES, dict.fromkeys(header))):
        names = [cell.lower() or f"column {n}" for n, cell in enumerate(header, 1)]
        names[header.index(ids[0])] = ""
        if not keys_named(_SYNONYMS["title"], dict.fromkeys(names)):
            named = [n for n, cell in enumerate(header) if cell and names[n]]
            asked = [n for n in named if fold(names[n]) in _SYNONYMS["desc"]]
            for column in (asked or named)[:1]:
                names[column] = "title"
        rows = rows[position + 1 :]
    elif position == 0 and all(fold(cell) in known for cell in header[1:]):
        names, rows = ["", *map(str.lower, header[1:])], rows[1:]
    else:
        names, header = ["", "title"] if strict else ["", "title", "desc", "narr"], []
        if rows and all(" " in row[0] and row[-1].isdecimal() for _, row in rows):
            raise InputError(
                f"{path} seems to have its ids last. "
                "Put them first, or add a header such as query,id."
            )
    for line, cells in rows:
        if sum(map(bool, cells)) < (1 if header and cells[1:] else 2) or (
            strict and (any(cells[len(names) :]) or (" " in cells[0] and not header))
        ):
            raise InputError(
                f"{path}, line {line}: this is not a topic. Put an id, a tab and a query on each "
                "line. In CSV, put quotes around a query that holds the separator."
            )
        if cells != header:
            fields = dict(zip(names, cells, strict=False))
            yield line, fields.pop("", ""), fields
