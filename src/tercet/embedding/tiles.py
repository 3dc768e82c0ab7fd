"""The arithmetic of training, as register-tiled vector loops over lists of row addresses.

`width` is the number of floats in a row, which is padded with zeros to a multiple of `SLAB`.
The loops that are bound by arithmetic also prefetch the rows in `ahead`, which come next.
"""

from math import factorial

from tercet.embedding.layout import DRAWS, LINE, SLAB
from tercet.embedding.simd import LANES, Code, Memory, Register, Value, routine

_SLAB_LANES = range(0, SLAB, LANES)


def _band_product(
    code: Code,
    width: Value,
    sources: Memory,
    source_count: Value,
    sums: Memory,
    spans: Memory,
    results: Memory,
    result_count: Value,
    average: tuple[Memory, Memory, Memory] | None,
) -> None:
    """Sum sources a:d except b:c for each span (a, b, c, d), at a cost that ignores its length.

    One slab of columns is done at a time, so that its prefix sums stay in the first-level cache.
    """
    for column in code.range(width, SLAB):
        running = {lane: Register(code.zeros) for lane in _SLAB_LANES}
        for source in code.range(source_count):
            row = sources.row(source) + column
            for lane in _SLAB_LANES:
                running[lane].add(row.load(lane))
            for lane in _SLAB_LANES:
                (sums + source * SLAB).store(SLAB + lane, running[lane].value)
        if average:
            document = {lane: (average[0] + column).load(lane) for lane in _SLAB_LANES}
        for result in code.range(result_count):
            row = results.row(result) + column
            a, b, c, d = (sums + spans[result * 4 + edge] * SLAB for edge in range(4))
            if average:
                share = average[1][result].spread()
                for line in range(0, SLAB, LINE):
                    average[2].row(result).prefetch(column + line)
            for lane in _SLAB_LANES:
                band = (b.load(lane) - a.load(lane)) + (d.load(lane) - c.load(lane))
                row.store(
                    lane, (band + document[lane]) * share if average else band + row.load(lane)
                )


@routine
def average_windows(
    code: Code,
    width: Value,
    inputs: Memory,
    input_count: Value,
    sums: Memory,
    spans: Memory,
    contexts: Memory,
    context_count: Value,
    document: Memory,
    shares: Memory,
    ahead: Memory,
) -> None:
    """Equation 4: each context is its share of the document plus the inputs in its span."""
    average = (document, shares, ahead)
    _band_product(code, width, inputs, input_count, sums, spans, contexts, context_count, average)


@routine
def spread_errors(
    code: Code,
    width: Value,
    errors: Memory,
    error_count: Value,
    sums: Memory,
    spans: Memory,
    inputs: Memory,
    input_count: Value,
) -> None:
    """Add to each input the errors of the contexts in its span."""
    _band_product(code, width, errors, error_count, sums, spans, inputs, input_count, None)


@routine
def score_group(
    code: Code,
    width: Value,
    contexts: Memory,
    targets: Memory,
    count: Value,
    noise: Memory,
    scores: Memory,
    ahead: Memory,
) -> None:
    """A vector of scores for each context: with its target, then with the group's noise rows.

    Contexts go in pairs, so the lists must hold a readable address past an odd `count`.
    """
    noise_rows = [noise.row(draw) for draw in range(DRAWS)]
    for first in code.range(count, 2):
        pair = [(contexts.row(first + i), targets.row(first + i)) for i in range(2)]
        dots = [[Register(code.zeros) for _ in range(1 + DRAWS)] for _ in pair]
        for line in code.range(width, LINE):
            for i in range(2):
                ahead.row(first + i).prefetch(line)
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
    """Move the targets and the noise rows by their steps, and replace each context by its error."""
    for is_frozen in code.either(frozen):
        for column in code.range(width, LANES):
            shared = [noise.row(draw).load(column) for draw in range(DRAWS)]
            moves = [Register(code.zeros) for _ in shared]
            for draw in range(DRAWS):
                ahead.row(draw).prefetch(column)
            for member in code.range(count):
                context, target = contexts.row(member), targets.row(member)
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
