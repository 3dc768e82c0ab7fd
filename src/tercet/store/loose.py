"""Strings compared as people type them: without case or accents, by their start, or nearly."""

import unicodedata

import numpy as np

from tercet.arrays import Ints
from tercet.strings import StringTable


def _base(point: int) -> int:
    decomposed = unicodedata.normalize("NFKD", chr(point).casefold())
    return ord(decomposed[0]) if decomposed[0].isascii() else ord(chr(point).casefold()[0])


def loose_points(text: str) -> Ints:
    """Code points in small letters, with Latin letters stripped of their accents."""
    lowered = text.encode("utf-8", "surrogatepass").lower().decode("utf-8", "surrogatepass")
    encoded = lowered.replace("ß", "ss").encode("utf-32-le", "surrogatepass")
    points = np.frombuffer(encoded, np.uint32).copy()
    places = np.flatnonzero(points > 127)
    distinct, which = np.unique(points[places], return_inverse=True)
    points[places] = np.array(list(map(_base, distinct.tolist())), np.uint32)[which]
    accents = places[(points[places] >= 0x300) & (points[places] < 0x370)]
    return np.delete(points, accents) if len(accents) else points


def loose(text: str) -> str:
    if text.isascii():
        return text.lower()
    return loose_points(text).tobytes().decode("utf-32-le", "surrogatepass")


class LooseStrings:
    """A table's strings, under the same numbers."""

    def __init__(self, table: StringTable) -> None:
        joined = str(table.arrays["bytes"].data, "utf-8", "surrogatepass")
        if joined.count("\0") != len(table) + 1:
            joined = "\0".join(["", *(text.replace("\0", " ") for text in table.tolist()), ""])
        self._points = loose_points(joined)
        separators = np.flatnonzero(self._points == 0)
        self._starts, self._lengths = separators[:-1] + 1, np.diff(separators) - 1

    def starting_with(self, prefix: str) -> Ints:
        points = loose_points(prefix).tolist()
        found = np.flatnonzero(self._lengths >= len(points))
        for place, point in enumerate(points):
            found = found[self._points[self._starts[found] + place] == point]
        return found

    def equal_to(self, text: str) -> Ints:
        found = self.starting_with(text)
        return np.asarray(found[self._lengths[found] == len(loose(text))])

    def near(self, word: str, limit: int) -> tuple[Ints, Ints]:
        """The strings within some edits of a word, and how many. A swap is one edit."""
        wanted = loose_points(word)
        found = np.flatnonzero(abs(self._lengths - len(wanted)) <= limit)
        # Each edit brings in one foreign letter at most, which rules out nearly everything.
        foreign = np.zeros(len(found), np.int8)
        for place in range(len(wanted) - limit):
            foreign += ~np.isin(self._points[self._starts[found] + place], wanted)
            if place >= limit:
                found, foreign = found[foreign <= limit], foreign[foreign <= limit]
        places = self._starts[found] + np.arange(len(wanted) + limit)[:, None]
        table = _edit_distances(wanted, self._points.take(places, mode="clip"))
        distances = table[self._lengths[found], np.arange(len(found))]
        return found[distances <= limit], distances[distances <= limit]


def _edit_distances(word: Ints, letters: Ints) -> Ints:
    """From a word to each beginning of many strings, which are the columns of `letters`."""
    steps = np.arange(len(letters) + 1, dtype=np.int16)[:, None]
    earlier = last = np.repeat(steps, letters.shape[1], axis=1)
    for place, letter in enumerate(word):
        row = last + 1
        row[1:] = np.minimum(row[1:], last[:-1] + (letters != letter))
        if place:
            swapped = (letters[:-1] == letter) & (letters[1:] == word[place - 1])
            row[2:] = np.where(swapped, np.minimum(row[2:], earlier[:-2] + 1), row[2:])
        earlier, last = last, np.minimum.accumulate(row - steps) + steps
    return np.asarray(last)
