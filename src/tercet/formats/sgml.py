"""The loose SGML of TREC's files, which an XML parser refuses: bare &, < and unclosed tags."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from html.entities import html5

# What follows a tag's name must hold "=", so that "x <y and y> z" stays text.
_TAG_END = r"(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>"
_NAME = r"[A-Za-z][\w.:-]*+"
OPENING_TAG = re.compile(rf"<({_NAME}){_TAG_END}")
_MARKUP = re.compile(rf"</?{_NAME}{_TAG_END}|<[!?][A-Za-z][^<>]*+>")
# One that is never closed stays text; giving up at the next opening keeps the search linear.
_UNSEEN = re.compile(r"<!--(?:(?!<!--).)*?-->|<(script|style)\b(?:(?!<\1).)*?</\1\s*>", re.I | re.S)
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{1,32});")
_BLANK_LINES = re.compile(r"\n\s*\n\s*")

# The Federal Register's own entities; HTML lacks one and draws the other as a symbol.
_TREC_ENTITIES = {"hyph": "-", "blank": " "}


def without_comments(markup: str) -> str:
    """Drop comments, scripts and styles, and make CDATA sections ordinary text."""
    return _UNSEEN.sub(" ", _CHARACTER_DATA.sub(lambda found: html.escape(found[1]), markup))


def text_in(markup: str) -> str:
    """The text of markup that has no comments, keeping its paragraphs."""
    text = _ENTITY.sub(_character, _MARKUP.sub(" ", markup))
    return _BLANK_LINES.sub("\n\n", text).strip()


def line_in(markup: str) -> str:
    """The same text on one line."""
    return " ".join(text_in(markup).split())


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    if name.startswith("#"):
        return html.unescape(entity[0])
    return _TREC_ENTITIES.get(name) or html5.get(f"{name};") or entity[0]


@lru_cache(maxsize=512)
def _closing_tag(name: str) -> re.Pattern[str]:
    return re.compile(rf"</{re.escape(name)}\s*>", re.IGNORECASE)


def elements(markup: str) -> Iterator[tuple[str, str]]:
    """The outermost elements' lower-case names and contents; "" names what is between them."""
    unclosed = set()
    done = position = 0
    while tag := OPENING_TAG.search(markup, position):
        name, position = tag[1].lower(), tag.end()
        closing = None if name in unclosed else _closing_tag(name).search(markup, position)
        if closing is None:
            unclosed.add(name)
            continue
        if (between := markup[done : tag.start()]).strip():
            yield "", between
        yield name, markup[position : closing.start()]
        done = position = closing.end()
    if (rest := markup[done:]).strip():
        yield "", rest


def attribute(tag: str, *names: str) -> str:
    """The value in an opening tag of the first of these attributes, or ""."""
    pattern = rf"""\s(?:{"|".join(names)})\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)"""
    found = re.search(pattern, tag, re.IGNORECASE)
    return line_in(found[1].strip("\"'")) if found else ""
