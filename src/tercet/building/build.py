"""A whole build, in one transaction."""

import logging
from collections.abc import Iterable
from pathlib import Path

from tercet.building.columns import write_columns
from tercet.building.concepts import link_segments, write_knowledge
from tercet.building.encoding import encode_segments
from tercet.building.options import NONE, BuildOptions
from tercet.building.segments import Distinct, append_segments
from tercet.building.subjects import require_subjects
from tercet.errors import InputError
from tercet.formats.records import Document
from tercet.knowledge.graph import ConceptGraph
from tercet.knowledge.readers.replies import read_replies
from tercet.knowledge.sources import read_knowledge
from tercet.ranking.encoder import load_encoder
from tercet.store.manifest import Manifest
from tercet.store.snapshot import Snapshot
from tercet.store.transaction import Transaction, creating
from tercet.store.vocabulary import Vocabulary
from tercet.text.analyzer import Analyzer

_log = logging.getLogger("tercet")


def build(
    documents: Iterable[Document],
    folder: Path,
    analyzer: Analyzer,
    options: BuildOptions,
    *,
    overwrite: bool,
) -> None:
    with creating(folder, overwrite=overwrite) as transaction:
        thesaurus = None
        if options.thesauri:
            thesaurus = read_knowledge(options.thesauri, analyzer, options.encoding)
        manifest = Manifest(analyzer.language, sorted(analyzer.stop_words), options.saved())
        manifest.subjects = options.subjects
        if options.annotations:
            replies = read_replies(options.annotations, options.encoding)
            manifest.replies = transaction.write("replies", replies.arrays)
        if options.encoder is not None:
            load_encoder(options.encoder)  # a wrong name should fail before the long work
            is_folder = Path(options.encoder).is_dir()
            manifest.encoder = (
                str(Path(options.encoder).absolute()) if is_folder else options.encoder
            )
        distinct = Distinct(documents)
        append_segments(transaction, manifest, distinct, Vocabulary([]), options.threads)
        if not manifest.segments:
            raise InputError("There are no documents to index.")
        if distinct.repeats:
            _log.info("Repeated records, kept once: %d.", distinct.repeats)
        write_columns(transaction, manifest)
        if options.subjects is not None:
            require_subjects(Snapshot(transaction.folder, manifest), options.subjects)
        learn(transaction, manifest, thesaurus, options)
        transaction.commit(manifest)


def learn(
    transaction: Transaction,
    manifest: Manifest,
    thesaurus: ConceptGraph | None,
    options: BuildOptions,
) -> None:
    """Add concepts and vectors to segments that have only their text."""
    if thesaurus is not None or options.mines or manifest.replies or manifest.subjects:
        write_knowledge(transaction, manifest, thesaurus, mining=options.mines)
        link_segments(transaction, manifest, options.threads)
    if options.model != NONE:
        from tercet.building.vectors import train_model  # SciPy and the trainer are slow to load

        train_model(transaction, manifest, options)
    if manifest.encoder is not None:
        encode_segments(transaction, manifest, load_encoder(manifest.encoder))
