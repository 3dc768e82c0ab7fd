"""Index terms and their ids, which only grow."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from tercet.arrays import Ints, offsets_of
from tercet.strings import StringTable


class Vocabulary:
    def __init__(self, tables: Sequence[StringTable]) -> None:
        self.tables = list(tables)
        self._bases: list[int] = offsets_of([len(table) for table in tables]).tolist()

    def __len__(self) -> int:
        return self._bases[-1]

    def __getitem__(self, term: int) -> str:
        table = bisect_right(self._bases, term) - 1
        return self.tables[table][term - self._bases[table]]

    def find(self, terms: Sequence[str]) -> Ints:
        """Each term's id, or -1."""
        ids = np.full(len(terms), -1, np.int32)
        missing = np.arange(len(terms))
        for base, table in zip(self._bases, self.tables, strict=False):
            found = table.find([terms[place] for place in missing.tolist()])
            ids[missing] = np.where(found < 0, -1, found + base)
            missing = missing[found < 0]
            if not len(missing):
                break
        return ids

    def starting_with(self, prefix: str) -> Ints:
        pairs = zip(self._bases, self.tables, strict=False)
        return np.concatenate([base + table.starting_with(prefix) for base, table in pairs])


class VocabularyWriter:
    """Numbers the terms that a vocabulary lacks."""

    def __init__(self, known: Vocabulary) -> None:
        self._known = known
        self._added: dict[str, int] = {}

    def number(self, terms: Sequence[str]) -> Ints:
        ids = self._known.find(terms)
        new, added = np.flatnonzero(ids < 0), self._added
        numbers = [added.setdefault(terms[place], len(added)) for place in new.tolist()]
        ids[new] = len(self._known) + np.array(numbers, np.int32)
        return ids

    def additions(self) -> StringTable:
        return StringTable.build(self._added)
