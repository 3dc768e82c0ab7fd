"""Training text, as integer arrays.

Words and concepts share one row space: W words come first, then C concepts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Ints, offsets_of
from tercet.errors import InputError


def _check_values(name: str, values: Ints, low: int, high: int) -> None:
    if values.dtype.kind != "i" or (values.size and (values.min() < low or values.max() >= high)):
        raise InputError(f"The {name} must be signed integers from {low} to {high - 1}.")


def _check_offsets(name: str, offsets: Ints, total: int) -> None:
    _check_values(name, offsets, 0, total + 1)
    if not len(offsets) or (np.diff(offsets) < 0).any():
        raise InputError(f"The {name} must ascend, and end where the last row does.")


@dataclass(frozen=True)
class Shard:
    """Documents laid end to end. A position holds a word's row, a concept's row, or both."""

    words: Ints
    """-1 where a position holds only a concept."""
    concepts: Ints | None
    """-1 where no concept is attached."""
    offsets: Ints
    """Where each document starts, and where the last one ends."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def positions(self) -> int:
        return int(self.offsets[-1] - self.offsets[0])

    def part(self, start: int, stop: int) -> "Shard":
        """Some consecutive documents, as views that hold nothing else."""
        offsets = self.offsets[start : stop + 1]
        span = slice(offsets[0], offsets[-1])
        concepts = None if self.concepts is None else self.concepts[span]
        return Shard(self.words[span], concepts, offsets - offsets[0])

    @classmethod
    def joined(cls, parts: Sequence["Shard"]) -> "Shard":
        """Of what `part` gives."""
        concepts = [part.concepts for part in parts if part.concepts is not None]
        return cls(
            np.concatenate([part.words for part in parts]),
            np.concatenate(concepts) if concepts else None,
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        )

    def check(self, word_count: int, row_count: int) -> None:
        """Refuse anything that would send a kernel outside its tables."""
        _check_offsets("document offsets", self.offsets, len(self.words))
        _check_values("word rows", self.words, -1, word_count)
        if self.concepts is not None:
            _check_values("concept rows", self.concepts, -1, row_count)
            is_word = (self.concepts >= 0) & (self.concepts < word_count)
            if len(self.concepts) != len(self.words) or is_word.any():
                raise InputError("Each position needs one concept row past the words' rows, or -1.")


@dataclass(frozen=True)
class Relations:
    """What the knowledge source says about the concepts, which are numbered from 0 here."""

    member_offsets: Ints
    members: Ints
    """The rows of the words that name each concept."""
    links: Ints
    """Pairs of related concepts."""

    def check(self, word_count: int, row_count: int) -> None:
        _check_offsets("member offsets", self.member_offsets, len(self.members))
        _check_values("concept members", self.members, 0, word_count)
        _check_values("concept links", self.links, 0, row_count - word_count)
        if len(self.member_offsets) != row_count - word_count + 1:
            raise InputError("Relations need one list of members for each concept.")


@dataclass(frozen=True)
class Corpus:
    shards: Sequence[Shard]
    counts: Ints
    """How often each row occurs."""
    word_count: int
    relations: Relations | None = None

    def check(self) -> None:
        _check_values("counts", self.counts, 0, 2**62)
        if not 0 <= self.word_count <= len(self.counts):
            raise InputError("There must be a count for every word and concept.")
        for shard in self.shards:
            shard.check(self.word_count, len(self.counts))
        if self.relations is not None:
            self.relations.check(self.word_count, len(self.counts))
