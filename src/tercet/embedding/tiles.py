"""The arithmetic of training, as register-tiled vector loops over lists of row addresses.

`width` is the number of floats to work on; rows go on, as zeros, to a multiple of `SLAB`.
While they compute, the loops prefetch the rows in `ahead`, which are needed next.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from math import factorial
from operator import add

from tercet.embedding.layout import DRAWS, LINE, SLAB
from tercet.embedding.simd import LANES, Code, Memory, Register, Value, routine

_SLAB_LANES = range(0, SLAB, LANES)


def _window_sums(
    code: Code,
    column: Value,
    sources: Memory,
    per_position: int,
    window: Value,
    count: Value,
    base: Memory | None = None,
) -> Iterator[tuple[Value, Callable[[int], Value]]]:
    """Slide a window along one slab of columns, at a cost that does not grow with the window.

    `sources` holds two addresses per position, from `window` positions before the first centre.
    This yields each centre, and a function from a lane to the sum there, centre excluded.
    """

    def rows_at(position: Value) -> list[Memory]:
        return [sources.row(position * 2 + i) + column for i in range(per_position)]

    def total(rows: list[Memory], lane: int) -> Value:
        return reduce(add, (row.load(lane) for row in rows))

    def advance(lane: int) -> Value:
        whole = running[lane].value + total(entering, lane)
        running[lane].set(whole - total(leaving, lane))
        return whole - total(own, lane)

    running = {n: Register((base + column).load(n) if base else code.zeros) for n in _SLAB_LANES}
    for position in code.range(window * 2):
        rows = rows_at(position)
        for lane in _SLAB_LANES:
            running[lane].add(total(rows, lane))
    for centre in code.range(count):
        leaving, own, entering = (rows_at(centre + window * n) for n in range(3))
        yield centre, advance


@routine
def average_windows(
    code: Code,
    width: Value,
    window: Value,
    paired: Value,
    inputs: Memory,
    contexts: Memory,
    count: Value,
    document: Memory,
    shares: Memory,
    ahead: Memory,
) -> None:
    """Equation 4. Lists hold two addresses per position; the second counts only if `paired`."""
    for is_paired in code.either(paired):
        both = range(1 + is_paired)
        for column in code.range(width, SLAB):
            sums = _window_sums(code, column, inputs, len(both), window, count, document)
            for centre, sum_at in sums:
                rows = [contexts.row(centre * 2 + i) + column for i in both]
                upcoming = [ahead.row(centre * 2 + i) + column for i in both]
                share = shares[centre].spread()
                for lane in _SLAB_LANES:
                    context = sum_at(lane) * share
                    for i in both:
                        rows[i].store(lane, context)
                        if lane % LINE == 0:
                            upcoming[i].prefetch(lane)


@routine
def spread_errors(
    code: Code,
    width: Value,
    window: Value,
    paired: Value,
    errors: Memory,
    inputs: Memory,
    count: Value,
    document: Memory,
    all_errors: Memory,
    error_count: Value,
) -> None:
    """Add to each input the errors in its window, and to the document all of them."""
    for column in code.range(width, SLAB):
        for is_paired in code.either(paired):
            both = range(1 + is_paired)
            for centre, sum_at in _window_sums(code, column, errors, len(both), window, count):
                rows = [inputs.row(centre * 2 + i) + column for i in both]
                for lane in _SLAB_LANES:
                    error = sum_at(lane)
                    for row in rows:
                        row.store(lane, row.load(lane) + error)
        totals = {lane: Register(code.zeros) for lane in _SLAB_LANES}
        for slot in code.range(error_count):
            for lane, total in totals.items():
                total.add((all_errors.row(slot) + column).load(lane))
        for lane, total in totals.items():
            document.store(column + lane, document.load(column + lane) + total.value)


@routine
def score_group(
    code: Code,
    width: Value,
    contexts: Memory,
    targets: Memory,
    count: Value,
    noise: Memory,
    scores: Memory,
) -> None:
    """A vector of scores for each context: with its target, then with the group's noise rows.

    Contexts go in pairs, so the lists must hold a readable address past an odd `count`.
    """
    noise_rows = [noise.row(draw) for draw in range(DRAWS)]
    for first in code.range(count, 2):
        pair = [(contexts.row(first + i), targets.row(first + i)) for i in range(2)]
        dots = [[Register(code.zeros) for _ in range(1 + DRAWS)] for _ in pair]
        for line in code.range(width, LINE):
            for column in (line, line + LANES):
                hidden = [context.load(column) for context, _ in pair]
                for i, (_, target) in enumerate(pair):
                    dots[i][0].add(hidden[i] * target.load(column))
                for draw, row in enumerate(noise_rows, 1):
                    shared = row.load(column)
                    for i in range(2):
                        dots[i][draw].add(hidden[i] * shared)
        for i in range(2):
            scores.store((first + i) * LANES, code.totals(dots[i]))


@routine
def update_group(
    code: Code,
    width: Value,
    contexts: Memory,
    targets: Memory,
    count: Value,
    noise: Memory,
    steps: Memory,
    frozen: Value,
    ahead: Memory,
) -> None:
    """Move the targets and the noise rows by their steps, and replace each context by its error.

    `noise` goes on with the next group's rows.
    """
    for is_frozen in code.either(frozen):
        for column in code.range(width, LANES):
            shared = [noise.row(draw).load(column) for draw in range(DRAWS)]
            moves = [Register(code.zeros) for _ in shared]
            for draw in range(DRAWS):
                noise.row(DRAWS + draw).prefetch(column)
            for member in code.range(count):
                context, target = contexts.row(member), targets.row(member)
                ahead.row(member).prefetch(column)
                own = steps + member * LANES
                hidden, output, step = context.load(column), target.load(column), own[0].spread()
                error = step * output
                moved = output + step * hidden
                for draw in range(DRAWS):
                    step = own[1 + draw].spread()
                    error += step * shared[draw]
                    moves[draw].add(step * hidden)
                context.store(column, error)
                if not is_frozen:
                    target.store(column, moved)
            for draw in range(0 if is_frozen else DRAWS):
                row = noise.row(draw)
                row.store(column, row.load(column) + moves[draw].value)


def _polynomial(x: Value, coefficients: list[float]) -> Value:
    total = x * coefficients[-1]
    for coefficient in reversed(coefficients[1:-1]):
        total = (total + coefficient) * x
    return total + coefficients[0]


def _logistic(score: Value, weight: Value) -> tuple[Value, Value]:
    """The slope and loss of `|weight| log sigmoid(sign(weight) score)`, to about five digits.

    Past a margin of -8 the slope is tapered, so that overshooting cannot feed on itself.
    """
    margin = weight.below(0, score * -1, score)
    size = abs(margin)
    tail = _polynomial(size.below(16, size, 16), [(-1 / 32) ** n / factorial(n) for n in range(6)])
    for _ in range(5):
        tail *= tail  # ends as exp(-size)
    taper = margin.below(-8, size * (1 / 8), 1)
    slope = weight * margin.below(0, 1, tail) / ((tail + 1) * taper)
    ratio = tail / (tail + 2)
    log_one_plus_tail = ratio * _polynomial(ratio * ratio, [2, 2 / 3, 2 / 5, 2 / 7])
    return slope, abs(weight) * (log_one_plus_tail + (size - margin) * 0.5)


@routine
def scores_to_steps(
    code: Code, scores: Memory, count: Value, weights: Memory, rate: Value, losses: Memory
) -> None:
    """Equation 6, in place. The weight of a target is positive, and that of noise negative."""
    total = Register(losses.load(0))
    for member in code.range(count):
        slope, loss = _logistic(scores.load(member * LANES), weights.load(0))
        scores.store(member * LANES, slope * rate.spread())
        total.add(loss)
    losses.store(0, total.value)


@routine
def predict_from_document(
    code: Code,
    width: Value,
    document: Memory,
    outputs: Memory,
    weights: Memory,
    count: Value,
    rate: Value,
    frozen: Value,
    losses: Memory,
) -> None:
    """Equation 6 with the document as the whole context, for `LANES` outputs at a time.

    The lists must go on for two more tiles, with zero weights in the last one that is used.
    """
    for first in code.range(count, LANES):
        rows = [outputs.row(first + lane) for lane in range(LANES)]
        dots = [Register(code.zeros) for _ in rows]
        for column in code.range(width, LANES):
            hidden = document.load(column)
            for row, dot in zip(rows, dots, strict=True):
                dot.add(hidden * row.load(column))
            for lane in range(LANES // 2):
                outputs.row(first + LANES + lane).prefetch(column)
        slope, loss = _logistic(code.totals(dots), weights.load(first))
        losses.store(0, losses.load(0) + loss)
        slope *= rate.spread()
        steps = [slope.shuffle(slope, [lane] * LANES) for lane in range(LANES)]
        for is_frozen in code.either(frozen):
            for column in code.range(width, LANES):
                hidden, error = document.load(column), code.zeros
                for row, step in zip(rows, steps, strict=True):
                    output = row.load(column)
                    error += step * output
                    if not is_frozen:
                        row.store(column, output + step * hidden)
                document.store(column, hidden + error)
                for lane in range(LANES // 2, LANES):
                    outputs.row(first + LANES + lane).prefetch(column)
