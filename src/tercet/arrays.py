"""Array type names, and helpers for ragged data held as values and offsets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Arrays = Mapping[str, Array]
"""Named arrays: the form in which everything is saved, mapped back and sent to workers."""

_STRIDE = 16


def offsets_of(lengths: ArrayLike) -> Ints:
    """Where each row starts, and where the last one ends."""
    sizes = np.asarray(lengths, np.int64)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def bounded(numbers: Ints, limit: int) -> Ints:
    """Stored numbers, checked to be from 0 to below a limit before they size anything."""
    if len(numbers) and numbers.view(f"u{numbers.itemsize}").max() >= limit:
        raise IndexError("a stored number is out of range")
    return numbers


def spans(starts: Ints, stops: Ints) -> Ints:
    """The ranges `starts[i]:stops[i]`, concatenated."""
    lengths = np.asarray(stops - starts, np.int64)
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return np.asarray(np.arange(len(shifts)) + shifts)


def owners(offsets: Ints) -> Ints:
    """The row that each value belongs to."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def locate(ordered: Ints, wanted: Ints) -> Ints:
    """Where each wanted value is in an ascending array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    # Keys of another type would make NumPy convert the whole array.
    places = ordered.searchsorted(wanted.astype(ordered.dtype, copy=False))
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1)


def distinct(values: Ints) -> Ints:
    """Sorted and without repeats; several times quicker than `np.unique`, which hashes."""
    ordered = np.sort(values)
    return ordered.compress(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])


def best(scores: Array, count: int) -> Ints:
    """Indices of the highest scores, best first; ties go to the lower index."""
    if count <= 0:
        return np.empty(0, np.int64)
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    contenders = np.empty(0, np.int64)
    if len(scores) > 8 * _STRIDE * (rank := 2 * count // _STRIDE + 8):
        # A sample suggests a bar that, nearly always, a few more than enough scores clear.
        contenders = np.flatnonzero(scores > np.sort(scores[::_STRIDE])[-rank])
    if len(contenders) < count:
        contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def unit(vectors: Floats) -> Floats:
    """Rows scaled to length one; zero rows stay zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-12))


def nest(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """Put a part's arrays under its name."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """The inverse of `nest`."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}
