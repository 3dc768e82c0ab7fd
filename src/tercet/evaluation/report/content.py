"""What a report holds, apart from how it is written. Every string here is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tercet.evaluation.report.markup import Markup

LEVEL = 0.05
"""A corrected p-value under this is called significant."""


class Number(NamedTuple):
    value: float
    form: str = ".4f"
    bold: bool = False
    sign: int = 0
    """1 or -1 where it is significantly above or below what it is compared with."""

    @property
    def text(self) -> str:
        if self.form == "p":
            return "<0.0001" if self.value < 0.0001 else f"{self.value:.4f}"
        return format(self.value, self.form)


@dataclass(frozen=True)
class Passage:
    pieces: list[tuple[str, Literal["text", "match", "concept"]]]


Cell = str | int | Number | Passage | None


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files. A table with none is only on the page."""
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    is_folded: bool = False

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], int | Number) for row in self.rows)


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    svg: Markup


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Table | Figure]
    notes: Sequence[str] = field(default_factory=list)
