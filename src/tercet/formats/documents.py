"""Documents from files, folders and Python objects, as one stream."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from tercet.errors import InputError
from tercet.formats import jsonl, trec
from tercet.formats.fields import FieldMapper, storable
from tercet.formats.files import FilePath, find_file, open_binary, plain_name, text_codec
from tercet.formats.options import ReadOptions, ReadReport
from tercet.formats.records import Document
from tercet.progress import Advance, task

__all__ = ["FORMATS", "ReadOptions", "ReadReport", "Source", "Sources", "read_documents"]

Source = FilePath | Mapping[str, Any] | Document
Sources = Source | Iterable[Source]


@dataclass(frozen=True)
class Format:
    description: str
    read: Callable[[io.BufferedReader, Path, ReadOptions], Iterator[Document]]
    suffixes: tuple[str, ...] = ()
    opening: re.Pattern[str] | None = None
    """How a file of this format begins, for one whose name does not tell."""


FORMATS = {
    "jsonl": Format("JSON Lines", jsonl.read, (".jsonl", ".ndjson"), jsonl.OPENING),
    "trec": Format("TREC SGML", trec.read, (), trec.OPENING),
}


@dataclass(frozen=True)
class _File:
    path: Path
    size: int
    named: bool
    """Named by the user, so it must be read; one found in a folder may be skipped."""


def read_documents(
    sources: Sources,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    report: ReadReport | None = None,
) -> Iterator[Document]:
    """Stream the documents of a path, or of an iterable of paths, dicts and Documents.

    `report` is filled in along the way. Reading no document at all is an error.
    """
    report = report or ReadReport()
    already_read = report.documents
    if options.format not in (None, *FORMATS):
        raise InputError(
            f"There is no format {options.format!r}. Give --format one of: {', '.join(FORMATS)}."
        )
    single = isinstance(sources, str | os.PathLike | Mapping | Document)
    items: Iterator[Any] = iter([sources] if single else sources)  # type: ignore[arg-type,list-item]
    # Leading paths are listed first: a wrong one is refused at once, and the total is known.
    files: list[_File] = []
    total = None
    for item in items:
        if not isinstance(item, str | os.PathLike):
            items = chain([item], items)
            break
        files += _files_at(Path(item), report)
    else:
        total = sum(file.size for file in files) or None
    with task("Reading", total) as advance:
        for file in files:
            yield from _read_file(file, options, report, advance)
        yield from _read_items(items, options, report, advance)
    if report.documents == already_read:
        raise _nothing_read(report)


def _read_items(
    items: Iterator[Any], options: ReadOptions, report: ReadReport, advance: Advance
) -> Iterator[Document]:
    mapper = FieldMapper(options)
    for number, item in enumerate(items, 1):
        if isinstance(item, str | os.PathLike):
            for file in _files_at(Path(item), report):
                yield from _read_file(file, options, report, advance)
            continue
        origin = f"record {number}"
        if isinstance(item, Mapping):
            document = mapper.document(item, origin)
        elif isinstance(item, Document):
            document = item if item.origin else replace(item, origin=origin)
        else:
            raise InputError(
                f"{origin}: {item!r:.80} is not a document. "
                'Give paths, or dicts such as {"id": "1", "text": "..."}.'
            )
        report.documents += 1
        yield storable(document)
    mapper.finish("those given")


def _read_file(
    file: _File, options: ReadOptions, report: ReadReport, advance: Advance
) -> Iterator[Document]:
    already_read = report.documents
    with open_binary(file.path, advance) as stream:
        start = stream.peek()
        if found := _format_of(file.path, start, options):
            for document in found.read(stream, file.path, options):
                report.documents += 1
                yield document
    if report.documents > already_read:
        report.files += 1
    elif found or not start.strip():
        report.skipped.append((file.path, "it holds no documents"))
    else:
        reason = f"it is not {' or '.join(known.description for known in FORMATS.values())}"
        if b"\0" in start:
            reason += f" in {options.encoding} (for UTF-16 text, give --encoding utf-16)"
        if file.named:
            raise InputError(
                f"{file.path} cannot be read: {reason}. Convert it to JSON Lines, with an "
                'object such as {"id": "1", "text": "..."} on each line.'
            )
        report.skipped.append((file.path, reason))


def _format_of(path: Path, start: bytes, options: ReadOptions) -> Format | None:
    if options.format:
        return FORMATS[options.format]
    opening = start.decode(text_codec(options.encoding), "ignore").lstrip("\ufeff")
    by_name = (known for known in FORMATS.values() if plain_name(path).endswith(known.suffixes))
    by_text = (
        known for known in FORMATS.values() if known.opening and known.opening.match(opening)
    )
    return next(chain(by_name, by_text), None)


def _files_at(path: Path, report: ReadReport) -> list[_File]:
    try:
        if path.is_dir():
            return list(_walk(path, report, set()))
        return [_File(path, path.stat().st_size, named=True)]
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"{getattr(error, 'filename', path)!s:.300} cannot be read: "
            f"{getattr(error, 'strerror', error)}. Check the path and its permissions."
        ) from error


def _walk(folder: Path, report: ReadReport, visited: set[Path]) -> Iterator[_File]:
    """A folder's files in order of name, without hidden ones. BEIR's gives only its corpus."""
    visited.add(folder.resolve())
    corpus = find_file(folder, "corpus.jsonl")
    if corpus and (find_file(folder, "queries.jsonl") or (folder / "qrels").is_dir()):
        yield _File(corpus, corpus.stat().st_size, named=True)
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_file():
            yield _File(path, path.stat().st_size, named=False)
        elif not path.is_dir():
            report.skipped.append((path, "it is a broken link or not an ordinary file"))
        elif path.resolve() not in visited:
            yield from _walk(path, report, visited)


def _nothing_read(report: ReadReport) -> InputError:
    reasons = [f" {path} was skipped: {reason}." for path, reason in report.skipped[:3]]
    if len(report.skipped) > len(reasons):
        reasons.append(f" So were {len(report.skipped) - len(reasons)} more.")
    formats = " or ".join(known.description for known in FORMATS.values())
    return InputError(
        f"No documents were found.{''.join(reasons)} Give files of {formats}, or their folder."
    )
