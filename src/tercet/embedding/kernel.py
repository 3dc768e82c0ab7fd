"""Stochastic gradient ascent over one batch: the kernel of every model, and of inference.

These loops decide which rows meet; `tiles` does the arithmetic. Nothing here is random.
"""

from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar
from zlib import crc32

import numpy as np

from tercet.arrays import Floats, Ints
from tercet.embedding import layout, simd, tiles
from tercet.embedding.layout import BLOCK, DRAWS, LINE, SLAB, group_size, padded_table
from tercet.embedding.sampling import Batch
from tercet.embedding.settings import ModelSettings
from tercet.embedding.simd import LANES
from tercet.jit import compile_kernel

P = ParamSpec("P")
R = TypeVar("R")

_STEP_LIMIT = 0.2
"""The most that the rate times a row's repeats in one block may be. A row's steps in a block add
up blindly, so without a limit one document of the same word over and over ruins every vector."""
_TALLY = 1024
"""Buckets in which those repeats are counted."""

# Numba's disk cache watches this file alone, so the other sources go into each kernel's name.
_SOURCES = crc32(b"".join(Path(str(part.__file__)).read_bytes() for part in (layout, simd, tiles)))


def _compiled(function: Callable[P, R]) -> Callable[P, R]:
    function.__qualname__ += f"_{_SOURCES:08x}"
    return compile_kernel(function, fastmath={"contract", "reassoc"})


