"""The paper's Figures 3 and 4, as SVG."""

import math
from collections.abc import Mapping

from tercet.evaluation.report.markup import Markup, tag
from tercet.evaluation.study.results import CHANCE

_WIDTH, _HEIGHT = 720, 320
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 708, 24, 268
_INK, _RULE, _BLUE = "#1c2330", "#d5d9e0", "#1f62a8"
_MOST_NAMED = 16


def ranks_by_query(ranks: Mapping[str, float]) -> Markup:
    """Figure 3: a dot for each query, best first, with rank 1 at the top."""

    def y(rank: float) -> float:
        return _TOP + (rank - 1) / 3 * (_BOTTOM - 10 - _TOP)

    step = (_RIGHT - _LEFT) / len(ranks)
    named = len(ranks) <= _MOST_NAMED and max(map(len, ranks)) * 8 < step
    shapes = [
        _rule(y(CHANCE), stroke=_INK, stroke_dasharray="5 4"),
        tag("text", "chance", x=_LEFT + 4, y=y(CHANCE) + 16),
    ]
    for place, topic in enumerate(sorted(ranks, key=ranks.__getitem__)):
        x, radius = _LEFT + (place + 0.5) * step, min(max(step / 2, 2.0), 5.0)
        tip = tag("title", f"Topic {topic}: {ranks[topic]:.2f}")
        shapes.append(tag("circle", tip, cx=x, cy=y(ranks[topic]), r=radius, fill=_BLUE))
        if named:
            shapes.append(_centred(topic, x, _BOTTOM + 18))
    ticks = {rank: y(rank) for rank in range(1, 5)}
    across = f"Queries ({len(ranks)}), from best to worst"
    return _chart(across, "Mean rank (1 is best)", ticks, shapes)


def queries_by_rank(bins: Mapping[int, int]) -> Markup:
    """Figure 4: a bar for each whole rank."""
    most = max(*bins.values(), 1)
    power: int = 10 ** max(math.floor(math.log10(most / 5)), 0)
    unit = next(factor * power for factor in (1, 2, 5, 10) if 5 * factor * power >= most)
    top = math.ceil(most / unit) * unit

    def y(count: int) -> float:
        return _BOTTOM - count / top * (_BOTTOM - _TOP)

    step, shapes = (_RIGHT - _LEFT) / len(bins), []
    for place, (rank, count) in enumerate(bins.items()):
        x, height = _LEFT + (place + 0.5) * step, _BOTTOM - y(count)
        shapes += [
            tag("rect", x=x - step / 4, y=y(count), width=step / 2, height=height, fill=_BLUE),
            _centred(str(count), x, y(count) - 6, font_weight="bold"),
            _centred(str(rank), x, _BOTTOM + 18),
        ]
    ticks = {count: y(count) for count in range(0, top + 1, unit)}
    return _chart("Mean rank, to the nearest whole rank", "Queries", ticks, shapes)


def _chart(across: str, up: str, ticks: Mapping[int, float], shapes: list[Markup]) -> Markup:
    middle = (_TOP + _BOTTOM) / 2
    return tag(
        "svg",
        tag("rect", width=_WIDTH, height=_HEIGHT, fill="#fff"),
        *(_rule(y, stroke=_RULE) for y in ticks.values()),
        *(tag("text", str(n), x=_LEFT - 8, y=y + 5, text_anchor="end") for n, y in ticks.items()),
        _centred(across, (_LEFT + _RIGHT) / 2, _HEIGHT - 10),
        _centred(up, -middle, 18, transform="rotate(-90)"),
        *shapes,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        width=_WIDTH,
        height=_HEIGHT,
        role="img",
        aria_label=f"{up}, against: {across}",
        font_family="system-ui, sans-serif",
        font_size=14,
        fill=_INK,
    )


def _rule(y: float, **style: object) -> Markup:
    return tag("line", x1=_LEFT, y1=y, x2=_RIGHT, y2=y, **style)


def _centred(text: str, x: float, y: float, **style: object) -> Markup:
    return tag("text", text, x=x, y=y, text_anchor="middle", **style)
