"""Bibliographic exports: RIS, MEDLINE and PubMed XML.

A PubMed record gives the same document in either of its forms, so that exports may overlap.
"""

import datetime
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from tercet.errors import InputError
from tercet.formats import limits
from tercet.formats.cells import as_list, month_number
from tercet.formats.fields import FieldMapper, content_id
from tercet.formats.files import as_text, lines_of, parsing
from tercet.formats.options import Input
from tercet.formats.records import Document

_Tags = dict[str, list[str]]

_RIS_TAG = re.compile(r"\s*([A-Z][A-Z0-9])\s{1,2}[-–](?:\s|$)")
_MEDLINE_TAG = re.compile(r"(?=.{4}[-–])([A-Z]{2,4})\s*[-–](?:\s|$)")
_DATE = re.compile(r"(\d{4})(?:[-/ ]([A-Za-z]{3}|\d\d?\b)(?:[-/ ](\d\d?)\b)?)?", re.ASCII)
_DOI_PREFIX = re.compile(r"(?i)^(https?://(dx\.)?doi\.org/|doi:\s*)")


def read_ris(source: Input) -> Iterator[Document]:
    return _documents(_tagged(source, _RIS_TAG, "TY", "ER"), source, _ris_record)


def read_medline(source: Input) -> Iterator[Document]:
    return _documents(_tagged(source, _MEDLINE_TAG, "PMID", None), source, _medline_record)


def read_pubmed(source: Input) -> Iterator[Document]:
    return _documents(_articles(source), source, _medline_record)


def _documents(found: Iterable[tuple[int, _Tags]], source: Input, make: Any) -> Iterator[Document]:
    mapper = FieldMapper(source.options)
    for line, tags in found:
        record = {name: value for name, value in make(tags).items() if value}
        if not source.options.id_field and make is _ris_record:
            # ID is left alone: it counts from 1 in each library, so it would clash.
            record["id"] = record.get("doi") or record.get("accession") or content_id(record)
        yield mapper.document({"text": ""} | record, f"{source.path}, line {line}")
    mapper.finish(source)


def _tagged(
    source: Input, form: re.Pattern[str], first: str, last: str | None
) -> Iterator[tuple[int, _Tags]]:
    """Each record's first line and values. A value's own lines are joined by line ends."""
    start = size = 0
    fields: list[tuple[str, list[str]]] = []
    with as_text(source.stream, source.path, source.options.encoding) as text:
        for number, line in enumerate(lines_of(text, source.path), 1):
            found = form.match(line := line.lstrip("\ufeff").rstrip())
            tag = found[1] if found else None
            if fields and tag in (first, last or first):
                yield start, _gathered(fields)
                fields = []
            if tag == first:
                start, size = number, 0
            elif not fields:
                if tag and tag not in (last, "EF") and start:
                    raise InputError(
                        f"{source.path}, line {number}: this {tag} is in no record. "
                        f"Begin each record with its {first} line."
                    )
                continue
            if found:
                fields.append((found[1], [line[found.end() :].strip()]))
            elif line:
                fields[-1][1].append(line.strip())
            if (size := size + len(line) + 1) > limits.LINE_CHARACTERS:
                raise limits.document_too_long(f"{source.path}, line {start}")
    if fields and last:
        raise InputError(
            f"{source.path}, line {start}: this record has no {last} line. "
            "Add one or, if the file is truncated, export it again."
        )
    if fields:
        yield start, _gathered(fields)


def _gathered(fields: Iterable[tuple[str, list[str]]]) -> _Tags:
    tags: _Tags = {}
    for tag, lines in fields:
        if value := "\n".join(lines).strip():
            tags.setdefault(tag, []).append(value)
    return tags


def _all(tags: _Tags, *names: str) -> list[str]:
    """The values of the first of these tags that is there, each on one line."""
    values = next((tags[name] for name in names if name in tags), [])
    return [" ".join(value.split()) for value in values]


def _one(tags: _Tags, *names: str) -> str:
    return next(iter(_all(tags, *names)), "")


