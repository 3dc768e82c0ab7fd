"""Word clouds, of any weighted terms or of a real document."""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from html import escape
from pathlib import Path
from zlib import crc32

import numpy as np

from tercet.errors import InputError, import_extra
from tercet.formats.files import FilePath, write_atomically
from tercet.ranking.collection import Collection
from tercet.synthesis.frequent import CLOUD_TERMS, document_terms
from tercet.synthesis.layout import Layout, lay_out

_COLOURS = ["#2f7fd0", "#c8581c", "#178a68", "#9a62cf", "#cf4a78", "#6f7b8a"]
"""Middle tones, with a contrast of 4:1 on white and on near black."""
_FONTS = "Arial, Helvetica, 'Liberation Sans', 'Noto Sans', 'DejaVu Sans', sans-serif"
_LONGEST = 40
_NOT_XML = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Cloud:
    """The 150 heaviest terms. The picture depends on the terms and weights alone."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        if not all(map(math.isfinite, weights.values())):
            raise InputError("A cloud's weights must be finite numbers.")
        words = [word for word, weight in weights.items() if weight > 0 and word.strip()]
        words.sort(key=lambda word: -weights[word])
        self.weights = {word: float(weights[word]) for word in words[:CLOUD_TERMS]}

    @cached_property
    def layout(self) -> Layout:
        return lay_out(list(map(_shown, self.weights)), np.array([*self.weights.values()]))

    def svg(self) -> str:
        """Each word is a `<text data-term="...">`, held to its width whatever the font."""
        width, height, words = self.layout
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" height="{height}" font-family="{_FONTS}" text-anchor="middle">'
        ]
        for term, placed in zip(self.weights, words, strict=True):
            colour = _COLOURS[crc32(placed.word.encode()) % len(_COLOURS)]
            lines.append(
                f'<text data-term="{escape(_NOT_XML.sub(" ", term))}" x="{placed.x:.1f}" '
                f'y="{placed.y:.1f}" font-size="{placed.size:.1f}" fill="{colour}" '
                f'textLength="{placed.width:.1f}" lengthAdjust="spacingAndGlyphs">'
                f"{escape(placed.word)}</text>"
            )
        return "\n".join([*lines, "</svg>"])

    def png(self) -> bytes:
        """On white, at twice the SVG's size, in this machine's fonts."""
        resvg = import_extra("resvg_py", "synthesis", "A cloud in PNG")
        return bytes(resvg.svg_to_bytes(svg_string=self.svg(), background="white", zoom=2))

    def save(self, path: FilePath) -> None:
        content = self.png() if cloud_format(path) == "png" else self.svg().encode()
        with write_atomically(Path(path).expanduser()) as file:
            file.write(content)

    def _repr_svg_(self) -> str:
        return self.svg()


def cloud_format(path: FilePath) -> str:
    """The format that a file's name asks for, if it can be written here."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".svg", ".png"):
        raise InputError(f"A cloud's file must end in .svg or .png, and {path} does not.")
    if suffix == ".png":
        import_extra("resvg_py", "synthesis", "A cloud in PNG")
    return suffix[1:]


def document_cloud(collection: Collection, id: str) -> Cloud:
    """A whole real document's cloud, by the same filter as a synthetic one's."""
    snapshot = collection.snapshot
    with snapshot.reading():
        return Cloud(document_terms(snapshot, snapshot.number_of(id)).todict())


def _shown(term: str) -> str:
    word = _NOT_XML.sub(" ", term)
    return word if len(word) <= _LONGEST else word[: _LONGEST - 1] + "…"
