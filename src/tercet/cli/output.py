"""Results on standard output. Users' text is never interpreted by the terminal."""

import json
import sys
from collections.abc import Iterable, Sequence

from tercet.display import plain as plain


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [[_cell(value) for value in row] for row in [headers, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def _cell(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else plain(str(value))
