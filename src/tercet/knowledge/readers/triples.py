"""RDF files as a stream of triples, whatever their syntax."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.parsers import expat

from tercet.errors import InputError
from tercet.formats.files import open_binary, plain_name
from tercet.progress import Advance

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
BASE = "tercet:/"
"""Stands before a relative IRI."""

_MARK = b"\xef\xbb\xbf"
_TURTLE = re.compile(r"(?im)^[ \t]*(?:@?prefix\s+[\w.-]*:\s*<|@?base\s+<|<[^<>\s]*>\s+(?:<|a\s))")
_XML = re.compile(r"\s*<(?:\?xml|!--|!DOCTYPE|\w+:RDF\b)")
_QUAD = re.compile(r"(?m)^(?:<[^<>\s]*> ){2}(?:<[^<>\s]*>|\".*\"\S*) <[^<>\s]*> \.")
_SUFFIXES = (".ttl", ".nt", ".n3", ".nq", ".tql", ".rdf", ".rdfs", ".owl", ".skos")


def recognises(path: Path, start: str) -> bool:
    if _XML.match(start):
        return "rdf-syntax-ns" in start
    return bool(_TURTLE.search(start)) or plain_name(path).endswith(_SUFFIXES)


def read_triples(path: Path, advance: Advance | None = None) -> Iterator[Any]:
    """Each has a `subject`, a `predicate` and an `object`, and each of those a `value`."""
    from pyoxigraph import RdfFormat, parse

    with open_binary(path, advance) as stream:
        if stream.peek().startswith(_MARK):
            stream.read(len(_MARK))
        start = stream.peek().decode(errors="replace")
        syntax = RdfFormat.N_QUADS if _QUAD.search(start) else RdfFormat.TURTLE
        if _XML.match(start):
            syntax = RdfFormat.RDF_XML
            _require_whole_xml(path)
        try:
            # Published dumps hold IRIs that the standard forbids.
            yield from parse(stream, syntax, base_iri=BASE, lenient=True)
        except SyntaxError as error:
            line = error.lineno or _faulty_line(path)
            cause = re.sub(r"^Parser error [^:]*: ", "", error.msg).rstrip(".")
            raise InputError(
                f"{path}, line {line}: this is not valid {syntax.name} ({cause}). "
                "Correct it, or export the file again in UTF-8."
            ) from error


def invalid_xml(path: Path, line: int, code: int) -> InputError:
    return InputError(
        f"{path}, line {line}: this is not valid XML ({expat.ErrorString(code)}). "
        "Correct it, or get a fresh copy."
    )


def _require_whole_xml(path: Path) -> None:
    """The RDF parser would take a truncated file for a short one."""
    with open_binary(path) as stream:
        try:
            expat.ParserCreate().ParseFile(stream)
        except expat.ExpatError as error:
            raise invalid_xml(path, error.lineno, error.code) from error


def _faulty_line(path: Path) -> int:
    """The XML parser does not say where it stopped, so it is given one line at a time."""
    from pyoxigraph import RdfFormat, parse

    with open_binary(path) as stream:

        class Lines:
            number = 1
            ended = False

            def read(self, size: int) -> bytes:
                line = stream.readline(size)
                self.number += self.ended and bool(line)
                self.ended = line.endswith(b"\n")
                return line

        lines: Any = Lines()
        try:
            for _ in parse(lines, RdfFormat.RDF_XML, base_iri=BASE, lenient=True):
                pass
        except SyntaxError:
            pass
        return int(lines.number)


def local_name(iri: str) -> str:
    """The words of a class's IRI: "soccer player" for .../SoccerPlayer."""
    name = unquote(re.split(r"[/#]", iri)[-1]).replace("_", " ")
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
