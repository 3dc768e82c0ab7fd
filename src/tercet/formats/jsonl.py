"""JSON Lines, which has an object on each line, and JSON."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import orjson

from tercet.errors import InputError
from tercet.formats import limits
from tercet.formats.fields import (
    ID_NAMES,
    TEXT_NAMES,
    TITLE_NAMES,
    FieldMapper,
    keys_named,
    storable,
)
from tercet.formats.files import as_text, lines_of, whole_text
from tercet.formats.options import Input, NotDocumentsError
from tercet.formats.records import Document


def read(source: Input) -> Iterator[Document]:
    if source.stream.peek().removeprefix(b"\xef\xbb\xbf").startswith((b"[", b"{\n", b"{\r")):
        yield from read_json(source)
        return
    with as_text(source.stream, source.path, source.options.encoding) as text:
        yield from _of_lines(lines_of(text, source.path), source)


def _of_lines(lines: Iterable[str], source: Input) -> Iterator[Document]:
    mapper = FieldMapper(source.options)
    place = f"{source.path}, line "
    for number, line in enumerate(lines, 1):
        origin = f"{place}{number}"
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            record = None
        if type(record) is dict:
            yield mapper.document(record, origin)
        elif line.strip():
            yield storable(mapper.document(parse_object(line, origin), origin))
    mapper.finish(source)


def read_json(source: Input) -> Iterator[Document]:
    """An array of records, an object that holds them, or JSON Lines under another name."""
    path = source.path
    with as_text(source.stream, path, source.options.encoding) as text:
        opening = text.read(limits.LINE_CHARACTERS >> 4)
        if are_lines(opening):
            whole_lines = io.StringIO(opening + text.readline(limits.LINE_CHARACTERS))
            yield from _of_lines(chain(whole_lines, lines_of(text, path)), source)
            return
        content = opening + whole_text(text, path)
    if not content.strip():
        return
    options, mapper = source.options, FieldMapper(source.options)
    names = (*ID_NAMES, *TITLE_NAMES, *TEXT_NAMES, *options.text_fields)
    for number, record in enumerate(records_in(content, path, names), 1):
        yield storable(mapper.document(record, f"{path}, record {number}"))
    mapper.finish(source)


def are_lines(text: str) -> bool:
    """Whether JSON opens with a line that is a whole object, and goes on."""
    lines = list(islice(filter(None, map(str.strip, io.StringIO(text))), 2))
    return len(lines) == 2 and lines[0].startswith("{") and lines[0].endswith("}")


def records_in(text: str, path: object, names: Iterable[str]) -> list[dict[str, Any]]:
    """The records of a JSON file. An object that has a field with one of the names is one."""
    try:
        value = json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        place = f"{path}, line {error.lineno}" if hasattr(error, "lineno") else path
        raise InputError(
            f"{place}: this is not valid JSON ({getattr(error, 'msg', error)}). "
            "Correct it or, if the file is truncated, copy it again."
        ) from error
    if isinstance(value, dict):
        value = _records_of(value, tuple(names))
    if isinstance(value, list) and all(isinstance(record, dict) for record in value):
        return value
    raise NotDocumentsError(
        f'{path}: this JSON holds no records. Give an array such as [{{"id": "1", "text": "..."}}].'
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if value is not fields[name] and value != fields[name]:
                raise ValueError(f"the key {name!r} has two values")
    return fields


def _records_of(value: dict[str, Any], names: tuple[str, ...]) -> list[Any] | None:
    def is_record(item: object) -> bool:
        return isinstance(item, dict) and bool(keys_named(names, item))

    arrays = [it for it in value.values() if isinstance(it, list) and it and is_record(it[0])]
    if len(arrays) == 1 and not (keys_named(ID_NAMES, value) and keys_named(TEXT_NAMES, value)):
        return arrays[0]
    if is_record(value):
        return [value]
    if all(map(is_record, value.values())):
        return [{"id": key} | record for key, record in value.items()]
    if all(isinstance(it, str) for it in value.values()):
        return [{"id": key, "text": text} for key, text in value.items()]
    return None


def parse_object(line: str, origin: str) -> dict[str, Any]:
    """Slower than orjson, but takes all that Python's own `json` writes, such as NaN."""
    try:
        record = json.loads(line.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise InputError(
            f"{origin}: this is not valid JSON ({cause}). "
            "JSON Lines holds one whole object on each line."
        ) from error
    if not isinstance(record, dict):
        raise InputError(
            f"{origin}: this is not a JSON object. "
            'Put one on each line, such as {"id": "1", "text": "..."}.'
        )
    return record
