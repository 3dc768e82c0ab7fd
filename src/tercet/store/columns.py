"""Metadata by field: each distinct value once, with its documents, for filters to read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from tercet.arrays import Array, Arrays, Bools, Floats, Ints, bounded, nest, offsets_of, part
from tercet.store.values import date_in, number_in
from tercet.strings import StringTable


def column_arrays(records: Iterable[tuple[int, Mapping[str, Any]]]) -> dict[str, Array] | None:
    """A segment's fields pack, from its documents' numbers and metadata. None if it has none."""
    fields: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for doc, metadata in records:
        pending = list(metadata.items())
        for name, value in pending:
            if isinstance(value, list):
                pending += [(name, item) for item in value]
            elif isinstance(value, dict):
                pending += [(f"{name}.{key}", item) for key, item in value.items()]
            else:
                values = fields[name]  # a field whose values are all blank is still known
                if value is not None and (text := str(value).replace("\0", " ").strip()):
                    values[text.lower() if isinstance(value, bool) else text].append(doc)
    if not fields:
        return None
    texts = list(chain.from_iterable(fields.values()))
    docs = [docs for values in fields.values() for docs in values.values()]
    dates = [date[:2] if date else (0, 0) for date in map(date_in, texts)]
    return {
        **nest("names", StringTable.build(fields).arrays),
        **nest("texts", StringTable.build(texts, searchable=False).arrays),
        "value_offsets": offsets_of([len(values) for values in fields.values()]),
        "numbers": np.array(list(map(number_in, texts)), np.float64),
        "dates": np.array(dates, np.int64).reshape(-1, 2),
        "doc_offsets": offsets_of(list(map(len, docs))),
        "docs": np.fromiter(chain.from_iterable(docs), np.int32),
    }


def field_names(arrays: Arrays) -> list[str]:
    return StringTable(part("names", arrays)).tolist()


class Column:
    """One field through all segments. A value that several segments have is listed for each."""

    def __init__(self, name: str, packs: Sequence[tuple[int, Arrays]], live: Bools) -> None:
        """`packs` pairs each fields pack with its segment's first document number."""
        self.name, self.live = name, live
        self._bytes, docs, sizes, numbers, dates = [], [], [], [], []
        for base, pack in packs:
            field = StringTable(part("names", pack)).find([name])[0]
            first, last = pack["value_offsets"][field : field + 2] if field >= 0 else (0, 0)
            start, stop = pack["texts.offsets"][[first, last]]
            self._bytes.append(pack["texts.bytes"][start:stop])
            offsets = pack["doc_offsets"][first : last + 1]
            docs.append(base + pack["docs"][offsets[0] : offsets[-1]])
            sizes.append(bounded(np.diff(offsets), len(pack["docs"]) + 1))
            numbers.append(pack["numbers"][first:last])
            dates.append(pack["dates"][first:last])
        self.numbers: Floats = np.concatenate(numbers)
        self.dates: Ints = np.concatenate(dates)
        """Two columns: each value read with the month first, and with the day first."""
        self._docs, self._sizes = np.concatenate(docs), np.concatenate(sizes)

    @cached_property
    def joined(self) -> str:
        """Every value, each after a NUL."""
        return b"".join(part.data for part in self._bytes).decode("utf-8", "surrogatepass")

    @cached_property
    def counts(self) -> Ints:
        """How many live documents have each value."""
        return np.diff(offsets_of(self.live[self._docs])[offsets_of(self._sizes)])

    def documents(self, chosen: Bools) -> Bools:
        """Which documents have one of the chosen values."""
        found = np.zeros(len(self.live), np.bool_)
        found[self._docs[np.repeat(chosen, self._sizes)]] = True
        return found
