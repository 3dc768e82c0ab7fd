"""Documents from a table: one for each row under the header."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from tercet.errors import InputError
from tercet.formats import cells, tables
from tercet.formats.fields import ID_NAMES, TEXT_NAMES, TITLE_NAMES, FieldMapper, fold
from tercet.formats.options import Input, NotDocumentsError, ReadOptions
from tercet.formats.records import Document
from tercet.formats.tables import Row

_SAMPLE_ROWS = 10_000
_SAMPLE_CHARACTERS = 20_000_000
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum")


def read(source: Input) -> Iterator[Document]:
    rows = tables.text_rows(source.stream, source.path, source.options.encoding)
    return _documents(rows, source, f"{source.path}, line ")


def read_workbook(source: Input) -> Iterator[Document]:
    """Every visible sheet that has a header. The others are reported."""
    from tercet.formats.workbooks import read_sheets

    sheets = read_sheets(source.stream, source.path)
    refusals = {}
    for name, rows in sheets.items():
        try:
            yield from _documents(iter(rows), source, f"{source.path}, sheet {name!r}, row ")
        except NotDocumentsError as error:
            refusals[name] = error
    if sheets and len(refusals) == len(sheets):
        raise refusals[max(sheets, key=lambda name: len(sheets[name]))]
    for name in refusals:
        source.note(f"the sheet {name!r} was left out, as it has no column of text")


def opens_with_header(opening: str, options: ReadOptions) -> bool:
    """Whether a file of no telling name, such as standard input, is a table of documents."""
    line = opening.partition("\n")[0]
    names = {fold(name.strip('" ')) for name in re.split(r"[\t,;]", line)}
    # Prose has its commas spaced: "Title, abstract, and the rest".
    return len(names & _known_names(options)) > 1 and bool(re.search(r"[\t,;]\S", line))


def _known_names(options: ReadOptions) -> set[str]:
    given = filter(None, (options.id_field, options.title_field, *options.text_fields))
    known = _known_names(ReadOptions(**options.known_fields)) if options.known_fields else set()
    return known | set(map(fold, (*ID_NAMES, *TITLE_NAMES, *TEXT_NAMES, *given)))


def _documents(rows: Iterator[Row], source: Input, place: str) -> Iterator[Document]:
    sample = list(_sample(rows))
    if not sample:
        return
    header, sample = _under_header(sample, source.options, place)
    names = _distinct(header)
    mapper = FieldMapper(source.options)
    others = mapper.metadata_keys(names)
    columns = {
        name: [row[column] for _, row in sample if column < len(row) and row != header]
        for column, name in enumerate(names)
        if name in others
    }
    convert = cells.converters(columns, source)
    for line, row in chain(sample, rows):
        if row == header:  # exports that were joined
            continue
        origin = f"{place}{line}"
        if any(row[len(names) :]):
            raise InputError(
                f"{origin}: the row has {len(row)} cells, and the header {len(names)}. "
                "Put quotes around cells that hold the separator, or name every column."
            )
        record = dict(zip(names, chain(row, [""] * (len(names) - len(row))), strict=False))
        document = mapper.document(record, origin)
        if not (document.text or document.title):
            if _TOTAL.fullmatch(document.id):
                source.note(f"the totals in row {line} were left out")
                continue
            if len(row) == 1 < len(names):
                raise InputError(f"{origin}: {row[0]!r:.80} is not a row of the table. Remove it.")
        document.metadata = _typed(document.metadata, convert)
        yield document
    mapper.finish(source)


def _typed(metadata: dict[str, str], convert: dict[str, cells.Converter]) -> dict[str, Any]:
    values = ((name, convert.get(name, str)(cell)) for name, cell in metadata.items() if cell)
    return {name: value for name, value in values if value is not None}


def _sample(rows: Iterator[Row]) -> Iterator[Row]:
    size = 0
    for row in islice(rows, _SAMPLE_ROWS):
        yield row
        if (size := size + sum(map(len, row[1]))) > _SAMPLE_CHARACTERS:
            return


def _under_header(rows: list[Row], options: ReadOptions, place: str) -> tuple[list[str], list[Row]]:
    known = _known_names(options)
    position = tables.find_header(rows, lambda cell: fold(cell) in known)
    if position is not None:
        return rows[position][1], rows[position + 1 :]
    line, first = max(rows[:5], key=lambda row: len(row[1]))
    # MS MARCO's layout has no header: an id and a passage.
    top = rows[0][1]
    if len(top) == len(first) == 2 and re.fullmatch(r"\S*\d\S*", top[0]) and " " in top[1]:
        return ["id", "text"], rows
    raise NotDocumentsError(
        f"{place}{line}: no column of text was found among {', '.join(map(repr, first)):.300}. "
        "Name it with --text-field or, if there is no header, add one, such as id,title,text."
    )


def _distinct(header: Iterable[str]) -> list[str]:
    """Names under which no column hides another."""
    names: dict[str, str] = {}
    for number, name in enumerate(header, 1):
        while not name or fold(name) in names:
            name = f"{name or 'column'} {number}"
        names[fold(name)] = name
    return list(names.values())
