"""Each document's nearest documents, from which the default ranker borrows words.

Small collections compare every pair. Large ones are cut into cells by k-means, and a document is
compared with the members of its nearest few cells.
"""

from typing import NamedTuple

import numpy as np

from tercet import progress
from tercet.arrays import Array, Floats, Ints, offsets_of, unit
from tercet.building.workers import spread
from tercet.jit import kernel
from tercet.store.snapshot import Snapshot

NEIGHBOURS = 24
EXACT_DOCUMENTS = 30_000
_CELL_SIZE = 500
_MOST_CELLS = 4096
_PROBES = 12
_ROUNDS = 5
_SAMPLE_PER_CELL = 60
_BLOCK_ENTRIES = 1 << 20
_JOB_DOCUMENTS = 50_000
_GLANCE = 32


@kernel()
def _offer(cosines: Floats, rows: Ints, columns: Ints, found: Ints, closeness: Floats) -> None:
    """Insert the better columns into each row's descending list."""
    last = found.shape[1] - 1
    for place in range(len(rows)):
        row = rows[place]
        worst = closeness[row, last]
        for start in range(0, len(columns), _GLANCE):
            some = cosines[place, start : start + _GLANCE]
            if len(some) == _GLANCE:  # most runs hold nothing better, which SIMD sees at once
                better = False
                for step in range(_GLANCE):
                    better |= some[step] > worst
                if not better:
                    continue
            for step in range(len(some)):
                cosine = some[step]
                if cosine > worst:
                    slot = last
                    while slot > 0 and closeness[row, slot - 1] < cosine:
                        closeness[row, slot] = closeness[row, slot - 1]
                        found[row, slot] = found[row, slot - 1]
                        slot -= 1
                    closeness[row, slot], found[row, slot] = cosine, columns[start + step]
                    worst = closeness[row, last]


class Nearest:
    """The best matches seen so far for each of some vectors."""

    def __init__(self, vectors: Floats, count: int) -> None:
        self._vectors = vectors
        self.found = np.zeros((len(vectors), count), np.int32)
        self.cosines = np.full((len(vectors), count), -2, np.float32)

    def compare(self, rows: Ints, others: Floats, numbers: Ints) -> None:
        """Offer `others`, which are called `numbers`, to some of the vectors."""
        step = max(_BLOCK_ENTRIES // max(len(others), 1), 32)
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            cosines = self._vectors[block] @ others.T
            _offer.sized(cosines.size)(cosines, block, numbers, self.found, self.cosines)

    def arrays(self, own: Ints) -> dict[str, Array]:
        """For a vectors pack, without each document itself. Weights add up to one, or to zero."""
        others = np.argsort(self.found == own[:, None], axis=1, kind="stable")[:, :NEIGHBOURS]
        found = np.take_along_axis(self.found, others, axis=1)
        weights = np.take_along_axis(self.cosines, others, axis=1).clip(min=0) ** 2
        weights[found == own[:, None]] = 0
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        return {"neighbours": found, "closeness": weights}


def likenesses(snapshot: Snapshot, docs: Ints, vectors: Floats) -> Floats:
    """What documents are compared by: their vectors, and their encoder's if there is one."""
    if snapshot.manifest.encoder is None:
        return vectors
    return unit(np.hstack([vectors, snapshot.rows("encoded", docs)]))


def _nearest_centres(vectors: Floats, centres: Floats, count: int) -> Ints:
    nearest = Nearest(vectors, count)
    nearest.compare(np.arange(len(vectors)), centres, np.arange(len(centres)))
    return nearest.found


def _centres(vectors: Floats) -> Floats:
    cells = min(max(len(vectors) // _CELL_SIZE, _PROBES), _MOST_CELLS)
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: cells * _SAMPLE_PER_CELL]]
    centres = sample[:cells]
    for _ in range(_ROUNDS):
        sums = np.zeros_like(centres)
        np.add.at(sums, _nearest_centres(sample, centres, 1)[:, 0], sample)
        centres = unit(sums)
    return centres


def _grouped(cells: Ints, count: int) -> list[Ints]:
    """The places of each cell's entries."""
    ends = offsets_of(np.bincount(cells, minlength=count))[1:-1]
    return list(np.split(np.argsort(cells, kind="stable"), ends))


class _Cells(NamedTuple):
    vectors: Floats
    centres: Floats
    homes: Ints
    """Each document's nearest centre."""


def _search_cells(cells: _Cells, docs: Ints) -> dict[str, Array]:
    vectors, count = cells.vectors[docs], len(cells.centres)
    nearest = Nearest(vectors, NEIGHBOURS + 1)
    probes, groups = _nearest_centres(vectors, cells.centres, _PROBES), _grouped(cells.homes, count)
    for some in (probes[:, :1], probes[:, 1:]):  # the nearest first, so that few others displace
        for places, members in zip(_grouped(some.ravel(), count), groups, strict=True):
            if len(places):
                nearest.compare(places // some.shape[1], cells.vectors[members], members)
    return nearest.arrays(docs)


def neighbour_arrays(vectors: Floats) -> dict[str, Array]:
    with progress.task("Finding neighbours", len(vectors)) as advance:
        if len(vectors) <= EXACT_DOCUMENTS:
            nearest, docs = Nearest(vectors, NEIGHBOURS + 1), np.arange(len(vectors))
            nearest.compare(docs, vectors, docs)
            return nearest.arrays(docs)
        centres = _centres(vectors)
        cells = _Cells(vectors, centres, _nearest_centres(vectors, centres, 1)[:, 0])
        # Documents of one cell visit much the same others, so they go together.
        order = np.argsort(cells.homes, kind="stable")
        jobs, parts = np.array_split(order, len(order) // _JOB_DOCUMENTS + 1), []
        for part in spread(_search_cells, cells, jobs, threads=1):  # BLAS has its own threads
            parts.append(part)
            advance(len(part["neighbours"]))
    places = np.argsort(order)
    return {name: np.concatenate([part[name] for part in parts])[places] for name in parts[0]}
