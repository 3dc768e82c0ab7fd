"""The rows of CSV, TSV and xlsx files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from tercet.errors import InputError
from tercet.formats import limits
from tercet.formats.columns import tab_separated
from tercet.formats.files import (
    DEFAULT_ENCODING,
    FilePath,
    as_text,
    lines_of,
    open_binary,
    plain_name,
)

Row = tuple[int, list[str]]
"""The line where a row starts, and its cells."""

_SEPARATORS = "\t,;|"
_SAMPLE_LINES = 200
_HEADER_ROWS = 30
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?\s*')
_QUOTED_CELL = r'"(?:[^"]|"")*+'
_CELL = rf'(?:{_QUOTED_CELL}"|(?!")[^\t\r\n]*+)'
_WHOLE_ROW = re.compile(rf"(?:{_CELL}\t)*+{_CELL}\r?\n?")
_ROW_IN_QUOTES = re.compile(rf"(?:{_CELL}\t)*+{_QUOTED_CELL}")


def read_rows(path: FilePath, encoding: str = DEFAULT_ENCODING) -> Iterator[Row]:
    """Each row that is not blank, with no white space around its cells. Rows may be ragged."""
    with open_binary(path) as stream:
        if is_workbook(stream.peek()):
            from tercet.formats.workbooks import only_table

            yield from only_table(stream, path)
        else:
            yield from text_rows(stream, path, encoding)


def is_workbook(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def text_rows(stream: io.BufferedReader, path: FilePath, encoding: str) -> Iterator[Row]:
    with as_text(stream, path, encoding, newline="") as text:
        yield from rows_in(lines_of(text, path), path)


def rows_in(lines: Iterator[str], path: FilePath, separator: str | None = None) -> Iterator[Row]:
    if csv.field_size_limit() < limits.LINE_CHARACTERS:
        csv.field_size_limit(limits.LINE_CHARACTERS)
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := _DECLARED.fullmatch(sample[0])):
        separator, sample[0] = declared[1], "\n"
    else:
        separator = separator or _separator(sample, plain_name(path))
    lines = chain(sample, lines)
    rows = _tabbed(lines) if separator == "\t" else _quoted(lines, separator, path)
    for line, row in rows:
        cells = [cell.replace("\r\n", "\n").lstrip("\ufeff").strip() for cell in row]
        if any(cells):
            yield line, cells


def find_header(rows: list[Row], is_name: Callable[[str], bool]) -> int | None:
    """Which of the first rows names the most columns. Titles and remarks may stand above it."""
    best, most, widest = None, 0, 0
    for position, (_, cells) in enumerate(rows[:_HEADER_ROWS]):
        width, count = sum(map(bool, cells)), len(set(filter(is_name, cells)))
        # One known word in a row no wider than those above it is data.
        if count > most and (count > 1 or width > widest):
            best, most = position, count
        widest = max(widest, width)
    return best


def _separator(sample: list[str], name: str) -> str:
    """The separator that gives the most rows of one width. `csv.Sniffer` is misled by prose."""
    if name.endswith((".tsv", ".tab")) and any("\t" in line for line in sample):
        return "\t"
    scores = {separator: _regularity(sample, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return "," if name.endswith(".csv") and not scores[best] else best


def _regularity(sample: list[str], separator: str) -> int:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        reader = csv.reader(sample, delimiter=separator, quoting=quoting, skipinitialspace=True)
        rows.extend(row for row in reader if any(map(str.strip, row)))
    whole = rows[:-1] if len(sample) == _SAMPLE_LINES else rows  # the last may be cut
    even = len(set(map(len, whole))) == 1
    if not (rows := [row for row in rows if len(row) > 1]):
        return 0
    ((width, count),) = Counter(map(len, rows)).most_common(1)
    # Cells may hold another mark by chance, but a header does not; and prose spaces its commas.
    clean = (row for row in rows if set(_SEPARATORS).isdisjoint("".join(row)))
    headed = any(len(row) == width for row in clean)
    tight = any(re.search(rf"[{separator}](?! )", line) for line in sample)
    return (len(rows) + count) * (4 if headed else 1) * (2 if tight else 1) * (16 if even else 1)


def _quoted(lines: Iterable[str], separator: str, path: FilePath) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.document_too_long(f"{path}, line {line}") from error
        raise InputError(
            f"{path}, line {line}: a quoted cell is not closed where it ends ({error}). Put "
            'quotes around the whole cell and double those inside it, as in "a ""b"" c".'
        ) from error


def _tabbed(lines: Iterator[str]) -> Iterator[Row]:
    """Spreadsheets quote a cell that holds a line break, and most programs quote nothing.

    So a quote is text unless it closes at a cell's end, without swallowing another row.
    """
    number = 1
    for line in lines:
        held = [line]
        if '"' in line and _ROW_IN_QUOTES.fullmatch(line):
            held += _rest_of_row(line, lines)
        if '"' in line and _WHOLE_ROW.fullmatch("".join(held)) and not _are_rows(held):
            yield number, next(csv.reader(held, delimiter="\t"))
        else:
            for offset, plain in enumerate(held):
                yield number + offset, tab_separated(plain) if '"' in plain else plain.split("\t")
        number += len(held)


def _rest_of_row(first: str, lines: Iterator[str]) -> Iterator[str]:
    size = 0
    for line in lines:
        yield line
        size += len(line)
        still_open = _ROW_IN_QUOTES.fullmatch(f'"{line}')
        if not still_open or _are_rows([first, line]) or size > limits.LINE_CHARACTERS:
            return


def _are_rows(lines: list[str]) -> bool:
    """Whether a later line has cells of its own before the quote closes."""
    tabs = lines[0].count("\t")
    return any(0 < tabs <= line.count("\t") and "\t" in line.split('"')[0] for line in lines[1:])
