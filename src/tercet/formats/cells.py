"""A table's text as numbers, dates and lists. How to read a cell is decided by its column."""

import datetime
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tercet.errors import InputError
from tercet.formats.fields import fold
from tercet.formats.options import Input

Converter = Callable[[str], Any]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_MISSING = re.compile(r"(?i)n/?a|nan|null|none|-|#[a-z/0]+[!?]?")
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{group}\xa0\u202f']\d{{3}}){{1,4}})"
        rf"(?:[{mark}]\d{{1,30}})?(?:[eE][-+]\d{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－−", "0123456789.,--")
_PADDED = re.compile(r"0\d+")
_TIME = (
    r"(?:,?[ T](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?: ?(?P<half>[AaPp])[Mm])?)?"
)
_MONTH = rf"(?P<month>(?i:{'|'.join(MONTHS)})[a-zA-Z]{{0,6}})\.?"
_DATES = [
    re.compile(layout + _TIME, re.ASCII)
    for layout in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        rf"(?P<day>\d\d?)[ -]{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})",
        r"(?P<first>\d\d?)[-/](?P<then>\d\d?)[-/](?P<year>\d{4})",
    )
]
_DATE_NAMES = re.compile(
    r"^date|(?<!candi)(?<!man)(?<!up)date$|^(published|created|updated|modified)$"
)
_SERIAL = re.compile(r"[1-5]\d{4}", re.ASCII)
_NAME_LISTS = re.compile(r"(author|editor|creator)s?|authorfullnames|mesh(terms|headings)?")
_WORD_LISTS = re.compile(r"\w*(keywords|tags)|subjects|categories|topics|labels")
_LIST_LITERAL = re.compile(r"\[(['\"].*['\"])?\]", re.DOTALL)
_LISTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def converters(columns: Mapping[str, Sequence[str]], source: Input) -> dict[str, Converter]:
    """For each column that is not plain text, judging by a sample of its cells, its reader."""
    samples = {
        name: list(dict.fromkeys(cell for cell in cells if cell and not _MISSING.fullmatch(cell)))
        for name, cells in columns.items()
    }
    marks = {name: _decimal_marks(cells) for name, cells in samples.items()}
    settled = {found for found in marks.values() if len(found) == 1}
    chosen: dict[str, Converter] = {}
    for name, cells in samples.items():
        if _NAME_LISTS.fullmatch(fold(name)):
            chosen[name] = partial(as_list, separators=";|\n")
        elif _WORD_LISTS.fullmatch(fold(name)):
            chosen[name] = partial(as_list, separators=";|\n,")
        elif _DATE_NAMES.search(fold(name)) and cells and all(map(_SERIAL.fullmatch, cells)):
            chosen[name] = _serial_date
        elif marks[name]:
            mark = "".join(settled) if len(settled) == 1 and len(marks[name]) > 1 else marks[name]
            if len(mark) > 1 and (unclear := next((cell for cell in cells if "," in cell), None)):
                source.note(
                    f"the column {name!r} stays text, as the comma in {unclear} may mark "
                    "thousands or decimals. To filter it by size, write its numbers without commas"
                )
            else:
                chosen[name] = partial(_number, mark=mark[0])
        elif 2 * len(dates := list(filter(None, map(_date_parts, cells)))) > len(cells):
            chosen[name] = partial(_date, order=_date_order(dates, name, source))
    return chosen


def as_list(cell: str, separators: str) -> list[str]:
    """The items of a cell, parted by the first of the separators that it holds."""
    if _LIST_LITERAL.fullmatch(cell):  # as pandas writes a list
        return [single or double for single, double in _LISTED.findall(cell)]
    separator = next((mark for mark in separators if mark in cell), ";")
    return list(filter(None, map(str.strip, cell.split(separator))))


def _decimal_marks(cells: Sequence[str]) -> str:
    """The marks that read the most cells as numbers. Codes such as 007 are no numbers."""
    cells = [cell.translate(_FULL_WIDTH) for cell in cells]
    counts = {mark: sum(map(bool, map(form.fullmatch, cells))) for mark, form in _NUMBERS.items()}
    most = max(counts.values())
    if 2 * most <= len(cells) or any(map(_PADDED.fullmatch, cells)):
        return ""
    return "".join(mark for mark, count in counts.items() if count == most)


def _number(cell: str, mark: str) -> Any:
    digits = cell if cell.isascii() else cell.translate(_FULL_WIDTH)
    if not _NUMBERS[mark].fullmatch(digits):
        return None if _MISSING.fullmatch(cell) else cell
    if digits.isdecimal():
        return int(digits)
    value = float(re.sub(rf"[^-+\deE{mark}]", "", digits).replace(",", "."))
    if not math.isfinite(value):
        return cell
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _serial_date(cell: str) -> str:
    """A spreadsheet counts days, and shows the count where a date has lost its format."""
    if not _SERIAL.fullmatch(cell):
        return cell
    return (datetime.date(1899, 12, 30) + datetime.timedelta(int(cell))).isoformat()


def _date_parts(cell: str) -> re.Match[str] | None:
    return next(filter(None, (layout.fullmatch(cell) for layout in _DATES)), None)


def _date_order(dates: list[re.Match[str]], name: str, source: Input) -> str | None:
    if source.options.date_order:
        return source.options.date_order
    unclear = [
        date for date in dates if date.re is _DATES[-1] and int(date["first"]) != int(date["then"])
    ]
    orders = [order for order in ("dmy", "mdy") if all(_iso(date, order) for date in unclear)]
    if unclear and len(orders) != 1:
        raise InputError(
            f"{source.path}: the column {name!r} does not show whether dates such as "
            f"{unclear[0][0]} begin with the day or the month. Give --date-order dmy or mdy."
        )
    return orders[0] if unclear else None


def _date(cell: str, order: str | None) -> str | None:
    if parts := _date_parts(cell):
        readings = {_iso(parts, it) for it in ([order] if order else ["dmy", "mdy"])} - {None}
        return readings.pop() if len(readings) == 1 else cell
    return None if _MISSING.fullmatch(cell) else cell


def date_in(text: str) -> str | None:
    """The first date in a short text, in ISO form, leaving aside those such as 01/02/2024."""
    found = next(filter(None, (layout.search(text, 0, 200) for layout in _DATES[:-1])), None)
    return _iso(found, "dmy") if found else None


def _iso(date: re.Match[str], order: str) -> str | None:
    parts = date.groupdict("0")
    if "first" in parts:
        day, month = (parts["first"], parts["then"])[:: 1 if order == "dmy" else -1]
    else:
        day, month = parts["day"], parts["month"]
    hour = int(parts["hour"])
    if date["half"]:
        hour = hour % 12 + 12 * (date["half"] in "Pp")
    try:
        numbers = int(parts["year"]), month_number(month), int(day)
        moment = datetime.datetime(*numbers, hour, int(parts["minute"]), int(parts["second"]))
    except ValueError:
        return None
    return moment.isoformat().removesuffix("T00:00:00")


def month_number(month: str) -> int:
    return int(month) if month.isdecimal() else MONTHS.index(month[:3].lower()) + 1
