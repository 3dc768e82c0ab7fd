"""Files that are one document each: plain text, Markdown and HTML."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from tercet.formats import limits
from tercet.formats.fields import TITLE_NAMES, content_id, keys_named, storable
from tercet.formats.files import DEFAULT_ENCODING, as_text, parsing
from tercet.formats.options import Input, NotDocumentsError
from tercet.formats.records import Document

_SECOND_COLON = re.compile(r"^([\w-]++: ++)(?=\w)(?=[^#\n]*: )(.*)", re.M)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.{0,20000}?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_CHARSET = re.compile(rb"""<(?:meta|\?xml)[^<>]{0,200}?(?:charset|encoding)=["']?([\w-]+)""", re.I)
_UNSEEN = frozenset({"script", "style", "template", "noscript", "nav", "svg"})
_INLINE = re.compile(
    r"a|abbr|b|bdi|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|q|s|samp|small|span|strong|sub"
    r"|sup|time|tt|u|var|wbr"
)
_META_LISTS = {"author": ("authors", ";"), "keywords": ("keywords", ",")}


def whole_file(source: Input, text: str, title: str, metadata: dict[str, Any]) -> Document:
    """A file as a document. Without a title of its own, it takes the file's name."""
    if title:  # A heading that is the title would open every snippet with it again.
        text = text.removeprefix(f"{title}\n\n") or text
    title = " ".join(title.split()) or source.name.rpartition("/")[2].rsplit(".", 1)[0]
    identifier = source.name or content_id({}, title, text)
    return storable(Document(identifier, text, title, metadata, str(source.path), source.home))


def read_plain(source: Input) -> Iterator[Document]:
    if text := _text(source, source.options.encoding).strip():
        yield whole_file(source, text, "", {})


def read_markdown(source: Input) -> Iterator[Document]:
    from markdown_it import MarkdownIt

    fields, markdown = _front_matter(_text(source, source.options.encoding))
    with parsing(source.path, "Markdown"):
        page = _parse(MarkdownIt().enable("table").render(markdown))
    titles = [str(fields.pop(key) or "") for key in keys_named(TITLE_NAMES[:1], fields)]
    if page.text or titles:
        yield whole_file(source, page.text, "".join(titles) or page.heading, fields)


def read_html(source: Input) -> Iterator[Document]:
    markup = _text(source, _declared_encoding(source))
    with parsing(source.path, "HTML"):
        page = _parse(markup)
    if page.text or page.title:
        yield whole_file(source, page.text, page.title or page.heading, page.metadata)


def _text(source: Input, encoding: str) -> str:
    with as_text(source.stream, source.path, encoding) as file:
        text = file.read(limits.DOCUMENT_CHARACTERS + 1)
    if len(text) > limits.DOCUMENT_CHARACTERS:
        raise limits.document_too_long(str(source.path))
    if "\0" in text.rstrip("\0"):
        raise NotDocumentsError(f"{source.path} is not text. Check that its name fits its kind.")
    return text.rstrip("\0")


def _declared_encoding(source: Input) -> str:
    """A page names its own encoding. A byte-order mark and --encoding come first."""
    start = source.stream.peek()[:4096]
    declared = _CHARSET.search(start)
    if source.options.encoding != DEFAULT_ENCODING or not declared or start[0] == 0xEF:
        return source.options.encoding
    name = declared[1].decode().lower()
    return "windows-1252" if name in ("iso-8859-1", "us-ascii") else name  # as browsers do


def _front_matter(markdown: str) -> tuple[dict[Any, Any], str]:
    """The YAML fields that open a note, and the rest. What is not such fields stays text."""
    if not (block := _FRONT_MATTER.match(markdown)):
        return {}, markdown
    import yaml

    # People write "title: Alpha: a plan", which YAML refuses.
    lines = _SECOND_COLON.sub(
        lambda found: found[1] + json.dumps(found[2].strip(), ensure_ascii=False), block[1]
    )
    try:
        # A few aliases can stand for gigabytes.
        aliased = any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(lines))
        fields = None if aliased else yaml.safe_load(lines)
    except Exception:  # its constructors raise whatever their own parsing does
        fields = None
    return (fields, markdown[block.end() :]) if isinstance(fields, dict) else ({}, markdown)


class _Page:
    """Collects what a reader sees of a page, from the events of lxml's parser."""

    def __init__(self) -> None:
        self.text = self.title = self.heading = ""
        self.metadata: dict[str, Any] = {}
        self._blocks: list[str] = []
        self._pieces: list[str] = []
        self._unseen = self._preformatted = 0
        self._heading_start = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._break_at(tag)
        self._unseen += tag in _UNSEEN
        self._preformatted += tag == "pre"
        if tag == "h1":
            self._heading_start = len(self._blocks)
        elif tag == "meta" and (known := _META_LISTS.get(attributes.get("name", "").lower())):
            values = map(str.strip, attributes.get("content", "").split(known[1]))
            self.metadata.setdefault(known[0], []).extend(filter(None, values))

    def end(self, tag: str) -> None:
        if tag == "title" and not self.title:
            self.title, self._pieces = "".join(self._pieces).strip(), []
        self._break_at(tag)
        self._unseen -= tag in _UNSEEN
        self._preformatted -= tag == "pre"
        if tag == "h1" and not self.heading:
            self.heading = " ".join(self._blocks[self._heading_start :])

    def data(self, text: str) -> None:
        if not self._unseen:
            self._pieces.append(text)

    def close(self) -> None:
        self._break_at("html")
        self.text = "\n\n".join(self._blocks)

    def _break_at(self, tag: str) -> None:
        if self._pieces and not _INLINE.fullmatch(tag):
            text, self._pieces = "".join(self._pieces), []
            if text := text.strip() if self._preformatted else " ".join(text.split()):
                self._blocks.append(text)


def _parse(markup: str) -> _Page:
    from lxml import etree

    page = _Page()
    if markup.strip():
        parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)
        etree.fromstring(markup.encode(errors="replace"), parser)
    return page
