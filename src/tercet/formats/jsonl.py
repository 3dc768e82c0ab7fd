"""JSON Lines: one object on each line."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from tercet.errors import InputError
from tercet.formats.fields import FieldMapper, storable
from tercet.formats.files import as_text
from tercet.formats.options import ReadOptions
from tercet.formats.records import Document

OPENING = re.compile(r'\s*\{[ \t]*"')


def read(stream: io.BufferedReader, path: Path, options: ReadOptions) -> Iterator[Document]:
    mapper = FieldMapper(options)
    place = f"{path}, line "
    with as_text(stream, path, options.encoding) as lines:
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
    mapper.finish(str(path))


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
