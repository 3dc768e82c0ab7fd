"""HTML and SVG elements. A child that is not itself markup is always escaped."""

import re
from html import escape

from tercet.display import plain

_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class Markup(str):
    __slots__ = ()


def _text(value: object) -> str:
    text = f"{value:.2f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
    return escape(_NOT_IN_XML.sub("\ufffd", plain(text)))


def tag(name: str, /, *children: str, **attributes: object) -> Markup:
    """In an attribute's name "_" stands for "-", or is dropped at the end. None leaves it out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_text(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    inside = "".join(child if isinstance(child, Markup) else _text(child) for child in children)
    return Markup(f"<{name}{written}>{inside}</{name}>")
