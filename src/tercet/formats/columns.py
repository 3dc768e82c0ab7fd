"""The columns of runs, qrels and topic tables, and ids that would break them."""

import re

_NEEDS_ESCAPE = re.compile(r"[\s\0\ufeff␣␛]")
_ESCAPE = re.compile(r"␣|␛([0-9a-f]{4})")
_SPREADSHEET_CELL = re.compile(r'"((?:[^"]|"")*+)"')


def escape(identifier: str) -> str:
    """An id as one column: a space becomes ␣, and other white space ␛ with four hex digits.

    Percent-encoding would have to alter ids that hold a %, such as URLs, and other scorers
    would then fail to match them with their qrels.
    """
    return _NEEDS_ESCAPE.sub(
        lambda found: "␣" if found[0] == " " else f"␛{ord(found[0]):04x}", identifier
    )


def unescape(column: str) -> str:
    if column.isascii():
        return column
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", column)


def tab_separated(line: str) -> list[str]:
    """A line's cells, without the quotes that spreadsheets and `csv` put around some."""
    cells = [cell.strip() for cell in line.split("\t")]
    return [_unquote(cell) for cell in cells] if '"' in line else cells


def _unquote(cell: str) -> str:
    quoted = _SPREADSHEET_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