def _ris_record(tags: _Tags) -> dict[str, Any]:
    return {
        "title": _one(tags, "TI", "T1", "CT", "BT"),
        "text": "\n\n".join(_all(tags, "AB", "N2")),
        "authors": _all(tags, "AU", "A1"),
        "journal": _one(tags, "JF", "T2", "JO", "JA"),
        **_dated(_one(tags, "PY", "Y1"), _one(tags, "DA")),
        "doi": _DOI_PREFIX.sub("", _one(tags, "DO")),
        "keywords": [word for value in tags.get("KW", []) for word in as_list(value, "\n;")],
        "types": _all(tags, "TY"),
        "language": _all(tags, "LA"),
        "url": _one(tags, "UR"),
        "accession": _one(tags, "AN"),
        "reference": _one(tags, "ID"),
    }


def _medline_record(tags: _Tags) -> dict[str, Any]:
    links = _all(tags, "AID") + _all(tags, "LID")
    return {
        "pmid": _one(tags, "PMID"),
        "title": _one(tags, "TI", "BTI", "TT"),
        "text": " ".join(_all(tags, "AB", "OAB")),
        "authors": _all(tags, "FAU", "AU") + _all(tags, "CN"),
        "journal": _one(tags, "JT", "TA"),
        **_dated(_one(tags, "DP")),
        "doi": next((link[:-6] for link in links if link.endswith(" [doi]")), ""),
        "mesh": [heading.partition("/")[0].lstrip("*") for heading in _all(tags, "MH")],
        "keywords": [word.lstrip("*") for word in _all(tags, "OT")],
        "types": _all(tags, "PT"),
        "language": _all(tags, "LA"),
    }


def _dated(*texts: str) -> dict[str, Any]:
    """The year, and an ISO date as exact as the record's: 1999, 1999-03 or 1999-03-04."""
    dates = []
    for year, month, day in (found.groups() for found in map(_DATE.search, texts) if found):
        dates.append(year)
        with suppress(ValueError):
            date = datetime.date(int(year), month_number(month or ""), int(day or 1))
            dates.append(date.isoformat()[: 10 if day else 7])
    if not dates:
        return {}
    same_year = (date for date in dates if date[:4] == dates[0])
    return {"year": int(dates[0]), "date": max(same_year, key=len)}


_XML_PATHS = {
    "PMID": "*/PMID",
    "TI": ".//ArticleTitle",
    "BTI": ".//BookTitle",
    "TT": ".//VernacularTitle",
    "CN": ".//Author/CollectiveName",
    "JT": ".//Journal/Title",
    "MH": ".//MeshHeading/DescriptorName",
    "OT": ".//Keyword",
    "PT": ".//PublicationType",
    "LA": ".//Language",
}


def _articles(source: Input) -> Iterator[tuple[int, _Tags]]:
    from lxml import etree

    names = ("PubmedArticle", "PubmedBookArticle")
    with parsing(source.path, "PubMed XML"):
        for _, article in etree.iterparse(source.stream, tag=names, resolve_entities=False):
            tags = _as_medline(article)
            if "PMID" not in tags:
                raise InputError(
                    f"{source.path}, line {article.sourceline}: this article has no PMID. Add one."
                )
            yield article.sourceline, tags
            article.clear()


def _as_medline(article: Any) -> _Tags:
    def text(element: Any) -> str:
        return "".join(element.itertext())

    def parts(path: str) -> list[str]:
        found = article.iterfind(path)
        return [f"{it.get('Label')}: {text(it)}" if it.get("Label") else text(it) for it in found]

    tags = {tag: list(map(text, article.iterfind(path))) for tag, path in _XML_PATHS.items()}
    tags["AB"] = parts(".//Abstract/AbstractText")
    tags["OAB"] = parts(".//OtherAbstract/AbstractText")
    tags["DP"] = [" ".join(map(text, article.iterfind(".//PubDate/*")))]
    tags["FAU"] = [
        ", ".join(filter(None, (author.findtext("LastName"), author.findtext("ForeName"))))
        for author in article.xpath(".//AuthorList[not(@Type='editors')]/Author")
    ]
    links = article.xpath("*/ArticleIdList/*[@IdType='doi'] | .//ELocationID[@EIdType='doi']")
    tags["AID"] = [f"{text(link)} [doi]" for link in links]
    return _gathered((tag, [value]) for tag, values in tags.items() for value in values)
