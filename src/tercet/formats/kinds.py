"""The table of document formats, and how a file is matched with one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from tercet.formats.files import plain_name, text_codec
from tercet.formats.options import Input
from tercet.formats.records import Document


@dataclass(frozen=True)
class Format:
    reader: str
    """A module of this package and a function in it, imported at first use."""
    suffixes: tuple[str, ...] = ()
    opening: str | None = None
    """A pattern for how such a file begins, for one whose name does not tell."""
    collection: bool = False
    """Whether such files make up test collections, which must be read whole or not at all."""

    def read(self, source: Input) -> Iterator[Document]:
        module, function = self.reader.split(".")
        yield from getattr(import_module(f"tercet.formats.{module}"), function)(source)


_PROLOGUE = r"(?>\s+|<!--.*?(?:-->|\Z)|<[^<>]*>)*?"
_PREAMBLE = r"(?:[^\r\n]*+[\r\n]++){0,10}?\s*+"

FORMATS = {
    "jsonl": Format("jsonl.read", (".jsonl", ".ndjson"), collection=True),
    "json": Format("jsonl.read_json", (".json",), r'\s*(?:\[\s*)?\{\s*"'),
    "table": Format("rows.read", (".csv", ".tsv", ".tab")),
    "xlsx": Format("rows.read_workbook", (".xlsx", ".xlsm", ".xls")),
    "parquet": Format("frames.read_parquet", (".parquet",), "PAR1"),
    "trec": Format("trec.read", (), rf"(?is){_PROLOGUE}<DOC[\s>]", collection=True),
    "pubmed": Format("references.read_pubmed", (), rf"(?s){_PROLOGUE}<Pubmed(Book)?Article"),
    "medline": Format("references.read_medline", (".nbib",), r"\s*PMID- *\d"),
    "ris": Format("references.read_ris", (".ris",), rf"{_PREAMBLE}TY  ?- \w"),
    "html": Format(
        "pages.read_html",
        (".html", ".htm", ".xhtml"),
        rf"(?is){_PROLOGUE}<(!doctype )?html[\s>]",
    ),
    "markdown": Format("pages.read_markdown", (".md", ".markdown")),
    "pdf": Format("office.read_pdf", (".pdf",), "%PDF-"),
    "docx": Format("office.read_word", (".docx", ".doc")),
    "text": Format("pages.read_plain", (".txt", ".text", ".rst")),
}
FORMATS |= {"csv": FORMATS["table"], "tsv": FORMATS["table"]}


def format_named(path: Path) -> Format | None:
    name = plain_name(path)
    return next((known for known in FORMATS.values() if name.endswith(known.suffixes)), None)


def format_of(source: Input) -> Format | None:
    """By --format, the file's name or its opening. Many exports are named .txt, so that is last."""
    if source.options.format:
        return FORMATS[source.options.format]
    named = format_named(source.path)
    if named not in (None, FORMATS["text"]):
        return named
    start = source.stream.peek()
    opening = start.decode(text_codec(source.options.encoding), "ignore").lstrip("\ufeff")
    for known in FORMATS.values():
        if known.opening and re.match(known.opening, opening):
            return known
    from tercet.formats.rows import opens_with_header

    return FORMATS["table"] if opens_with_header(opening, source.options) else named
