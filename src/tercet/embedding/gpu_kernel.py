"""Stochastic gradient ascent in Triton. Each program, or lane, walks its own run of blocks.

A block is a few small matrix products. A band matrix turns the inputs around it into contexts,
and its transpose spreads their errors back. Each target brings one noise row, and is told apart
from all those of its kind. Rows are read past the first-level cache and changed atomically, so a
lane loses nobody's step, though it may miss those in flight.
"""

from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl
from triton.language import constexpr, tensor

from tercet.embedding import layout

BLOCK = constexpr(layout.BLOCK)
SLAB = constexpr(layout.SLAB)
STEP_LIMIT = constexpr(layout.STEP_LIMIT)
SCORE_LIMIT = constexpr(layout.SCORE_LIMIT)
REACH = constexpr(64)
"""Inputs taken at a time: all of a block's, with the usual window."""
TILE = constexpr(8)
"""Outputs that a document predicts before it moves. More would make it overshoot."""


def _jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`triton.jit`, with a type."""
    return lambda function: triton.jit(function, **options)


@_jit()
def _logistic(score: tensor, weight: tensor) -> tuple[tensor, tensor]:
    """The slope and loss of `|weight| log sigmoid(sign(weight) score)`, tapered as on the CPU."""
    margin = tl.where(weight < 0, -score, score)
    tail = tl.exp(-tl.abs(margin))
    slope = weight * tl.where(margin < 0, 1.0, tail) / ((1 + tail) * tl.maximum(margin / -8, 1.0))
    return slope, tl.abs(weight) * (tl.log(1 + tail) + tl.maximum(-margin, 0.0))


@_jit()
def _cells(table: tensor, rows: tensor, columns: tensor, stride: constexpr) -> tensor:
    return table + rows.to(tl.int64)[:, None] * stride + columns[None, :]


@_jit()
def _read(cells: tensor, present: tensor) -> tensor:
    return tl.load(cells, present, 0.0, cache_modifier=".cg")


@_jit()
def _add(cells: tensor, steps: tensor, present: tensor) -> None:
    tl.atomic_add(cells, steps, present, sem="relaxed")


@_jit()
def _damping(loads: tensor, rows: tensor, crowding: tensor) -> tensor:
    """A row that many lanes move at once, each unaware of the others, takes smaller steps."""
    return 1 / tl.maximum(tl.load(loads + rows) * crowding, 1.0)


@_jit()
def _band(
    rows: tensor, positions: tensor, centres: tensor, left: tensor, right: tensor, window: tensor
) -> tuple[tensor, tensor, tensor]:
    """The next inputs' rows, which of them exist, and whose windows they are in."""
    slots = left + tl.arange(0, REACH)
    present = slots < right
    apart = tl.abs(centres[:, None] - tl.load(positions + slots, present, 0)[None, :])
    band = (apart > 0) & (apart <= window) & present[None, :]
    return tl.load(rows + slots, present, 0), present, band.to(tl.float32)


@_jit()
def _contexts(
    rows: tensor,
    positions: tensor,
    centres: tensor,
    left: tensor,
    right: tensor,
    window: tensor,
    inputs: tensor,
    document: tensor,
    columns: tensor,
    inside: tensor,
    stride: constexpr,
) -> tuple[tensor, tensor]:
    """Equation 4 for one slab of columns: each context's sum, and its number of vectors."""
    sums = tl.zeros((BLOCK, SLAB), tl.float32) + _read(document + columns, inside)[None, :]
    sizes = tl.full((BLOCK,), 1.0, tl.float32)
    while left < right:
        near, present, band = _band(rows, positions, centres, left, right, window)
        vectors = _read(_cells(inputs, near, columns, stride), present[:, None] & inside[None, :])
        sums = tl.dot(band, vectors, sums)
        sizes += tl.sum(band, 1)
        left += REACH
    return sums, sizes


