"""Reads a build's sources, and says what was read and what was skipped."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from tercet.formats.documents import Sources, read_documents
from tercet.formats.options import ReadOptions, ReadReport
from tercet.formats.records import Document

_log = logging.getLogger("tercet")


def reported_documents(sources: Sources, options: Mapping[str, Any]) -> Iterator[Document]:
    report = ReadReport()
    yield from read_documents(sources, ReadOptions(**options), report)
    for path, reason in report.skipped:
        _log.warning("Skipped %s: %s.", path, reason)
    for note in report.notes:
        _log.warning("%s", note)
    _log.info("Documents read: %s.", f"{report.documents:,}")
