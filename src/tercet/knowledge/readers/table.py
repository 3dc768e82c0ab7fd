"""Spreadsheets: a glossary with a row for each term, or a list of BT, NT, RT, UF and USE."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from tercet.errors import InputError
from tercet.formats.files import plain_name, read_text
from tercet.formats.tables import read_rows
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.readers.headings import Layout, Row, find_layout, role_of
from tercet.knowledge.readers.options import SourceOptions
from tercet.knowledge.readers.statements import Statement, add_statements

_LISTS = ("synonym", "use", "broader", "narrower", "whole", "part", "related", "tree")
_OBSOLETE = {"true", "yes", "y", "x", "1", "obsolete", "deprecated", "retired", "deleted"}
_NOTHING = {"-", "–", "—", "n/a", "N/A", "#N/A", "NULL"}
_LISTING_COMMA = re.compile(r"(?<!\d),|,(?!\d)|\n")


def has_suffix(path: Path) -> bool:
    return plain_name(path).endswith((".csv", ".tsv", ".tab", ".xlsx", ".xls"))


def recognises(path: Path, start: str) -> bool:
    if has_suffix(path):
        return True
    name, first_line = plain_name(path), start.lstrip().partition("\n")[0]
    if first_line.startswith(("<", "{", "[", "%PDF")) or name.endswith((".md", ".zip", ".docx")):
        return False
    return "." not in name or name.endswith(".txt") or bool(re.search("[\t,;]", first_line))


def read(path: Path, builder: GraphBuilder, options: SourceOptions) -> None:
    rows = list(_filled(read_rows(path, encoding=options.encoding)))
    if not rows:
        return
    layout = find_layout(rows)
    if _is_list(rows, layout) and not plain_name(path).endswith((".xlsx", ".xls")):
        lines = read_text(path, options.encoding).split("\n")
        whole = [(n, [lines[n - 1].strip()] if len(cells) > 1 else cells) for n, cells in rows]
        layout = find_layout(whole)
    if layout is None:
        raise InputError(
            f"{path}, line {rows[0][0]}: no column is headed 'term'. Add a header with 'term' and "
            "any of 'id', 'synonyms', 'broader', 'tree numbers' and 'definition'."
        )
    if not layout.places("term", options):
        raise options.unspoken(path, {column.language or "" for column in layout.columns} - {""})
    for line, cells in layout.rows:
        if layout.header and len(cells) > len(layout.header) > 1 and cells[len(layout.header)]:
            raise InputError(
                f"{path}, line {line}: there are more cells than headings. Put quotes around a "
                "cell that holds the separator, or give every column a heading."
            )
    parse = _relation_list if layout.places("relation", options) else _glossary
    add_statements(list(parse(path, layout, options)), builder)


def _is_list(rows: list[Row], layout: Layout | None) -> bool:
    """Whether there is one term on each line, so that a comma in it separates nothing."""
    divided = sum(len(cells) > 1 for _, cells in rows)
    return divided > 0 and (len(layout.header) == 1 if layout else 2 * divided < len(rows))


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    for line, cells in rows:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _cell(cells: list[str], places: list[int]) -> str:
    for place in places:
        if place < len(cells) and cells[place] and cells[place] not in _NOTHING:
            return cells[place]
    return ""


def _term(cell: str) -> str:
    """Without the mark that NASA puts before a term too vague to index with."""
    return " ".join(unicodedata.normalize("NFC", cell).removeprefix("~ ").split())


def _relation_list(path: Path, layout: Layout, options: SourceOptions) -> Iterator[Statement]:
    roles = ("id", "term", "relation", "other id", "other")
    places = [layout.places(role, options) for role in roles]
    codes: dict[str, str | None] = {}
    spellings: dict[str, str] = {}

    def spelled(cell: str) -> str:
        """As it was first written. Case tells terms apart only in acronyms: "AIDS", "aids"."""
        key = unicodedata.normalize("NFKC", term := _term(cell))
        return spellings.setdefault(key if len(key) < 5 and key.isupper() else key.casefold(), term)

    subject = ""
    for line, cells in layout.rows:
        if cells == layout.header:
            continue
        identifier, term, code, other_id, other = [_cell(cells, some) for some in places]
        if term:  # otherwise the row goes on with the term above
            term = _term(term) if identifier else spelled(term)
            subject = identifier or term
            yield Statement(subject, "term", term)
        if not (code or other):
            continue
        role = codes[code] = codes.get(code) or role_of(code)
        if code.upper() in ("TT", "HN"):  # top term, history note
            continue
        if role not in (*_LISTS, "definition"):
            raise InputError(
                f"{path}, line {line}: {code!r} is not a relation. Use BT, NT, RT, UF, USE or SN."
            )
        if not (subject and other):
            raise InputError(f"{path}, line {line}: {code} needs a term on each side. Add it.")
        if role in ("synonym", "definition"):
            yield Statement(subject, role, other)
        else:
            other = _term(other) if other_id else spelled(other)
            yield Statement(other_id or other, "term", other)
            yield Statement(subject, role, other_id or other)


def _glossary(path: Path, layout: Layout, options: SourceOptions) -> Iterator[Statement]:
    ids, terms, definitions, statuses, languages = (
        layout.places(role, options)
        for role in ("id", "term", "definition", "obsolete", "language")
    )
    any_terms = [column.place for column in layout.columns if column.role == "term"]
    rows = [(line, cells) for line, cells in layout.rows if cells != layout.header]
    if languages:
        tags = {_cell(cells, languages) for _, cells in rows}
        rows = [row for row in rows if options.speaks(_cell(row[1], languages))]
        if tags and not rows:
            raise options.unspoken(path, tags)
    lists = [
        (role, [place], _splitter([(_cell(c, terms), _cell(c, [place])) for _, c in rows]))
        for role in _LISTS
        for place in layout.places(role, options)
    ]
    for line, cells in rows:
        term = _term(_cell(cells, terms))
        if not term:
            if _cell(cells, any_terms) or not _cell(cells, [c.place for c in layout.columns]):
                continue  # not translated yet, or only a remark
            raise InputError(f"{path}, line {line}: the term is empty. Fill it in.")
        subject = _cell(cells, ids) or term
        yield Statement(subject, "term", term)
        for place in terms[1:]:
            if (another := _cell(cells, [place])) and another != term:
                yield Statement(subject, "synonym", another)
        yield Statement(subject, "definition", _cell(cells, definitions))
        if _cell(cells, statuses).lower() in _OBSOLETE:
            yield Statement(subject, "obsolete", "")
        for role, places, split in lists:
            for value in split(_cell(cells, places)):
                if value := _term(value):
                    yield Statement(subject, role, value)


def _splitter(column: list[tuple[str, str]]) -> Callable[[str], list[str]]:
    """How a column, given beside the terms, separates several values in one cell."""
    for separator in "|;":
        if any(separator in cell for _, cell in column):
            return re.compile(f"[{separator}\n]").split

    def words(text: str) -> list[str]:
        return sorted(re.findall(r"\w+", text.lower()))

    # Where names are inverted, as in "Anemia, Sickle Cell", a comma does not separate them.
    if any(", " in term or ("," in cell and words(cell) == words(term)) for term, cell in column):
        return str.splitlines
    return _LISTING_COMMA.split
