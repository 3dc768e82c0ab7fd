"""Numbered strings in flat arrays, which can be mapped from disk and searched without loading."""

import re
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np

from tercet.arrays import Arrays, Ints, offsets_of

_SEPARATOR = b"\0"


def _encode(string: str) -> bytes:
    return string.encode("utf-8", "surrogatepass")


class StringTable:
    """An immutable list of strings with, if `searchable`, a hash index from string to number."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._bytes = arrays["bytes"].data
        self._offsets = arrays["offsets"].data

    @classmethod
    def build(cls, strings: Iterable[str], *, searchable: bool = True) -> "StringTable":
        encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        arrays = {
            "bytes": np.frombuffer(_SEPARATOR.join([b"", *encoded, b""]), np.uint8),
            "offsets": offsets_of(lengths + 1),
        }
        if searchable:
            hashes = np.fromiter(map(crc32, encoded), np.uint64, len(encoded))
            entries = np.sort(hashes << 32 | np.arange(len(encoded), dtype=np.uint64))
            arrays["hashes"] = (entries >> 32).astype(np.uint32)
            arrays["numbers"] = entries.astype(np.int32)
        return cls(arrays)

    def __reduce__(self) -> tuple[type["StringTable"], tuple[Arrays]]:
        return StringTable, (dict(self.arrays),)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, number: int) -> str:
        return str(self._raw(number), "utf-8", "surrogatepass")

    def _raw(self, number: int) -> memoryview:
        return self._bytes[self._offsets[number] + 1 : self._offsets[number + 1]]

    def tolist(self) -> list[str]:
        strings = str(self._bytes, "utf-8", "surrogatepass").split("\0")[1:-1]
        if len(strings) == len(self):
            return strings
        return [self[number] for number in range(len(self))]  # some hold the separator

    def find(self, strings: Sequence[str]) -> Ints:
        """Each string's number (the lowest, if it is repeated), or -1."""
        encoded = list(map(_encode, strings))
        wanted = np.fromiter(map(crc32, encoded), np.uint32, len(encoded))
        hashes, numbers = self.arrays["hashes"], self.arrays["numbers"].data
        firsts, lasts = hashes.searchsorted(wanted), hashes.searchsorted(wanted, "right")
        found = np.full(len(encoded), -1, np.int32)
        for which in np.flatnonzero(lasts > firsts).tolist():
            for number in numbers[firsts[which] : lasts[which]]:
                if self._raw(number) == encoded[which]:
                    found[which] = number
                    break
        return found

    def starting_with(self, prefix: str) -> Ints:
        """The numbers of the strings that begin with a prefix."""
        pattern = re.escape(_SEPARATOR + _encode(prefix))
        places = [match.start() for match in re.finditer(pattern, self._bytes)]
        return np.flatnonzero(np.isin(self.arrays["offsets"][:-1], places))