def ascend(
    batch: Batch,
    inputs: Floats,
    outputs: Floats,
    documents: Floats,
    word_count: int,
    settings: ModelSettings,
    rate: float,
    *,
    frozen: bool = False,
) -> float:
    """Step through a batch and return its loss. `documents` has one row per passage.

    All three tables are padded. With `frozen`, only the documents move.
    """
    # More negatives than a group holds are taken in rounds; fewer, by giving each less weight.
    rounds = -(-settings.negatives // DRAWS) if settings.window_weight else 0
    group_weights = np.zeros(LANES, np.float32)
    group_weights[: 1 + DRAWS] = [1] + [-settings.negatives / DRAWS] * DRAWS
    group_weights *= settings.window_weight / max(rounds, 1)
    draws = min(settings.document_draws, settings.negatives)
    per_target = [1] + [-settings.negatives / draws] * draws if settings.document_weight else []
    document_weights = np.array(per_target, np.float32) * np.float32(settings.document_weight)

    reach = 2 * (BLOCK + 2 * settings.window) + 2
    longest = max(_TALLY, 4 * reach, 2 * BLOCK * len(per_target) + 2 * LANES)
    return _ascend(
        batch.rows,
        batch.starts,
        batch.passages,
        batch.shares * (2 * settings.gamma * rate),
        batch.noise,
        batch.cursors.copy(),
        inputs.ctypes.data,
        outputs.ctypes.data,
        documents,
        padded_table(2 * BLOCK + 1, settings.dimensions),
        padded_table(reach, SLAB),
        np.zeros((9, longest), np.int64),
        np.zeros((4, longest), np.float32),
        -(-settings.dimensions // LINE) * LINE,
        word_count,
        settings.window,
        rounds,
        group_size(settings),
        group_weights,
        document_weights,
        np.float32(rate),
        frozen,
    )


@_compiled
def _ascend(
    rows: Ints,
    starts: Ints,
    passages: Ints,
    decays: Floats,
    noise: Ints,
    cursors: Ints,
    inputs: int,
    outputs: int,
    documents: Floats,
    hidden: Floats,
    sums: Floats,
    lists: Ints,
    numbers: Floats,
    width: int,
    word_count: int,
    window: int,
    rounds: int,
    largest_group: int,
    group_weights: Floats,
    document_weights: Floats,
    rate: np.float32,
    frozen: bool,
) -> float:
    nearby, spans, contexts, ahead = lists[0], lists[1], lists[2], lists[3]
    members, targets, drawn, listed = lists[4], lists[5], lists[6], lists[7]
    tally = lists[8]
    shares, scores, weights, losses = numbers[0], numbers[1], numbers[2], numbers[3]
    row_bytes, wrap, last = hidden.strides[0], noise.shape[1] - 1, len(rows) - 1
    for slot in range(2 * BLOCK + 1):
        contexts[slot] = hidden.ctypes.data + slot * row_bytes
    spare = contexts[2 * BLOCK]
    loss = 0.0

    for passage in range(len(documents)):
        document = documents[passage]
        begin, end = passages[passage], passages[passage + 1]
        for start in range(begin, end, BLOCK):
            stop = min(start + BLOCK, end)
            left, right = max(start - window, begin), min(stop + window, end)
            first, count = starts[start], starts[stop] - starts[start]
            origin, reach = starts[left], starts[right] - starts[left]

            for _ in range(rounds):
                for slot in range(reach):
                    nearby[slot] = inputs + rows[origin + slot] * row_bytes
                repeats = 1
                for slot in range(count):
                    listed[slot] = outputs + rows[first + slot] * row_bytes
                    tally[rows[first + slot] & (_TALLY - 1)] += 1
                for slot in range(count):
                    repeats = max(repeats, tally[rows[first + slot] & (_TALLY - 1)])
                    tally[rows[first + slot] & (_TALLY - 1)] = 0
                safe_rate = min(rate, np.float32(_STEP_LIMIT / (repeats * group_weights[0])))
                for position in range(start, stop):
                    a = starts[max(position - window, left)] - origin
                    b, c = starts[position] - origin, starts[position + 1] - origin
                    d = starts[min(position + window + 1, right)] - origin
                    # A position holds one target or two; a second write may be overwritten.
                    for slot in (b + origin - first, b + origin - first + 1):
                        spans[4 * slot], spans[4 * slot + 1] = a, b
                        spans[4 * slot + 2], spans[4 * slot + 3] = c, d
                        shares[slot] = 1 / (1 + b - a + d - c)
                tiles.average_windows(
                    width, nearby, reach, sums, spans, contexts, count, document, shares, listed
                )

                for kind in range(2):
                    size = 0
                    for slot in range(count):
                        members[size], targets[size] = contexts[slot], listed[slot]
                        ahead[size] = inputs + rows[min(origin + reach + slot, last)] * row_bytes
                        size += (rows[first + slot] >= word_count) == kind
                    members[size] = targets[size] = spare
                    for member in range(0, size, largest_group):
                        for draw in range(2 * DRAWS):
                            row = noise[kind, (cursors[kind] + draw) & wrap]
                            drawn[draw] = outputs + row * row_bytes
                        cursors[kind] += DRAWS
                        group = min(largest_group, size - member)
                        own, aims, soonest = members[member:], targets[member:], ahead[member:]
                        tiles.score_group(width, own, aims, group, drawn, scores, soonest)
                        tiles.scores_to_steps(scores, group, group_weights, safe_rate, losses)
                        tiles.update_group(
                            width, own, aims, group, drawn, scores, frozen, drawn[DRAWS:]
                        )

                moving = 0 if frozen else reach
                for position in range(left, right):
                    a = starts[min(max(position - window, start), stop)] - first
                    b = starts[min(max(position, start), stop)] - first
                    c = starts[min(max(position + 1, start), stop)] - first
                    d = starts[min(max(position + window + 1, start), stop)] - first
                    for slot in (starts[position] - origin, starts[position] - origin + 1):
                        spans[4 * slot], spans[4 * slot + 1] = a, b
                        spans[4 * slot + 2], spans[4 * slot + 3] = c, d
                nearby[moving] = document.ctypes.data
                spans[4 * moving] = spans[4 * moving + 1] = spans[4 * moving + 2] = 0
                spans[4 * moving + 3] = count
                tiles.spread_errors(width, contexts, count, sums, spans, nearby, moving + 1)

            if len(document_weights):
                size = 0
                for slot in range(first, first + count):
                    kind = int(rows[slot] >= word_count)
                    for draw in range(len(document_weights)):
                        row = noise[kind, (cursors[kind] + draw - 1) & wrap] if draw else rows[slot]
                        listed[size], weights[size] = (
                            outputs + row * row_bytes,
                            document_weights[draw],
                        )
                        size += 1
                    cursors[kind] += len(document_weights) - 1
                for slot in range(size, size + 2 * LANES):
                    listed[slot], weights[slot] = spare, 0
                tiles.predict_from_document(
                    width, document, listed, weights, size, rate, frozen, losses
                )

            kept = np.float32(np.exp(-decays[passage] * (stop - start) / (end - begin)))
            for column in range(width):
                document[column] *= kept
            for lane in range(LANES):
                loss += losses[lane]
                losses[lane] = 0
    return loss


@_compiled
def pull_together(table: Floats, pairs: Ints, step: float) -> None:
    """Equation 7: climb each pair's cosine, with each row's gradient scaled by its squared length.

    So scaled, a step turns a row by `step` times the sine of the pair's angle, however long it is.
    """
    for pair in range(len(pairs)):
        one, other = table[pairs[pair, 0]], table[pairs[pair, 1]]
        dot = one_squared = other_squared = np.float32(0)
        for column in range(len(one)):
            dot += one[column] * other[column]
            one_squared += one[column] * one[column]
            other_squared += other[column] * other[column]
        if one_squared < 1e-20 or other_squared < 1e-20:
            continue
        ratio = np.sqrt(one_squared / other_squared)
        kept = np.float32(1 - step * dot / (ratio * other_squared))
        toward_other, toward_one = np.float32(step * ratio), np.float32(step / ratio)
        for column in range(len(one)):
            x, y = one[column], other[column]
            one[column], other[column] = kept * x + toward_other * y, kept * y + toward_one * x
