"""Numbers tokens by their distinct forms, without making a Python string of each token."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tercet.arrays import Ints, offsets_of
from tercet.jit import kernel
from tercet.text.tokens import Tokens

_PACKED_LETTERS = 9
"""This many ASCII characters fit in one key, which then needs no comparison of the text."""


@kernel()
def _is_at(pool: Ints, place: int, points: Ints, start: int, length: int) -> bool:
    same = 0
    while same < length and pool[place + same] == points[start + same]:
        same += 1
    return bool(same == length and pool[place + length] == 0)


@kernel()
def _number(points: Ints, starts: Ints, ends: Ints, slots: Ints, pool: Ints, ids: Ints) -> int:
    """Number tokens through a hash table, and return how much of `pool` they fill.

    The pool holds each form once, followed by a zero. A slot holds a form's key, then its place in
    the pool and its number. A negative key is only a hash.
    """
    mask, forms, filled = len(slots) - 1, 0, 0
    for token in range(len(starts)):
        start = int(starts[token])
        length = int(ends[token]) - start
        key, bits = 0, 0
        for step in range(length):
            point = int(points[start + step])
            key, bits = ((key & 0xFFFFFFFFFFFFFF) << 7) ^ (key >> 56) ^ point, bits | point
        slot = ((key ^ (key >> 21) ^ (key >> 42)) & 0xFFFFFFFF) * 0x2C9277B5 >> 20 & mask
        if length > _PACKED_LETTERS or bits > 127:
            key = ~key
        while slots[slot, 0]:
            if slots[slot, 0] == key and (
                key > 0 or _is_at(pool, int(slots[slot, 1]) >> 31, points, start, length)
            ):
                break
            slot = (slot + 1) & mask
        if not slots[slot, 0]:
            slots[slot, 0], slots[slot, 1] = key, filled << 31 | forms
            for step in range(length):
                pool[filled + step] = points[start + step]
            filled += length + 1
            forms += 1
        ids[token] = slots[slot, 1] & 0x7FFFFFFF
    return filled


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def number_forms(points: Ints, starts: Ints, ends: Ints) -> tuple[list[str], Ints]:
    """The distinct forms of some spans, which hold no zero, and each span's place among them."""
    count = len(starts)
    ids = np.empty(count, np.int32)
    slots = np.zeros((1 << (count + count // 8).bit_length(), 2), np.int64)
    pool = np.zeros(2 * len(points) + count, np.uint32)  # pairs of characters overlap
    filled = _number.sized(len(points))(points, starts, ends, slots, pool, ids)
    return str(pool[:filled].data, "utf-32-le").split("\0")[:-1], ids


class Packed(NamedTuple):
    """`Tokens` with no Python object for a form, so that they travel and join quickly."""

    forms: str
    """Each is followed by a zero."""
    form_count: int
    ids: Ints
    gaps: Ints
    lengths: Ints
    starts: Ints | None

    @classmethod
    def of(cls, tokens: Tokens) -> "Packed":
        starts, forms = tokens.starts, "\0".join([*tokens.forms, ""])
        if starts is not None and starts.max(initial=0) <= np.iinfo(np.uint16).max:
            starts = starts.astype(np.uint16)
        lengths = np.diff(tokens.offsets)
        return cls(forms, len(tokens.forms), tokens.ids, tokens.gaps, lengths, starts)


def concatenate(batches: Iterable[Packed]) -> Tokens:
    """Join batches under one list of forms. They keep their `starts`, if all have them."""
    parts = list(batches)
    points = code_points("".join([part.forms for part in parts]))
    ends = np.flatnonzero(points == 0).astype(np.int32)
    forms, numbers = number_forms(points, np.append(np.int32(0), ends + 1)[:-1], ends)
    ids, filled = np.empty(sum(len(part.ids) for part in parts), np.int32), 0
    for part in parts:
        ids[filled : filled + len(part.ids)] = numbers.take(part.ids)
        numbers, filled = numbers[part.form_count :], filled + len(part.ids)
    starts = [part.starts for part in parts if part.starts is not None]
    return Tokens(
        forms,
        ids,
        np.concatenate([np.empty(0, np.uint8), *(part.gaps for part in parts)]),
        offsets_of(np.concatenate([np.empty(0, np.int64), *(part.lengths for part in parts)])),
        np.concatenate([np.empty(0, np.uint16), *starts]) if len(starts) == len(parts) else None,
    )
