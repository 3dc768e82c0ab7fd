"""TREC documents: <DOC> elements, laid out as on the TREC discs or with bare text."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tercet.errors import InputError
from tercet.formats import limits, sgml
from tercet.formats.cells import date_in
from tercet.formats.files import as_text
from tercet.formats.options import Input
from tercet.formats.records import Document

_BOUNDARY = re.compile(r"<(/?)DOC(?:\s[^<>]*)?>", re.IGNORECASE)
_CHUNK = 1 << 20

_TITLES = frozenset({"headline", "head", "hl", "ti", "title", "ttl", "doctitle"})
_BODIES = frozenset({"text", "body"})
_TEXTS = _BODIES | {"", "lp", "leadpara", "abstract", "summary", "graphic", "correction"}
_BOOKKEEPING = re.compile(
    r"docid|docoldno|dochdr|fileid|parent|profile|ht|header|first|second|date\w*|dd|pub|page"
    r"|section|length|type|byline|url"
)
_INNER_TITLE = re.compile(r"<(TI|DOCTITLE|TITLE|HEADLINE)>(.{0,2000}?)</\1>", re.I | re.S)
_FINANCIAL_TIMES_DATE = re.compile(r"^FT \d\d [A-Z]{3} \d\d / ")


def read(source: Input) -> Iterator[Document]:
    with as_text(source.stream, source.path, source.options.encoding) as text:
        for tag, markup, line in _split(text, source.path):
            yield _document(tag, markup, f"{source.path}, line {line}")


def _split(text: io.TextIOWrapper, path: Path) -> Iterator[tuple[str, str, int]]:
    """Each document's opening tag, its contents and the line where it starts."""
    tag, first_line, line = "", 0, 1
    pieces: list[str] = []
    while chunk := text.read(_CHUNK) + text.readline(limits.LINE_CHARACTERS):
        done = 0
        for boundary in _BOUNDARY.finditer(chunk):
            line += chunk.count("\n", done, boundary.end())
            if not boundary[1]:
                if tag:
                    raise _unclosed(path, first_line)
                tag, first_line = boundary[0], line
            elif tag:
                yield tag, "".join([*pieces, chunk[done : boundary.start()]]), first_line
                tag, pieces = "", []
            else:
                raise InputError(f"{path}, line {line}: this </DOC> has no <DOC>. Add one.")
            done = boundary.end()
        line += chunk.count("\n", done)
        if tag:
            pieces.append(chunk[done:])
            if sum(map(len, pieces)) > limits.LINE_CHARACTERS:
                raise limits.document_too_long(f"{path}, line {first_line}")
    if tag:
        raise _unclosed(path, first_line)


def _unclosed(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: this <DOC> has no </DOC>. "
        "Add one or, if the file is truncated, copy it again."
    )


def _document(tag: str, markup: str, origin: str) -> Document:
    markup = sgml.without_comments(markup)
    elements = list(sgml.elements(markup))
    has_body = any(name in _BODIES for name, _ in elements)
    identifier = ""
    titles, texts = [], []
    metadata: dict[str, Any] = {}
    for name, content in elements:
        if name == "docno" and not identifier:
            identifier = sgml.text_in(content)
        elif name in _TITLES:
            titles.append(sgml.line_in(content))
        elif name in _TEXTS or not (has_body or _BOOKKEEPING.fullmatch(name)):
            texts.append(sgml.text_in(content))
        elif value := sgml.line_in(content):
            metadata[name] = f"{metadata[name]} {value}" if name in metadata else value
    identifier = identifier or sgml.attribute(tag, "id", "docno") or metadata.pop("docid", "")
    if not identifier:
        raise InputError(f"{origin}: this <DOC> has no id. Give it one, as <DOCNO>id</DOCNO>.")
    # FBIS keeps its title inside <HEADER>, and the Federal Register inside <TEXT>.
    if not titles and (inner := _INNER_TITLE.search(markup)):
        titles.append(sgml.line_in(inner[2]))
    title = _FINANCIAL_TIMES_DATE.sub("", " ".join(filter(None, titles)))
    written = metadata.get("date") or metadata.get("header", "")
    if identifier.startswith("FT") and re.fullmatch(r"9\d{5}", written):
        written = f"19{written[:2]}-{written[2:4]}-{written[4:]}"
    if date := date_in(written):
        metadata["date"] = date
    return Document(identifier, "\n\n".join(filter(None, texts)), title, metadata, origin)
