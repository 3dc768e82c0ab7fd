"""A table as CSV and as LaTeX."""

import re
from collections.abc import Sequence
from pathlib import Path

from tercet.display import plain
from tercet.evaluation.report.content import Cell, Number, Passage, Table
from tercet.formats.spreadsheet import write_csv

_ESCAPES = str.maketrans(
    {
        **{special: f"\\{special}" for special in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, these would be read as arguments of the line break before.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "…": r"\ldots{}",
    }
)
_SIGNS = {0: "", 1: r"$^\uparrow$", -1: r"$^\downarrow$"}
_STYLES = {"text": "%s", "match": r"\textbf{%s}", "concept": r" \textit{[%s]}"}
_WIDE = 45
"""A column with longer text than this wraps."""


def write_as_csv(table: Table, folder: Path) -> None:
    with (folder / f"{table.name}.csv").open("w", encoding="utf-8", errors="replace") as file:
        write_csv(file, table.header, (map(_value, row) for row in table.rows))


def write_as_latex(table: Table, folder: Path) -> None:
    (folder / f"{table.name}.tex").write_text(_latex(table), "utf-8", "replace")


def _value(cell: Cell) -> object:
    if isinstance(cell, Passage):
        return "".join(f" [{text}]" if style == "concept" else text for text, style in cell.pieces)
    return cell.value if isinstance(cell, Number) else cell


def _latex(table: Table) -> str:
    """A floating table that needs no package."""

    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(map(_latex_cell, cells)) + r" \\"

    def alignment(column: int) -> str:
        if table.is_numeric(column):
            return "r"
        is_wide = any(len(str(_value(row[column]))) > _WIDE for row in table.rows)
        return r"p{0.4\linewidth}" if is_wide else "l"

    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{_escaped(f'{table.title}. {table.caption}')}}}",
        rf"\label{{tab:{table.name}}}",
        rf"\begin{{tabular}}{{{''.join(map(alignment, range(len(table.header))))}}}",
        r"\hline",
        line(table.header),
        r"\hline",
        *map(line, table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_cell(cell: Cell) -> str:
    if isinstance(cell, Passage):
        return "".join(_STYLES[style] % _escaped(text) for text, style in cell.pieces)
    if isinstance(cell, Number):
        text = _escaped(cell.text).replace("-", "$-$")
        return (rf"\textbf{{{text}}}" if cell.bold else text) + _SIGNS[cell.sign]
    return _escaped("" if cell is None else str(cell))


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", plain(text).translate(_ESCAPES))