@_jit(do_not_specialize=["count", "word_cursor", "concept_cursor", "pool", "word_count"])
def ascend(
    blocks: tensor,
    count: tensor,
    rows: tensor,
    positions: tensor,
    decays: tensor,
    noise: tensor,
    pool: tensor,
    word_cursor: tensor,
    concept_cursor: tensor,
    inputs: tensor,
    outputs: tensor,
    documents: tensor,
    loads: tensor,
    losses: tensor,
    word_count: tensor,
    window: tensor,
    negatives: tensor,
    window_weight: tensor,
    document_weight: tensor,
    rate: tensor,
    crowding: tensor,
    draws: constexpr,
    windowed: constexpr,
    width: constexpr,
    span: constexpr,
    stride: constexpr,
) -> None:
    """`blocks` has five rows of `count`: where each block's targets start and stop in `rows`,
    where its inputs do, and its document. `span` is the first power of two from `width` up.
    """
    lane, lanes = tl.program_id(0), tl.num_programs(0)
    block, end = lane * count // lanes, (lane + 1) * count // lanes
    loss = 0.0
    while block < end:
        first, stop = tl.load(blocks + block), tl.load(blocks + count + block)
        left, right = tl.load(blocks + 2 * count + block), tl.load(blocks + 3 * count + block)
        document = documents + tl.load(blocks + 4 * count + block).to(tl.int64) * width

        if windowed:
            slots = first + tl.arange(0, BLOCK)
            real = slots < stop
            targets = tl.load(rows + slots, real, 0)
            centres = tl.load(positions + slots, real, 0)
            kinds = targets >= word_count
            places = (tl.where(kinds, concept_cursor, word_cursor) + slots * (draws + 1)) % pool
            drawn = tl.load(noise + tl.where(kinds, pool, 0) + places, real, 0)

            own_scores = tl.zeros((BLOCK,), tl.float32)
            noise_scores = tl.zeros((BLOCK, BLOCK), tl.float32)
            sizes = tl.full((BLOCK,), 1.0, tl.float32)
            for start in range(0, width, SLAB):
                columns = start + tl.arange(0, SLAB)
                inside = columns < width
                present = real[:, None] & inside[None, :]
                own = _read(_cells(outputs, targets, columns, stride), present)
                others = _read(_cells(outputs, drawn, columns, stride), present)
                sums, sizes = _contexts(
                    rows, positions, centres, left, right, window,
                    inputs, document, columns, inside, stride,
                )  # fmt: skip
                own_scores += tl.sum(sums * own, 1)
                noise_scores = tl.dot(sums, tl.trans(others), noise_scores)

            both = real[:, None] & real[None, :]
            alike = (both & (kinds[:, None] == kinds[None, :])).to(tl.float32)
            shared = -negatives * alike / tl.maximum(tl.sum(alike, 1), 1.0)[:, None]
            own_steps, own_losses = _logistic(own_scores / sizes, real.to(tl.float32))
            noise_steps, noise_losses = _logistic(noise_scores / sizes[:, None], shared)
            loss += window_weight * tl.sum(own_losses + tl.sum(noise_losses, 1))
            repeats = tl.max(
                tl.sum((both & (targets[:, None] == targets[None, :])).to(tl.int32), 1)
            )
            safe_rate = tl.minimum(rate * window_weight, STEP_LIMIT / repeats)
            own_steps *= safe_rate
            noise_steps *= safe_rate
            own_shares = _damping(loads, targets, crowding)[:, None]
            noise_shares = _damping(loads, drawn, crowding)[:, None]

            for start in range(0, width, SLAB):
                columns = start + tl.arange(0, SLAB)
                inside = columns < width
                present = real[:, None] & inside[None, :]
                own_cells = _cells(outputs, targets, columns, stride)
                noise_cells = _cells(outputs, drawn, columns, stride)
                own, others = _read(own_cells, present), _read(noise_cells, present)
                sums, sizes = _contexts(
                    rows, positions, centres, left, right, window,
                    inputs, document, columns, inside, stride,
                )  # fmt: skip
                contexts = sums / sizes[:, None]
                errors = tl.dot(noise_steps, others, own_steps[:, None] * own)
                _add(own_cells, own_shares * own_steps[:, None] * contexts, present)
                _add(noise_cells, noise_shares * tl.dot(tl.trans(noise_steps), contexts), present)
                _add(document + columns, tl.sum(errors, 0), inside)
                reached = left
                while reached < right:
                    near, exists, band = _band(rows, positions, centres, reached, right, window)
                    spread = (
                        tl.dot(tl.trans(band), errors) * _damping(loads, near, crowding)[:, None]
                    )
                    cells = _cells(inputs, near, columns, stride)
                    _add(cells, spread, exists[:, None] & inside[None, :])
                    reached += REACH
            tl.debug_barrier()

        whole = tl.arange(0, span)
        before = _read(document + whole, whole < width)
        vector = before
        if draws:
            # Each target is followed by its noise. The first of its draws served the window term.
            heaviest = document_weight * tl.maximum(negatives / draws, 1.0)
            pace = tl.minimum(rate, SCORE_LIMIT / (heaviest * tl.sum(vector * vector) + 1e-9))
            entry = first * (draws + 1)
            while entry < stop * (draws + 1):
                entries = entry + tl.arange(0, TILE)
                wanted, is_noise = entries < stop * (draws + 1), entries % (draws + 1) > 0
                predicted = tl.load(rows + entries // (draws + 1), wanted, 0)
                concepts = predicted >= word_count
                picks = (tl.where(concepts, concept_cursor, word_cursor) + entries) % pool
                picked = tl.load(noise + tl.where(concepts, pool, 0) + picks)
                predicted = tl.where(is_noise, picked, predicted)
                weights = tl.where(wanted, tl.where(is_noise, -negatives / draws, 1.0), 0.0)
                tile_cells = _cells(outputs, predicted, whole, stride)
                in_tile = wanted[:, None] & (whole < width)[None, :]
                tile = _read(tile_cells, in_tile)
                scores = tl.sum(tile * vector[None, :], 1)
                slopes, tile_losses = _logistic(scores, weights * document_weight)
                loss += tl.sum(tile_losses)
                steps = pace * slopes * _damping(loads, predicted, crowding)
                _add(tile_cells, steps[:, None] * vector[None, :], in_tile)
                vector += tl.sum(pace * slopes[:, None] * tile, 0)
                entry += TILE
        _add(document + whole, vector * tl.exp(-tl.load(decays + block)) - before, whole < width)
        tl.debug_barrier()
        block += 1
    tl.store(losses + lane, loss)
