"""Sizes words and packs them around a centre, with no font at hand."""

import math
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats

WIDTH, HEIGHT = 720, 480
SMALLEST, LARGEST = 13.0, 64.0
_STEP = 1.4
"""No weight counts as more than this many times the next one down."""
_FILL = 0.6
_CELL = 3
_VIRAMA = 9
_MARGIN = 0.3
"""Between words on a line, in ems."""

# Advances in ems, as in Arial and Helvetica.
_ADVANCES = {
    character: advance
    for characters, advance in [
        ("ijl'’", 0.22), ("ftI.,:;/! ", 0.28), ("r-()", 0.33), ("cksvxyzJ", 0.5),
        ("abdeghnopquL0123456789", 0.556), ("FTZ", 0.61), ("ABEKPSVXY", 0.67),
        ("wCDHNRU", 0.72), ("GOQ", 0.78), ("mMжмфшщыюω", 0.8), ("W", 0.94),
    ]
    for character in characters
}  # fmt: skip
_SCRIPT_ADVANCES = {
    "ARABIC": 0.46, "HEBREW": 0.52, "CYRILLIC": 0.55, "GREEK": 0.54, "TAMIL": 0.85,
    "MALAYALAM": 0.85, "TELUGU": 0.72, "KANNADA": 0.72, "SINHALA": 0.78, "MYANMAR": 0.8,
    "ARMENIAN": 0.66, "ETHIOPIC": 0.72,
}  # fmt: skip


class Placed(NamedTuple):
    word: str
    x: float
    """Of its middle."""
    y: float
    """Of its baseline."""
    size: float
    width: float


class Layout(NamedTuple):
    width: int
    height: int
    words: list[Placed]


def lay_out(words: Sequence[str], weights: Floats) -> Layout:
    """Place every word, heaviest first. Where they cannot fit legibly, the canvas grows."""
    if not words:
        return Layout(WIDTH, HEIGHT, [])
    widths = np.array([max(sum(map(_advance, word)), 0.3) for word in words])
    # Marks above and below the letters need a taller line.
    heights = np.array([1.12 if word.isascii() else 1.35 for word in words])
    areas = (widths + _MARGIN) * heights
    prominence, scale, fill = _prominence(weights), 1.0, _FILL
    while True:
        width, height = round(WIDTH * scale), round(HEIGHT * scale)
        limits = np.maximum(0.8 * width / widths, SMALLEST)
        for largest in np.geomspace(LARGEST, 2 * SMALLEST, 16):
            sizes = np.clip(largest * prominence, SMALLEST, limits).round(1)
            if areas @ sizes**2 <= fill * width * height:
                if placed := _pack(words, sizes, widths * sizes, heights * sizes, width, height):
                    return Layout(width, height, placed)
                break
        if fill > 0.8 * _FILL:
            fill *= 0.85
        else:
            scale *= 1.2


def _prominence(weights: Floats) -> Floats:
    """Each size as a share of the largest. A dominant word stays first, but by a small step."""
    steps = np.maximum(np.diff(np.log(weights)), -math.log(_STEP))
    return np.asarray(np.exp(0.65 * np.cumsum([0, *steps])))


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    category = unicodedata.category(character)
    script = unicodedata.name(character, "").partition(" ")[0]
    if unicodedata.combining(character) == _VIRAMA and script != "TAMIL":
        return -0.4  # it fuses two consonants into one sign
    if category in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if known := _ADVANCES.get(unicodedata.normalize("NFD", character)[0]):
        return known
    advance = _SCRIPT_ADVANCES.get(script, 0.6)
    return advance * {"Lu": 1.25, "Mc": 0.55}.get(category, 1.0)


def _pack(
    words: Sequence[str], sizes: Floats, widths: Floats, heights: Floats, width: int, height: int
) -> list[Placed] | None:
    """Give each word the free place nearest the centre; None if one finds no room."""
    columns, rows = width // _CELL, height // _CELL
    across, down = np.linspace(-1, 1, columns), np.linspace(-1, 1, rows)
    distances = (abs(down[:, None]) ** 2.5 + abs(across) ** 2.5).astype(np.float32)
    taken: list[tuple[int, int, int, int]] = []
    placed = []
    for word, size, length, line in zip(words, sizes, widths, heights, strict=True):
        wide, tall = math.ceil((length + _MARGIN * size) / _CELL), math.ceil(line / _CELL)
        if wide > columns or tall > rows:
            return None
        blocked = np.zeros((rows - tall + 1, columns - wide + 1), np.bool_)
        for left, top, right, bottom in taken:
            blocked[max(top - tall + 1, 0) : bottom, max(left - wide + 1, 0) : right] = True
        costs = distances[tall // 2 :, wide // 2 :][: len(blocked), : blocked.shape[1]].copy()
        costs[blocked] = np.inf
        top, left = divmod(int(costs.argmin()), costs.shape[1])
        if blocked[top, left]:
            return None
        taken.append((left, top, left + wide, top + tall))
        x, y = (left + wide / 2) * _CELL, (top + tall / 2) * _CELL + 0.33 * size
        placed.append(Placed(word, x, float(y), float(size), float(length)))
    return placed
