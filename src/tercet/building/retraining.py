"""Builds an index again from its own stored text, without its deleted documents."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tercet import progress
from tercet.building.build import adopt_sources, learn
from tercet.building.columns import write_columns
from tercet.building.merging import write_rows
from tercet.building.options import BuildOptions
from tercet.building.segments import append_segments
from tercet.errors import InputError
from tercet.formats.records import Document
from tercet.store.manifest import Manifest
from tercet.store.snapshot import Snapshot
from tercet.store.transaction import changing
from tercet.store.vocabulary import Vocabulary


def retrain(folder: Path, given: Mapping[str, Any]) -> None:
    """`given` holds the fields of `BuildOptions` that are to replace the stored ones."""
    with changing(folder) as (transaction, old):
        before = Snapshot.open(folder)
        if not before.words.documents:
            raise InputError(
                f"{folder} has no documents to train on. Add some first or, to be rid of the "
                "deleted ones' text, remove the folder."
            )
        overrides = old.settings["overrides"] | given.get("overrides", {})
        options = BuildOptions(**{**old.settings, **given, "overrides": overrides})
        before.check()  # or damage would get a fresh checksum
        manifest = Manifest(old.language, old.stop_words, options.saved())
        manifest.encoder, manifest.replies = old.encoder, old.replies
        manifest.subjects, manifest.named_fields = old.subjects, old.named_fields
        if "knowledge" in given:
            thesaurus = adopt_sources(transaction, manifest, options)
        else:
            adopt_sources(transaction, manifest, replace(options, knowledge=()))
            thesaurus = None if before.graph is None else before.graph.without_mined() or None
        append_segments(transaction, manifest, _stored(before), Vocabulary([]), options.threads)
        write_columns(transaction, manifest)
        if old.encoder is not None and manifest.encoder == old.encoder:
            encoded = before.rows("encoded", before.live_documents())
            write_rows(transaction, manifest, "encoded", {"encoded": encoded})
        learn(transaction, manifest, thesaurus, options)
        transaction.commit(manifest)


def _stored(snapshot: Snapshot) -> Iterator[Document]:
    with progress.task("Reading", snapshot.words.documents) as advance:
        for doc in snapshot.live_documents().tolist():
            yield snapshot.document(doc)
            advance()
