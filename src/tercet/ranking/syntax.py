"""Operators in typed text: "phrases", +required and -excluded words, and prefix*.

Whatever does not parse as an operator is plain text, so no query is malformed.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

_QUOTES = '"“”„«»＂「」'
_SIGNS = re.compile(rf"[-+*{_QUOTES}](?<!\S[-+])")
_OPERATOR = re.compile(
    rf"""
    # A quote straight after a letter or a digit closes something, or stands for inches.
    (?: (?<!\S)(?P<phrase_sign>[-+]) | (?<![A-Za-z0-9]) )
    [{_QUOTES}] (?P<phrase>[^{_QUOTES}]*) [{_QUOTES}]
    # Before a digit, a sign belongs to the number.
    | (?<!\S) (?P<sign>[-+]) (?P<word>[^\W\d_][^\s{_QUOTES}]*)
    | (?<!\w) (?P<prefix>\w{{2,}}\*) (?![\w*])
    """,
    re.VERBOSE,
)
_STARRED = re.compile(r"(?<!\w)(\w{2,})\*[^\w*]*$")


class Clause(NamedTuple):
    """Words that stand together, then perhaps the beginning of one more."""

    words: str
    prefix: str
    sign: str
    """Required (+), excluded (-), or neither."""


class Syntax(NamedTuple):
    typed: str
    prose: str
    """What to rank by: the text without its operators, prefixes and excluded words."""
    clauses: list[Clause]


def with_operators(texts: Iterable[str]) -> set[str]:
    return set(filter(parse, filter(_SIGNS.search, texts)))


def parse(typed: str) -> Syntax | None:
    """None where the text has no operator."""
    if not _SIGNS.search(typed):
        return None
    clauses = []

    def take(match: re.Match[str]) -> str:
        is_phrase = match["phrase"] is not None
        words, prefix = match["phrase"] or match["word"] or match["prefix"] or "", ""
        if starred := _STARRED.search(words):
            words, prefix = words[: starred.start()], starred[1]
        sign = match["phrase_sign"] or match["sign"] or "+" * is_phrase
        if prefix or any(map(str.isalnum, words)):
            clauses.append(Clause(words, prefix, sign))
        return " " if sign == "-" else f" {words} "

    prose = _OPERATOR.sub(take, typed)
    return Syntax(typed, " ".join(prose.split()), list(dict.fromkeys(clauses))) if clauses else None
