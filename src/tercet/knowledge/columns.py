"""Column operations on string tables and links, with no Python object per row."""

from array import array
from collections.abc import Sequence

import numpy as np

from tercet.arrays import Array, Arrays, Bools, Ints, offsets_of, spans
from tercet.strings import StringTable

_ROWS_AT_ONCE = 1 << 16


class StringColumn:
    """Strings appended one at a time, in the layout of a `StringTable`."""

    def __init__(self) -> None:
        self._bytes = bytearray(1)
        self._offsets = array("q", [0])

    def append(self, string: str) -> None:
        self._bytes += string.encode("utf-8", "surrogatepass") + b"\0"
        self._offsets.append(len(self._bytes) - 1)

    def table(self) -> StringTable:
        return StringTable({"bytes": np.asarray(self._bytes), "offsets": np.asarray(self._offsets)})


def take(table: StringTable, rows: Ints) -> StringTable:
    """Some of a table's strings, in the order given."""
    data, offsets = table.arrays["bytes"], table.arrays["offsets"]
    starts, stops = offsets[rows] + 1, offsets[rows + 1] + 1
    pieces = [
        data[spans(starts[at : at + _ROWS_AT_ONCE], stops[at : at + _ROWS_AT_ONCE])]
        for at in range(0, len(rows), _ROWS_AT_ONCE)
    ]
    return StringTable(
        {"bytes": np.concatenate([data[:1], *pieces]), "offsets": offsets_of(stops - starts)}
    )


def joined(tables: Sequence[StringTable]) -> StringTable:
    """Several tables, end to end."""
    data = [np.zeros(1, np.uint8), *(table.arrays["bytes"][1:] for table in tables)]
    lengths = np.concatenate([np.diff(table.arrays["offsets"]) for table in tables])
    return StringTable({"bytes": np.concatenate(data), "offsets": offsets_of(lengths)})


def run_starts(*columns: Array) -> Bools:
    """Which rows of sorted columns differ from the row before."""
    changed = np.zeros(len(columns[0]), np.bool_)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def ranks_in_runs(starts: Bools) -> Ints:
    """Each row's place in its run, from zero."""
    rows = np.arange(len(starts))
    return np.asarray(rows - np.maximum.accumulate(np.where(starts, rows, 0)))


def adjacency(sources: Ints, targets: Ints, size: int) -> Arrays:
    """Links as sorted rows, without repeats or loops."""
    pairs = (sources.astype(np.int64) << 32 | targets)[sources != targets]
    pairs.sort()
    pairs = pairs[run_starts(pairs)]
    offsets = offsets_of(np.bincount(pairs >> 32, minlength=size))
    return {"offsets": offsets, "targets": pairs.astype(np.int32)}
