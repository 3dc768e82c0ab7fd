"""A whole build, in one transaction."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tercet.building.columns import write_columns
from tercet.building.concepts import link_segments, write_knowledge
from tercet.building.encoding import encode_segments
from tercet.building.options import NONE, BuildOptions
from tercet.building.reading import reported_documents
from tercet.building.segments import Distinct, append_segments
from tercet.building.subjects import require_subjects
from tercet.embedding.devices import CPU
from tercet.errors import InputError
from tercet.formats.documents import Sources
from tercet.formats.options import FIELD_OPTIONS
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
    sources: Sources,
    reading: Mapping[str, Any],
    folder: Path,
    analyzer: Analyzer,
    options: BuildOptions,
    *,
    overwrite: bool,
) -> None:
    with creating(folder, overwrite=overwrite) as transaction:
        manifest = Manifest(analyzer.language, sorted(analyzer.stop_words), options.saved())
        manifest.named_fields = {name: reading[name] for name in FIELD_OPTIONS if reading.get(name)}
        thesaurus = adopt_sources(transaction, manifest, options)
        distinct = Distinct(reported_documents(sources, reading))
        append_segments(transaction, manifest, distinct, Vocabulary([]), options.threads)
        if not manifest.segments:
            raise InputError("There are no documents to index.")
        if distinct.repeats:
            _log.info("Repeated records, kept once: %d.", distinct.repeats)
        write_columns(transaction, manifest)
        learn(transaction, manifest, thesaurus, options)
        transaction.commit(manifest)


def adopt_sources(
    transaction: Transaction, manifest: Manifest, options: BuildOptions
) -> ConceptGraph | None:
    """Read what the options name, so that a mistake fails early. Returns the thesaurus."""
    if options.subjects is not None:
        manifest.subjects = options.subjects
    if options.annotations:
        replies = read_replies(options.annotations, options.encoding)
        manifest.replies = transaction.write("replies", replies.arrays)
    if (name := options.encoder) == NONE:
        manifest.encoder = None
    elif name is not None:
        load_encoder(name, options.device)
        manifest.encoder = str(Path(name).absolute()) if Path(name).is_dir() else name
    if not options.thesauri:
        return None
    analyzer = Analyzer(manifest.language, manifest.stop_words)
    thesaurus = read_knowledge(options.thesauri, analyzer, options.encoding)
    synonyms = len(thesaurus.names().concepts) - len(thesaurus)
    _log.info("Concepts read: %s, with %s other names.", f"{len(thesaurus):,}", f"{synonyms:,}")
    return thesaurus


def learn(
    transaction: Transaction,
    manifest: Manifest,
    thesaurus: ConceptGraph | None,
    options: BuildOptions,
) -> None:
    """Add concepts and vectors to segments that have only their text."""
    snapshot = Snapshot(transaction.folder, manifest)
    manifest.built_documents = snapshot.size
    if options.subjects is not None:
        require_subjects(snapshot, options.subjects)
    del snapshot
    if thesaurus is not None or options.mines or manifest.replies or manifest.subjects:
        write_knowledge(transaction, manifest, thesaurus, mining=options.mines)
        link_segments(transaction, manifest, options.threads)
    if manifest.encoder is not None and manifest.segments[0].encoded is None:
        encode_segments(transaction, manifest, load_encoder(manifest.encoder, options.device))
    if options.model != NONE:
        from tercet.building.vectors import train_model  # the trainer is slow to load

        if options.device != CPU:
            _log.info("The model trains on the CPU. Only an encoder can use %s.", options.device)
        train_model(transaction, manifest, options)
