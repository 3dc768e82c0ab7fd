"""Ontologies in the OBO flat file format."""

import re
from pathlib import Path

from tercet.errors import InputError
from tercet.formats.files import lines_of, open_text, plain_name
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import PREFERRED, SILENT
from tercet.knowledge.readers.options import SourceOptions

SCOPES = {"EXACT": (0, 1.0), "NARROW": (0, 0.5), "RELATED": (0, 0.2), "BROAD": (SILENT, 0.2)}
"""A synonym's flags and count. A text that uses a broader name need not mean the concept."""

_OPENING = re.compile(r"(?m)^(?:format-version:|\[Term\]\s*$)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')
_ESCAPE = re.compile(r"\\(.)")
_TRAILER = re.compile(r"\s(?:!.*|\{[^{}]*=[^{}]*\}\s*(?:!.*)?)$")
_PART_OF = ("part_of", "BFO:0000050")


def recognises(path: Path, start: str) -> bool:
    return bool(_OPENING.search(start)) or plain_name(path).endswith(".obo")


def read(path: Path, builder: GraphBuilder, options: SourceOptions) -> None:
    stanza: list[tuple[int, str, str]] | None = None
    opened = 0
    with open_text(path, options.encoding) as text:
        for number, raw in enumerate(lines_of(text, path), 1):
            line = raw.strip()
            if not line or line[0] == "!":
                continue
            if line[0] == "[":
                if stanza is not None:
                    _add_term(stanza, builder, path, opened)
                stanza, opened = [] if line.startswith(("[Term]", "[Instance]")) else None, number
                continue
            tag, colon, value = line.partition(":")
            if not colon:
                raise _malformed(path, number, "this is not a tag and a value, as in 'name: heart'")
            if stanza is not None:
                stanza.append((number, tag.strip(), value.strip()))
    if stanza is not None:
        _add_term(stanza, builder, path, opened)


def _malformed(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}. Correct it, or get a fresh copy.")


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: " " if found[1] in "ntW" else found[1], text)


def _add_term(
    stanza: list[tuple[int, str, str]], builder: GraphBuilder, path: Path, opened: int
) -> None:
    identifier = next((value.split()[0] for _, tag, value in stanza if tag == "id" and value), None)
    if identifier is None:
        raise _malformed(path, opened, "this term has no id")
    concept = builder.concept(identifier)
    for line, tag, value in stanza:
        if tag == "name":
            builder.name(concept, _unescaped(_TRAILER.sub("", value)), PREFERRED)
        elif tag == "def" or tag.endswith("synonym"):
            if not (quoted := _QUOTED.match(value)):
                raise _malformed(path, line, f"the text after '{tag}:' must be in double quotes")
            if tag == "def":
                builder.define(concept, _unescaped(quoted[1]))
            else:
                # Version 1.0 has the scope in the tag: "exact_synonym".
                scope = SCOPES.get(quoted[2]) or SCOPES.get(tag.partition("_")[0].upper())
                builder.name(concept, _unescaped(quoted[1]), *(scope or SCOPES["RELATED"]))
        elif tag in ("is_a", "instance_of", "relationship"):
            words = value.partition("!")[0].split()
            if len(words) < 1 + (tag == "relationship"):
                raise _malformed(path, line, f"'{tag}:' lacks the id of the other term")
            if tag != "relationship":
                builder.link(concept, "broader", builder.concept(words[0]))
            else:
                other = builder.concept(words[1])
                builder.link(concept, "whole" if words[0] in _PART_OF else "related", other)
        elif tag == "is_obsolete" and value.startswith("true"):
            builder.retire(concept)
