"""Numbers and dates, as spreadsheets and bibliographies write them."""

import math
import re
from typing import NamedTuple

_UNITS = "$€£¥% \u00a0\u202f"
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,' \u00a0\u202f]\d{3})+(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}([. \u00a0\u202f]\d{3})+),\d+")

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_TIME = r"(?:(?:t|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?P<rest>.{0,20}))?"
_DATES = [
    rf"{_YEAR}(?:[-/.]{_MONTH}(?:[-/.]{_DAY}{_TIME})?)?",
    rf"{_YEAR} {_NAME}(?: {_DAY})?(?:-.{{1,12}})?",
    rf"(?:[a-z]{{3,9}}, )?(?:{_DAY}(?:st|nd|rd|th|\.)?[- ])?{_NAME},?[- ]{_YEAR}{_TIME}",
    rf"{_NAME} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}{_TIME}",
    rf"{_DAY}\.{_MONTH}\.{_YEAR}{_TIME}",
    rf"{_MONTH}(?P<unordered>[-/]){_DAY}[-/](?P<year>\d{{4}}|(?<=/)\d\d){_TIME}",
]
_PARTS = ("year", "month", "day", "hour", "minute", "second")
_LONGEST = 50


class Date(NamedTuple):
    """Moments are the digits YYYYMMDDhhmmss, or zero where there is no such date."""

    month_first: int
    day_first: int
    """Differs only for a date such as 3/5/2020."""
    unit: int
    """Dividing a moment by this drops the parts that were not written."""


def number_in(text: str) -> float:
    """NaN where the text is not a number."""
    text = text.strip(_UNITS).replace("\u2212", "-")
    if not text[-1:].isdecimal() or len(text) > _LONGEST:
        return math.nan
    if _PLAIN.fullmatch(text):
        return float(text) if math.isfinite(float(text)) else math.nan
    if _GROUPED.fullmatch(text):
        return float(re.sub(r"[^-\d.]", "", text))
    if _DECIMAL_COMMA.fullmatch(text):
        return float(re.sub(r"[^-\d,]", "", text).replace(",", "."))
    return math.nan


def date_in(text: str) -> Date | None:
    """Times count as written, whatever their zone."""
    if len(text) > _LONGEST or not re.search(r"\d{4}|\d/\d", text):
        return None
    text = text.lower()
    match = next(filter(None, (re.fullmatch(pattern, text) for pattern in _DATES)), None)
    if match is None:
        return None
    found = match.groupdict()
    written = [part for name in _PARTS if (part := found.get(name))]
    parts = [_MONTHS.index(part) + 1 if part in _MONTHS else int(part) for part in written]
    year, month, day, hour, minute, second = parts + [0, 1, 1, 0, 0, 0][len(parts) :]
    if len(written[0]) == 2:
        year += 2000 if year < 69 else 1900
    if half := re.search("[ap]m", found.get("rest") or ""):
        hour = hour % 12 + 12 * (half[0] == "pm")

    def moment(month: int, day: int) -> int:
        digits = f"{year}{month:02}{day:02}{hour:02}{minute:02}{second:02}"
        return int(digits) if 1 <= month <= 12 and 1 <= day <= 31 else 0

    moments = moment(month, day), moment(*((day, month) if "unordered" in found else (month, day)))
    return Date(*moments, 100 ** (len(_PARTS) - len(parts))) if any(moments) else None
