"""The paper's three models, each trained on an index's stored documents and thesaurus."""

import logging
from pathlib import Path

from tercet.building.build import learn
from tercet.building.columns import write_columns
from tercet.building.options import BuildOptions
from tercet.building.segments import append_segments
from tercet.errors import InputError
from tercet.index import Index
from tercet.knowledge.graph import ConceptGraph
from tercet.store.manifest import Manifest
from tercet.store.pack import Pack
from tercet.store.snapshot import Snapshot
from tercet.store.transaction import creating
from tercet.store.vocabulary import Vocabulary

MODELS = ("PV", "SD2V", "SD2VR")

_STEPS = 10_000_000


def epochs_for(snapshot: Snapshot) -> int:
    """The paper states none. Ten would leave a small collection's vectors near their start."""
    return min(max(_STEPS // max(snapshot.words.total_length, 1), 10), 30)


def thesaurus_of(snapshot: Snapshot) -> ConceptGraph | None:
    graph = snapshot.graph
    return None if graph is None or graph.mined.all() else graph.without_mined()


def train_models(
    source: Snapshot, folder: Path, epochs: int, seed: int, threads: int
) -> dict[str, Index]:
    """An index for each model. All number their documents alike.

    The paper's claims are about a knowledge source, so mined terms take no part, unless there is
    no thesaurus for them to stand beside.
    """
    thesaurus, models = thesaurus_of(source), {}
    docs = source.live_documents().tolist()
    for name in MODELS:
        logging.getLogger("tercet").info("Training %s.", name)
        has_concepts = name != "PV"
        options = BuildOptions(
            mining=has_concepts and thesaurus is None,
            model=name.lower(),
            overrides={"epochs": epochs, "seed": seed},
            threads=threads,
        )
        manifest = Manifest(source.manifest.language, source.manifest.stop_words, options.saved())
        with source.reading(), creating(folder / name, overwrite=False) as transaction:
            documents = map(source.document, docs)
            append_segments(transaction, manifest, documents, Vocabulary([]), threads)
            write_columns(transaction, manifest)
            if has_concepts:
                manifest.subjects = source.manifest.subjects
                if replies := source.manifest.replies:
                    manifest.replies = transaction.write("replies", Pack(source.folder / replies))
            learn(transaction, manifest, thesaurus if has_concepts else None, options)
            transaction.commit(manifest)
        models[name] = Index.open(folder / name)
        if not len(models[name].collection.space.words):
            raise InputError(
                "The paper's models keep only words that occur more than five times, and this "
                "collection has none. Use a larger one."
            )
    return models
