"""PDF and Word files, one document each."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from tercet.formats import limits
from tercet.formats.cells import as_list
from tercet.formats.files import parsing, read_whole, read_zip
from tercet.formats.options import Input, NotDocumentsError
from tercet.formats.pages import whole_file
from tercet.formats.records import Document

# What programs put in a file's properties when its author gave no title.
_NO_TITLE = re.compile(r"(?i)untitled.*|word document|microsoft \w+ - .*|.*\.(docx?|pdf|dvi|indd)")
_BROKEN_WORD = re.compile("[\x02\ufffe]")  # how PDFium marks a hyphen at a line's end
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_COPIES = (
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
    f"{_WORD}moveFrom",
    f"{_WORD}tabs",
)


def read_pdf(source: Input) -> Iterator[Document]:
    import pypdfium2

    content = read_whole(source.stream, source.path)
    pages, size = [], 0
    with parsing(source.path, "PDF"), closing(pypdfium2.PdfDocument(content)) as pdf:
        properties = pdf.get_metadata_dict()
        for page in pdf:
            with closing(page):
                pages.append(page.get_textpage().get_text_range())
            if (size := size + len(pages[-1])) > limits.DOCUMENT_CHARACTERS:
                raise limits.document_too_long(str(source.path))
    text = _BROKEN_WORD.sub("", "\n\n".join(pages)).replace("\r\n", "\n").strip()
    if not text:
        raise NotDocumentsError(
            f"{source.path} holds no text. If its pages are scans, run OCR on it first."
        )
    metadata = _described(properties["Author"], properties["Keywords"]) | {"pages": len(pages)}
    yield whole_file(source, text, _title(properties["Title"]), metadata)


def read_word(source: Input) -> Iterator[Document]:
    import docx
    from docx.oxml.parser import parse_xml

    package = read_zip(source.stream, source.path, "docx")
    with parsing(source.path, "a Word file"):
        file = docx.Document(package)
        notes = [
            parse_xml(link.target_part.blob)
            for link in file.part.rels.values()
            if link.reltype.endswith(("/footnotes", "/endnotes"))
        ]
        text = re.sub(r"\n\s*\n", "\n\n", "".join(map(_text_of, [file.element, *notes]))).strip()
        properties = file.core_properties
        first = next((paragraph for paragraph in file.paragraphs if paragraph.text.strip()), None)
        headed = first and first.style and first.style.name in ("Title", "Heading 1")
        title = first.text if first and headed else _title(properties.title)
        metadata = _described(properties.author, properties.keywords)
    if text:
        yield whole_file(source, text, title, metadata)


def _text_of(root: Any) -> str:
    """Unlike `paragraph.text`, this takes in tables, text boxes and tracked insertions."""
    from lxml import etree

    etree.strip_elements(root, *_COPIES)
    elements = root.iter(*(_WORD + name for name in ("t", *_MARKS)))
    return "".join(_MARKS.get(it.tag.removeprefix(_WORD)) or it.text or "" for it in elements)


def _title(title: str) -> str:
    return "" if _NO_TITLE.fullmatch(title.strip()) else title


def _described(authors: str, keywords: str) -> dict[str, Any]:
    lists = {"authors": as_list(authors, ";"), "keywords": as_list(keywords, ";,")}
    return {name: values for name, values in lists.items() if values}
