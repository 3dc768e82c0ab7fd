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
from tercet.embedding.layout import (
    BLOCK,
    DRAWS,
    LINE,
    SCORE_LIMIT,
    STEP_LIMIT,
    group_size,
    padded_table,
)
from tercet.embedding.sampling import Batch
from tercet.embedding.settings import ModelSettings
from tercet.embedding.simd import LANES
from tercet.jit import compile_kernel

P = ParamSpec("P")
R = TypeVar("R")

_TALLY = 1024
"""Buckets in which a row's repeats in a block are counted."""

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

    longest = max(_TALLY, 2 * (BLOCK + 4 * settings.window), 2 * BLOCK * (draws + 1) + 2 * LANES)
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
        padded_table(2 * BLOCK + 2, settings.dimensions),
        np.zeros((12, longest), np.int64),
        np.zeros((4, longest), np.float32),
        -(-settings.dimensions // LINE) * LINE,
        word_count,
        settings.window,
        rounds,
        group_size(settings),
        group_weights,
        document_weights,
        np.float32(rate),
        np.float32(SCORE_LIMIT / (np.abs(document_weights).max(initial=0) or 1)),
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
    reach: np.float32,
    frozen: bool,
) -> float:
    """One function, because Numba's compile time grows with each one. Tables come as addresses."""
    # Addresses of rows, two for each position: inputs, and contexts, which become errors.
    inputs_read, inputs_written = lists[0], lists[1]
    contexts_written, errors_read, outputs_ahead = lists[2], lists[3], lists[4]
    # Addresses of rows, one for each target.
    contexts, members, targets, inputs_ahead = lists[5], lists[6], lists[7], lists[8]
    drawn, predicted, tally = lists[9], lists[10], lists[11]
    shares, scores, weights, losses = numbers[0], numbers[1], numbers[2], numbers[3]

    row_bytes, wrap, last = hidden.strides[0], noise.shape[1] - 1, len(rows) - 1
    for slot in range(2 * BLOCK + 2):
        contexts[slot] = hidden.ctypes.data + slot * row_bytes
    # An absent row is read from `zeros` and written to `nowhere`, so that no loop branches.
    zeros, nowhere = contexts[2 * BLOCK], contexts[2 * BLOCK + 1]
    for slot in range(4 * window):
        errors_read[slot] = zeros
    paired = len(rows) >= len(starts)
    loss = 0.0

    for passage in range(len(documents)):
        document = documents[passage]
        begin, end = passages[passage], passages[passage + 1]
        for start in range(begin, end, BLOCK):
            stop = min(start + BLOCK, end)
            left, right = max(start - window, begin), min(stop + window, end)
            first, count = starts[start], starts[stop] - starts[start]

            for _ in range(rounds):
                for slot in range(2 * (stop - start + 2 * window)):
                    inputs_read[slot] = errors_read[4 * window + slot] = zeros
                for position in range(left, right):
                    one, other = starts[position], starts[position + 1] - 1
                    slot = 2 * (position - start + window)
                    inputs_read[slot] = inputs_written[slot] = inputs + rows[one] * row_bytes
                    address = inputs + rows[other] * row_bytes
                    inputs_read[slot + 1] = address if other > one else zeros
                    inputs_written[slot + 1] = address if other > one else nowhere
                for position in range(start, stop):
                    one, other = starts[position], starts[position + 1] - 1
                    slot = 2 * (position - start)
                    contexts_written[slot] = errors_read[4 * window + slot] = contexts[one - first]
                    address = contexts[other - first]
                    contexts_written[slot + 1] = address if other > one else nowhere
                    errors_read[4 * window + slot + 1] = address if other > one else zeros
                    outputs_ahead[slot] = outputs + rows[one] * row_bytes
                    outputs_ahead[slot + 1] = outputs + rows[other] * row_bytes
                    low, high = max(position - window, left), min(position + window + 1, right)
                    shares[position - start] = 1 / (starts[high] - starts[low] - (other - one))
                tiles.average_windows(
                    width,
                    window,
                    paired,
                    inputs_read,
                    contexts_written,
                    stop - start,
                    document,
                    shares,
                    outputs_ahead,
                )

                repeats = 1
                for slot in range(first, first + count):
                    tally[rows[slot] & (_TALLY - 1)] += 1
                for slot in range(first, first + count):
                    repeats = max(repeats, tally[rows[slot] & (_TALLY - 1)])
                    tally[rows[slot] & (_TALLY - 1)] = 0
                safe_rate = min(rate, np.float32(STEP_LIMIT / (repeats * group_weights[0])))

                for kind in range(2):  # words, then concepts
                    size = 0
                    for slot in range(count):
                        row, soon = rows[first + slot], rows[min(starts[right] + slot, last)]
                        members[size], targets[size] = contexts[slot], outputs + row * row_bytes
                        inputs_ahead[size] = inputs + soon * row_bytes
                        size += (row >= word_count) == kind
                    members[size] = targets[size] = zeros
                    for member in range(0, size, largest_group):
                        for draw in range(2 * DRAWS):  # the next group's too, to prefetch
                            row = noise[kind, (cursors[kind] + draw) & wrap]
                            drawn[draw] = outputs + row * row_bytes
                        cursors[kind] += DRAWS
                        group = min(largest_group, size - member)
                        own, aims, ahead = members[member:], targets[member:], inputs_ahead[member:]
                        tiles.score_group(width, own, aims, group, drawn, scores)
                        tiles.scores_to_steps(scores, group, group_weights, safe_rate, losses)
                        tiles.update_group(width, own, aims, group, drawn, scores, frozen, ahead)

                slot = 2 * (left - start + window)
                tiles.spread_errors(
                    width,
                    window,
                    paired,
                    errors_read[slot:],
                    inputs_written[slot:],
                    0 if frozen else right - left,
                    document,
                    contexts,
                    count,
                )

            if len(document_weights):
                size = 0
                for slot in range(first, first + count):
                    kind = int(rows[slot] >= word_count)
                    for draw in range(len(document_weights)):
                        row = noise[kind, (cursors[kind] + draw - 1) & wrap] if draw else rows[slot]
                        predicted[size] = outputs + row * row_bytes
                        weights[size] = document_weights[draw]
                        size += 1
                    cursors[kind] += len(document_weights) - 1
                for slot in range(size, size + 2 * LANES):
                    predicted[slot], weights[slot] = zeros, 0
                squared_length = np.float32(1e-9)
                for column in range(width):
                    squared_length += document[column] * document[column]
                safe_rate = min(rate, reach / squared_length)
                tiles.predict_from_document(
                    width, document, predicted, weights, size, safe_rate, frozen, losses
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
    Its length is kept, or a row with thousands of relatives would grow with each of them.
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
        cosine = dot / (ratio * other_squared)
        scale = 1 / np.sqrt(1 + step * step * (1 - cosine * cosine))
        kept = np.float32(scale * (1 - step * cosine))
        toward_other, toward_one = (
            np.float32(scale * step * ratio),
            np.float32(scale * step / ratio),
        )
        for column in range(len(one)):
            x, y = one[column], other[column]
            one[column], other[column] = kept * x + toward_other * y, kept * y + toward_one * x
