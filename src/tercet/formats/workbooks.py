"""The sheets of an xlsx workbook, as the text that a spreadsheet shows."""

import datetime
import io
import re
import warnings
from typing import Any

from tercet.errors import InputError
from tercet.formats.files import FilePath, parsing, read_zip

Sheet = list[tuple[int, list[str]]]

_LAST_ROW = 1 << 20
_WIDEST_PADDING = 256
"""One stray cell far to the right must not widen every row."""
_PADDED = re.compile(r"00+")


def read_sheets(stream: io.BufferedReader, path: FilePath) -> dict[str, Sheet]:
    """The visible sheets that hold anything, by name, without their blank rows."""
    import openpyxl

    package = read_zip(stream, path, "xlsx")
    with parsing(path, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(package, read_only=True, data_only=True, keep_links=False)
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        return {sheet.title: rows for sheet in visible if (rows := _rows(sheet))}


def only_table(stream: io.BufferedReader, path: FilePath) -> Sheet:
    """A workbook's table, which may go on over sheets with one header, beside sheets of notes."""
    sheets = read_sheets(stream, path)
    wide = {name: rows for name, rows in sheets.items() if _is_table(rows)} or sheets
    first, *others = wide.values() or [[]]
    if any(rows[0][1] != first[0][1] for rows in others):
        raise InputError(
            f"{path} has several tables, in the sheets {', '.join(map(repr, wide))}. "
            "Hide the other sheets, or save the one that you mean as a file of its own."
        )
    return first + [row for rows in others for row in rows[1:]]


def _is_table(rows: Sheet) -> bool:
    return sum(sum(map(bool, cells)) > 1 for _, cells in rows) > 1


def _rows(sheet: Any) -> Sheet:
    sheet.reset_dimensions()  # some programs record a wrong size, which would drop rows
    rows = []
    for number, row in zip(range(1, _LAST_ROW + 1), sheet.iter_rows(), strict=False):
        cells = [_shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    width = min(max((len(cells) for _, cells in rows), default=0), _WIDEST_PADDING)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return str(unescape(value)).replace("\r\n", "\n").strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        padded = _PADDED.fullmatch(cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)
