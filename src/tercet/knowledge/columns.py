"""Column operations on string tables and links, with no Python object per row."""

from array import array
from collections.abc import Sequence

import numpy as np

from tercet.arrays import Array, Arrays, Bools, Ints, offsets_of, spans
from tercet.strings import StringTable

_ROWS_AT_ONCE = 1 << 14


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
    ends = offsets_of(offsets[rows + 1] - offsets[rows])
    taken = np.zeros(ends[-1] + 1, np.uint8)
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[at : at + _ROWS_AT_ONCE]
        piece = data[spans(offsets[some] + 1, offsets[some + 1] + 1)]
        taken[ends[at] + 1 :][: len(piece)] = piece
    return StringTable({"bytes": taken, "offsets": ends})


def searchable(table: StringTable) -> StringTable:
    """The same strings, with the hash index that `StringTable.find` needs."""
    keys = np.empty(len(table), np.uint64)
    for at in range(0, len(table), _ROWS_AT_ONCE):
        rows = np.arange(at, min(at + _ROWS_AT_ONCE, len(table)))
        index = StringTable.build(take(table, rows).tolist()).arrays
        keys[rows] = index["hashes"].astype(np.uint64) << 32 | (index["numbers"] + at).view("u4")
    keys.sort()
    index = {"hashes": (keys >> 32).astype(np.uint32), "numbers": keys.astype(np.int32)}
    return StringTable({**table.arrays, **index})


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
