"""Tables and their changes as they travel between machines, and the rule that merges changes.

Both travel as the upper halves of their floats (bfloat16). The one true table stays in full
precision, and only changes are added to it, so the rounding does not build up there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats, Ints, distinct, locate
from tercet.embedding.layout import padded_table
from tercet.jit import kernel

_REORDERED = {"reassoc", "contract"}


class Change(NamedTuple):
    rows: Ints
    """Ascending."""
    steps: Ints
    """Halved."""


def halved(table: Floats, dimensions: int) -> Ints:
    halves = np.empty((len(table), dimensions), np.uint16)
    _halve_all(table, halves)
    return halves


def restored(halves: Ints) -> Floats:
    """A padded table."""
    table = padded_table(*halves.shape)
    apply(table, Change(np.arange(len(halves)), halves))
    return table


def change_since(before: Ints, table: Floats) -> Change:
    rows, steps = np.empty(len(before), np.int64), np.empty_like(before)
    count = _subtract(table, before, rows, steps)
    return Change(rows[:count], steps[:count])


def apply(table: Floats, change: Change) -> None:
    _add(table, change.rows, change.steps)


def adasum(changes: Sequence[Change]) -> Change:
    """Row by row: add steps that are unrelated, and average those that say the same thing."""
    if len(changes) == 1:
        return changes[0]
    first, second = adasum(changes[: len(changes) // 2]), adasum(changes[len(changes) // 2 :])
    rows = distinct(np.concatenate([first.rows, second.rows]))
    steps = np.empty((len(rows), first.steps.shape[1]), np.uint16)
    _combine(first.steps, locate(first.rows, rows), second.steps, locate(second.rows, rows), steps)
    return Change(rows, steps)


@kernel()
def _half(value: float | np.float32) -> np.uint16:
    return np.uint16((np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16))


@kernel()
def _whole(half: int) -> np.float32:
    return np.uint32(np.uint32(half) << np.uint32(16)).view(np.float32)


@kernel()
def _halve_all(table: Floats, halves: Ints) -> None:
    for row in range(len(halves)):
        for column in range(halves.shape[1]):
            halves[row, column] = _half(table[row, column])


@kernel()
def _add(table: Floats, rows: Ints, steps: Ints) -> None:
    for place in range(len(rows)):
        target, step = table[rows[place]], steps[place]
        for column in range(len(step)):
            target[column] += _whole(step[column])


@kernel()
def _subtract(table: Floats, before: Ints, rows: Ints, steps: Ints) -> int:
    count = 0
    for row in range(len(before)):
        moved, step = np.uint16(0), steps[count]
        for column in range(len(step)):
            step[column] = half = _half(table[row, column] - _whole(before[row, column]))
            moved |= half
        rows[count] = row
        count += int(moved != 0)
    return count


@kernel(fastmath=_REORDERED)
def _combine(first: Ints, in_first: Ints, second: Ints, in_second: Ints, steps: Ints) -> None:
    absent = np.zeros(steps.shape[1], np.uint16)
    for place in range(len(steps)):
        one = first[in_first[place]] if in_first[place] >= 0 else absent
        other = second[in_second[place]] if in_second[place] >= 0 else absent
        overlap, one_squared, other_squared = np.float32(0), np.float32(1e-30), np.float32(1e-30)
        for column in range(len(one)):
            x, y = _whole(one[column]), _whole(other[column])
            overlap += x * y
            one_squared += x * x
            other_squared += y * y
        of_one = np.float32(1 - overlap / (2 * one_squared))
        of_other = np.float32(1 - overlap / (2 * other_squared))
        for column in range(len(one)):
            total = of_one * _whole(one[column]) + of_other * _whole(other[column])
            steps[place, column] = _half(total)
