"""Documents from files, folders and Python objects, as one stream."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from tercet.errors import InputError
from tercet.formats import irds, limits
from tercet.formats.fields import FieldMapper, storable
from tercet.formats.files import FilePath, text_codec
from tercet.formats.folders import File, files_at, members
from tercet.formats.kinds import FORMATS, format_named, format_of
from tercet.formats.options import Input, NotDocumentsError, Reading, ReadOptions, ReadReport
from tercet.formats.records import Document
from tercet.progress import Advance, task

__all__ = ["FORMATS", "ReadOptions", "ReadReport", "Source", "Sources", "read_documents"]

Source = FilePath | Mapping[str, Any] | Document
Sources = Source | Iterable[Source]
"""A pandas DataFrame may stand wherever a source does."""


def read_documents(
    sources: Sources,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    report: ReadReport | None = None,
) -> Iterator[Document]:
    """Stream the documents of a source, or of an iterable of them.

    `report` is filled in along the way. Reading no document at all is an error.
    """
    report = report or ReadReport()
    already_read = report.documents
    _check(options)
    single = isinstance(sources, Mapping | os.PathLike | str) or not isinstance(sources, Iterable)
    given: Any = [sources] if single or _is_frame(sources) else sources
    items: Iterator[Any] = iter(given)
    # Leading paths are listed first: a wrong one is refused at once, and the total is known.
    paths, only_paths = [], True
    for item in items:
        if not isinstance(item, str | os.PathLike) or irds.is_dataset(item):
            items, only_paths = chain([item], items), False
            break
        paths.append(Path(item))
    files = files_at(paths, options, report)
    longest = limits.DOCUMENT_CHARACTERS
    with task("Reading", (only_paths and sum(file.size for file in files)) or None) as advance:
        reader = _Reader(options, report, advance)
        for document in chain(reader.files(files), reader.items(items, "those given")):
            if len(document.text) + len(document.title) > longest:
                raise limits.document_too_long(document.origin)
            report.documents += 1
            yield document
    if report.documents == already_read:
        raise _nothing_read(report)


def _check(options: ReadOptions) -> None:
    text_codec(options.encoding)
    if options.format not in (None, *FORMATS):
        raise InputError(
            f"There is no format {options.format!r}. Give --format one of: {', '.join(FORMATS)}."
        )
    if options.date_order not in (None, "dmy", "mdy"):
        raise InputError(f"--date-order must be dmy or mdy, not {options.date_order!r}.")


def _is_frame(item: object) -> bool:
    return hasattr(item, "iloc") and hasattr(item, "columns")


class _Reader:
    def __init__(self, options: ReadOptions, report: ReadReport, advance: Advance) -> None:
        self._options, self._report, self._advance = options, report, advance
        self._met_collection = False

    def items(self, items: Iterable[Any], source: str) -> Iterator[Document]:
        options, mapper = self._options, FieldMapper(self._options)
        place = "record" if source == "those given" else f"{source}, record"
        for number, item in enumerate(items, 1):
            origin = f"{place} {number}"
            if type(item) is dict or isinstance(item, Mapping):
                yield storable(mapper.document(item, origin))
            elif isinstance(item, Document):
                yield storable(replace(item, origin=item.origin or origin))
            elif _is_frame(item):
                from tercet.formats.frames import frame_records

                yield from self.items(frame_records(item, options), "the data frame")
            elif not isinstance(item, str | os.PathLike):
                raise InputError(
                    f"{origin}: {item!r:.80} is not a document. "
                    'Give paths, or dicts such as {"id": "1", "text": "..."}.'
                )
            elif irds.is_dataset(item):
                yield from self.items(irds.dataset_records(item, options), str(item))
            else:
                yield from self.files(files_at([Path(item)], options, self._report))
        mapper.finish(Reading(Path(source), options, self._report))

    def files(self, files: list[File]) -> Iterator[Document]:
        for file in sorted(files, key=lambda file: file.is_companion):
            if file.is_companion and self._met_collection:
                self._skip(file, "it seems to describe the collection; name it to index it")
                self._advance(file.size if file.path.is_file() else 0)
                continue
            already_read = self._report.documents
            try:
                yield from self._archive(file) if file.is_archive else self._file(file)
            except NotDocumentsError as error:
                if file.named or self._report.documents > already_read:
                    raise
                self._skip(file, str(error).removeprefix(str(file.path)).strip(":,. "))

    def _archive(self, file: File) -> Iterator[Document]:
        with ExitStack() as stack:
            try:
                files = stack.enter_context(members(file))
            except InputError as error:
                raise NotDocumentsError(str(error)) from error
            yield from self.files(files)
        self._advance(file.size)

    def _file(self, file: File) -> Iterator[Document]:
        already_read, found = self._report.documents, format_named(file.path)
        try:
            with file.open(self._advance) as stream:
                source = Input(file.path, self._options, self._report, stream, file.name, file.home)
                if (start := stream.peek()) and (found := format_of(source)):
                    yield from found.read(source)
                elif start.strip():
                    raise _unknown(source, start)
        except InputError as error:
            if found and not found.collection:  # one bad letter need not stop a folder
                raise NotDocumentsError(str(error)) from error
            raise
        if found and self._report.documents > already_read:
            self._report.files += 1
            self._met_collection |= found.collection
        else:
            self._skip(file, "it holds no documents")

    def _skip(self, file: File, reason: str) -> None:
        self._report.skipped.append((file.path, reason))


def _unknown(source: Input, start: bytes) -> NotDocumentsError:
    remedy = "To read it as text or as a table, give --format text or --format csv"
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) or not start[1:8:2].strip(b"\0"):
        remedy = "If it is UTF-16 text, give --encoding utf-16"
    return NotDocumentsError(f"{source.path}: its format is not known. {remedy}.")


def _nothing_read(report: ReadReport) -> InputError:
    reasons = [f" {path} was skipped: {reason}." for path, reason in report.skipped[:3]]
    if len(report.skipped) > len(reasons):
        reasons.append(f" So were {len(report.skipped) - len(reasons)} more.")
    return InputError(
        f"No documents were found.{''.join(reasons)} Give text, Markdown, HTML, PDF or Word "
        "files, tables, JSON, reference exports or TREC files, or their folder."
    )
