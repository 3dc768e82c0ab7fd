"""The report's pictures, as SVG."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Floats
from tercet.evaluation.report.markup import Markup, tag

_WIDTH = 920
_INK, _GREY, _RULE = "#1c2330", "#6b7586", "#d5d9e0"
_COLOURS = {1: "#1f62a8", 0: _GREY, -1: "#b8480f"}
_CHARACTER = 7.2
"""About the width of one, at the charts' font size."""


class Interval(NamedTuple):
    middle: float
    radius: float
    sign: int


def _svg(description: str, height: float, shapes: list[Markup], width: int = _WIDTH) -> Markup:
    return tag(
        "svg",
        tag("rect", width=width, height=height, fill="#fff"),
        *shapes,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        role="img",
        aria_label=description,
        font_family="system-ui, sans-serif",
        font_size=13,
    )


def _label(text: str, x: float, y: float, anchor: str = "start", fill: str = _INK) -> Markup:
    shown = text if len(text) <= 36 else f"{text[:17]}…{text[-18:]}"
    return tag("text", shown, x=x, y=y, text_anchor=anchor, fill=fill)


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: float = 1) -> Markup:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width)


def _ticks(low: float, high: float) -> list[float]:
    """Round values that reach from under `low` to over `high`."""
    rough = max(high - low, 0.01) / 7
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def intervals(rows: Mapping[str, Interval], axis: str) -> Markup:
    """A dot and a bar for each name, around a line at zero."""
    ends = [0.0, *(row.middle + side * row.radius for row in rows.values() for side in (-1, 1))]
    ticks = _ticks(min(ends), max(ends))
    left, bottom = 30 + _CHARACTER * min(max(map(len, rows)), 36), 12 + 24 * len(rows)

    def x(value: float) -> float:
        return left + (value - ticks[0]) / (ticks[-1] - ticks[0]) * (_WIDTH - 30 - left)

    shapes = [tag("text", axis, x=(left + _WIDTH) / 2, y=bottom + 40, text_anchor="middle")]
    for tick in ticks:
        shapes.append(_line(x(tick), 4, x(tick), bottom, _RULE if tick else _INK))
        shapes.append(_label(f"{tick:+g}" if tick else "0", x(tick), bottom + 18, "middle", _GREY))
    for place, (name, (middle, radius, sign)) in enumerate(rows.items()):
        y, colour = 20 + 24 * place, _COLOURS[sign]
        shapes.append(_label(name, left - 14, y + 4, "end"))
        shapes.append(_line(x(middle - radius), y, x(middle + radius), y, colour, 2))
        tip = tag("title", f"{name}: {middle:+.4f} ± {radius:.4f}")
        fill = colour if sign else "#fff"
        shapes.append(tag("circle", tip, cx=x(middle), cy=y, r=4.5, fill=fill, stroke=colour))
    return _svg(axis, bottom + 50, shapes)


def sorted_bars(panels: Mapping[str, Floats], description: str) -> Markup:
    """A panel for each name, all on one scale, with a bar for each value from highest to lowest."""
    columns = min(len(panels), 3)
    width, reach = _WIDTH // columns, 50
    scale = math.ceil(max(float(abs(v).max()) for v in panels.values()) * 10) / 10 or 0.1
    shapes = []
    for place, (name, values) in enumerate(panels.items()):
        left, zero = place % columns * width + 40, place // columns * 140 + 30 + reach
        right = left + width - 52
        shapes.append(_label(name, left, zero - reach - 10))
        for side in (-1, 0, 1):
            y = zero - side * reach
            shapes.append(_line(left, y, right, y, _RULE))
            text = f"{side * scale:+g}" if side else "0"
            shapes.append(_label(text, left - 5, y + 4, "end", _GREY))
        ordered, step = -np.sort(-values), (right - left) / len(values)
        for sign in (1, -1):
            # One outline for all the bars keeps thousands of topics small and free of seams.
            bars = np.flatnonzero(np.sign(ordered) == sign)
            if len(bars):
                tops = (f"V{zero - ordered[n] / scale * reach:.1f}h{step:.4f}" for n in bars)
                outline = f"M{left + bars[0] * step:.2f} {zero}{''.join(tops)}V{zero}Z"
                shapes.append(tag("path", d=outline, fill=_COLOURS[sign]))
    return _svg(description, math.ceil(len(panels) / columns) * 140, shapes)


def scatters(panels: Mapping[str, Floats], ids: list[str], relevant: Bools) -> Markup:
    """A square for each name. Its points are the documents', and then the query's."""
    side, shapes = _WIDTH // 4, []

    def document(x: float, y: float, is_relevant: bool, *tip: Markup) -> Markup:
        fill = "#fff" if is_relevant else _INK
        return tag("circle", *tip, cx=x, cy=y, r=4, fill=fill, stroke=_INK)

    def query(x: float, y: float) -> Markup:
        outline = f"M{x:.1f} {y - 8:.1f}l8 14h-16Z"
        return tag("path", tag("title", "The query"), d=outline, fill="#ffc61a", stroke=_INK)

    for place, (name, points) in enumerate(panels.items()):
        left = place * side + 4
        shapes.append(_label(name, left, 16))
        shapes.append(tag("rect", x=left, y=24, width=side - 8, height=side - 8, fill="#eef1f6"))
        centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
        spots = centred / (abs(centred).max() or 1) * (side / 2 - 18)
        *documents, last = (spots + np.array([left - 4, 20]) + side / 2).tolist()
        for (x, y), id, is_relevant in zip(documents, ids, relevant.tolist(), strict=True):
            shapes.append(document(x, y, is_relevant, tag("title", id)))
        shapes.append(query(*last))
    y = side + 38
    shapes += [query(14, y), _label("query", 28, y + 5)]
    shapes += [document(100, y, True), _label("relevant", 112, y + 5)]
    shapes += [document(196, y, False), _label("not relevant", 208, y + 5)]
    return _svg("Documents around a query", y + 16, shapes, side * max(len(panels), 2))
