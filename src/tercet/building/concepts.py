"""Mines a collection's terms, and links its documents to concepts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise

import numpy as np

from tercet import progress
from tercet.arrays import Ints, nest
from tercet.building.annotations import Annotator
from tercet.building.subjects import subject_graph, with_subjects
from tercet.building.workers import in_order
from tercet.cluster import current_cluster
from tercet.knowledge.graph import ConceptGraph
from tercet.knowledge.linker import Linker, Mentions
from tercet.knowledge.mining import mine
from tercet.knowledge.readers.replies import Replies
from tercet.knowledge.sources import combine
from tercet.store.manifest import Manifest
from tercet.store.pack import Pack
from tercet.store.segment import Segment, concept_arrays
from tercet.store.snapshot import Snapshot
from tercet.store.transaction import Transaction
from tercet.strings import StringTable
from tercet.text.numbering import Packed, concatenate
from tercet.text.tokens import Tokens

MINING_TOKENS = 30_000_000
"""A larger collection is mined from an even sample of its documents."""


def _sample(snapshot: Snapshot) -> Tokens:
    total = sum(len(segment.words.ids) for segment in snapshot.segments)
    stride = -(-total // MINING_TOKENS)
    if stride <= 1 and len(snapshot.segments) == 1:
        return snapshot.segments[0].tokens

    def share(segment: Segment) -> Packed:
        tokens = segment.tokens.select(np.arange(0, len(segment), max(stride, 1)))
        segment.release()
        return Packed.of(tokens)

    return concatenate(map(share, snapshot.segments))


def _replies(transaction: Transaction, manifest: Manifest) -> Replies | None:
    return Replies(Pack(transaction.folder / manifest.replies)) if manifest.replies else None


def write_knowledge(
    transaction: Transaction, manifest: Manifest, thesaurus: ConceptGraph | None, *, mining: bool
) -> None:
    """Store the concept graph and its linker, so that their sources can go away."""
    snapshot = Snapshot(transaction.folder, manifest)
    graphs = [] if thesaurus is None else [thesaurus]
    if (replies := _replies(transaction, manifest)) is not None:
        graphs.append(replies.graph)
    if manifest.subjects is not None:
        graphs.append(subject_graph(snapshot, manifest.subjects, combine(graphs)))
    if mining:
        with progress.task("Mining terms"):
            graphs.append(mine(_sample(snapshot), snapshot.analyzer))
    if graphs:
        graph = combine(graphs)
        linker = Linker.build(graph, snapshot.analyzer)
        arrays = nest("graph", graph.arrays) | nest("linker", linker.arrays)
        manifest.knowledge = transaction.write("knowledge", arrays)


_Part = tuple[StringTable, Ints, Ints, Ints]
"""Some documents' forms, ids, gaps and offsets, as they lie in their segment."""


def _parts(segment: Segment, count: int) -> Iterator[_Part]:
    ids, offsets = segment.words.ids, segment.words.offsets
    cuts = offsets.searchsorted(np.linspace(0, len(ids), count, endpoint=False)).tolist()
    for first, last in pairwise([*cuts, len(segment)]):
        span = slice(offsets[first], offsets[last])
        own = offsets[first : last + 1] - offsets[first]
        yield segment.forms, ids[span], segment.text["gaps"][span], own


def _link_part(linker: Linker, part: _Part) -> Mentions:
    return linker.link(Tokens(part[0].tolist(), *part[1:]))


def _mentions(linker: Linker, segments: list[Segment], threads: int) -> Iterator[Mentions]:
    """Threads share a segment. Workers take as much as they can, since each needs all its forms."""
    cluster = current_cluster()
    if cluster is None or not segments:
        return (linker.link(s.tokens, mapper=partial(in_order, threads=threads)) for s in segments)
    count = -(-cluster.slots // len(segments))
    found = cluster.map(_link_part, linker, (p for s in segments for p in _parts(s, count)))
    return (Mentions.joined(list(islice(found, count))) for _ in segments)


def link_segments(transaction: Transaction, manifest: Manifest, threads: int) -> None:
    """Give mentions and concept postings to the segments that have none."""
    snapshot = Snapshot(transaction.folder, manifest)
    linker = snapshot.linker
    if linker is None:
        return
    replies = _replies(transaction, manifest)
    annotator = None if replies is None else Annotator(replies, linker.graph)
    pending = {n: s for n, s in enumerate(snapshot.segments) if s.concepts is None}
    with progress.task("Linking", sum(map(len, pending.values()))) as advance:
        linked = _mentions(linker, list(pending.values()), threads)
        for (number, segment), found in zip(pending.items(), linked, strict=True):
            if annotator is not None:
                found = annotator.apply(segment, found)
            if manifest.subjects is not None:
                found = with_subjects(segment, found, manifest.subjects, linker)
            mentions = found.offsets, found.starts, found.lengths, found.concepts
            arrays = concept_arrays(*mentions, segment.words.title_sizes)
            segment.release()
            name = transaction.write("concepts", arrays)
            manifest.segments[number] = replace(manifest.segments[number], concepts=name)
            advance(len(segment))
    if annotator is not None:
        annotator.report(every_document_seen=len(pending) == len(snapshot.segments))
