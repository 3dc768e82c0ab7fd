"""The public `Index`: build, open, change and search."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from tercet import progress
from tercet.arrays import Floats
from tercet.errors import InputError
from tercet.formats.records import Document, Run
from tercet.rankers import DEFAULT_RANKER, ranker_named
from tercet.ranking.collection import Collection
from tercet.ranking.expanded import ExpandedQuery
from tercet.ranking.hits import Hits
from tercet.ranking.operators import Where, checked_text, filtered, typed_query
from tercet.ranking.query import Query
from tercet.ranking.related import Related, related_to_document, related_to_text
from tercet.ranking.remote import rank_all
from tercet.ranking.spelling import completions
from tercet.ranking.syntax import with_operators
from tercet.store.manifest import FORMAT
from tercet.store.snapshot import Snapshot
from tercet.text.analyzer import Analyzer

if TYPE_CHECKING:
    from tercet.formats.documents import Sources
    from tercet.ranking.marked import MarkedDocument
    from tercet.synthesis.document import Synthesis

FilePath = str | os.PathLike[str]


class Index:
    """A searchable collection. It is thread-safe, and sees no changes but its own."""

    def __init__(self, snapshot: Snapshot) -> None:
        with snapshot.reading():
            self.collection = Collection(snapshot)
        self._writing = Lock()

    @classmethod
    def open(cls, path: FilePath) -> "Index":
        return cls(Snapshot.open(Path(path).expanduser().absolute()))

    @classmethod
    def build(
        cls,
        documents: "Sources",
        path: FilePath,
        *,
        knowledge: FilePath | Iterable[FilePath] = (),
        annotations: FilePath | Iterable[FilePath] = (),
        subjects: str | None = None,
        mining: bool = True,
        model: str = "tercet",
        language: str = "english",
        encoder: str | None = None,
        epochs: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        threads: int | None = None,
        device: str = "cpu",
        overwrite: bool = False,
        **reading: Any,
    ) -> "Index":
        """Index and train on paths, or on any iterable of dicts with `id`, `text` and `title`.

        `knowledge` names thesauri, or is "wordnet" or "none". `settings` replace the model's own,
        such as `dimensions`. `reading` takes `encoding`, `format`, `id_field`, `title_field` and
        `text_fields`. `annotations` are saved replies of TagMe or Spotlight, and `subjects` is
        the metadata field that holds subject headings. The encoder runs on `device`.
        """
        from tercet.building.build import build
        from tercet.building.options import BuildOptions, given_options

        given = given_options(
            knowledge=knowledge, annotations=annotations, subjects=subjects, mining=mining,
            model=model, encoder=encoder, epochs=epochs, seed=seed, settings=settings,
            threads=threads, device=device, encoding=reading.get("encoding"),
        )  # fmt: skip
        options = BuildOptions(**given)
        folder = Path(path).expanduser()
        build(documents, reading, folder, Analyzer(language), options, overwrite=overwrite)
        return cls.open(path)

    def add(
        self,
        documents: "Sources",
        *,
        threads: int | None = None,
        moved: bool = False,
        **reading: Any,
    ) -> dict[str, int]:
        """Add documents, replacing by id. Counts those `added`, `replaced` and `unchanged`.

        `moved` says that a folder is the one of its name that was indexed from another place.
        """
        from tercet.building.changes import add

        with self._writing:
            counts = add(self.snapshot.folder, documents, reading, threads, moved=moved)
            self._reopen()
        return counts

    def delete(self, ids: str | Iterable[str]) -> int:
        """Delete documents, and count them. If an id is unknown, none is deleted."""
        from tercet.building.changes import delete

        with self._writing:
            count = delete(self.snapshot.folder, ids)
            self._reopen()
        return count

    def train(
        self,
        *,
        knowledge: FilePath | Iterable[FilePath] = (),
        annotations: FilePath | Iterable[FilePath] = (),
        epochs: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        """Retrain and compact from the stored text. What is not given stays as it was.

        `options` are `build`'s `subjects`, `mining`, `model`, `encoder`, `threads`, `device` and
        `encoding`.
        """
        from tercet.building.options import given_options
        from tercet.building.retraining import retrain

        options |= {"epochs": epochs, "seed": seed, "settings": settings}
        given = given_options(knowledge=knowledge, annotations=annotations, **options)
        with self._writing:
            retrain(self.snapshot.folder, given)
            self._reopen()

    def _reopen(self) -> None:
        self.collection = self.open(self.snapshot.folder).collection

    @property
    def snapshot(self) -> Snapshot:
        return self.collection.snapshot

    def __len__(self) -> int:
        return self.snapshot.words.documents

    def __contains__(self, id: object) -> bool:
        return id in self.snapshot

    def __repr__(self) -> str:
        return f"Index({str(self.snapshot.folder)!r})"

    def is_current(self) -> bool:
        """Whether the folder still holds the state that this object shows."""
        return self.snapshot.is_current()

    def search(
        self,
        query: str | ExpandedQuery,
        k: int = 10,
        ranker: str = DEFAULT_RANKER,
        *,
        where: Where = (),
        **settings: Any,
    ) -> Hits:
        """The best `k` documents. `settings` are the ranker's own, such as `k1=0.9`.

        The query may hold "phrases", +required and -excluded words, and a prefix*. `where` is a
        filter or a list of them, such as "year>=1999" or "concept=Heart Diseases".
        """
        collection, chosen = self.collection, ranker_named(ranker, settings)
        snapshot = collection.snapshot
        with snapshot.reading():
            parsed = typed_query(snapshot, query, filtered(snapshot, where))
            return Hits(collection, parsed, chosen.rank(collection, parsed, _count(k)))

    def search_many(
        self,
        queries: Iterable[str],
        k: int = 10,
        ranker: str = DEFAULT_RANKER,
        *,
        where: Where = (),
        operators: bool = True,
        **settings: Any,
    ) -> list[Hits]:
        """One list of hits for each query, as `search` would give them.

        Without `operators`, quotes, signs and stars are only punctuation.
        """
        if isinstance(queries, str | Mapping):
            raise InputError("search_many takes a list of queries. For topics with ids, use run.")
        collection, chosen = self.collection, ranker_named(ranker, settings)
        snapshot, k = collection.snapshot, _count(k)
        texts, results = list(map(checked_text, queries)), []
        special = with_operators(texts) if operators else set()
        with snapshot.reading(), progress.task("Searching", len(texts)) as advance:
            allowed = filtered(snapshot, where)
            plain = [text for text in texts if text not in special]
            rankings = rank_all(chosen, collection, plain, allowed, k)
            for text in texts:
                if text in special:
                    parsed = typed_query(snapshot, text, allowed)
                    results.append(Hits(collection, parsed, chosen.rank(collection, parsed, k)))
                else:
                    results.append(Hits(collection, text, next(rankings)))
                advance()
        return results

    def run(
        self,
        topics: FilePath | Mapping[str, str],
        k: int = 1000,
        ranker: str = DEFAULT_RANKER,
        *,
        where: Where = (),
        operators: bool = False,
        topic_field: str = "title",
        encoding: str = "utf-8",
        rerank: FilePath | Run | None = None,
        run_weight: float | None = None,
        **settings: Any,
    ) -> Run:
        """Answer a file or a dict of topics, for `tercet.evaluate` or `tercet.write_run`.

        With `rerank`, another engine's run, each topic's hits are reordered as by `Index.rerank`.
        """
        from tercet.formats.topics import read_topics

        if not isinstance(topics, Mapping):
            topics = read_topics(topics, topic_field, encoding)
        if rerank is not None:
            from tercet.ranking.reranking import hits_by_topic

            lists = hits_by_topic(self.snapshot, topics, rerank, encoding)
            settings |= {"where": where, "operators": operators}
            results = [
                self.rerank(text, hits, k, ranker, run_weight=run_weight, **settings)
                for text, hits in zip(topics.values(), lists, strict=True)
            ]
        elif run_weight is not None:
            raise InputError("A run's weight needs a run to re-rank. Give --rerank RUN too.")
        else:
            results = self.search_many(
                topics.values(), k, ranker, where=where, operators=operators, **settings
            )
        return {
            topic: dict(zip(hits.ids, hits.scores, strict=True))
            for topic, hits in zip(topics, results, strict=True)
        }

    def rerank(
        self,
        query: str,
        hits: Mapping[str, float],
        k: int | None = None,
        ranker: str = DEFAULT_RANKER,
        *,
        run_weight: float | None = None,
        where: Where = (),
        operators: bool = False,
        **settings: Any,
    ) -> Hits:
        """Reorder another engine's hits, given as id to score. Ids that the index lacks go.

        `run_weight` is the share of that engine's score beside the ranker's.
        """
        from tercet.ranking.reranking import rerank_hits

        collection, chosen = self.collection, ranker_named(ranker, settings)
        snapshot, text = collection.snapshot, checked_text(query)
        with snapshot.reading():
            allowed = filtered(snapshot, where)
            parsed = (typed_query if operators else Query)(snapshot, text, allowed)
            count = len(hits) if k is None else _count(k)
            ranking = rerank_hits(collection, parsed, hits, chosen, run_weight, count)
            return Hits(collection, parsed, ranking)

    def complete(self, prefix: str, k: int = 8) -> list[str]:
        """Words and concept labels that finish what has been typed, commonest first."""
        snapshot = self.snapshot
        with snapshot.reading():
            return completions(snapshot, checked_text(prefix), _count(k))

    def fields(self) -> dict[str, dict[str, Any]]:
        """Each metadata field's `kind` and how many `documents` have it.

        A "number" or a "date" has `min` and `max`. A "text" has its count of `distinct` values,
        and the commonest `values` with their counts.
        """
        from tercet.ranking.filters import describe_fields

        snapshot = self.snapshot
        with snapshot.reading():
            return describe_fields(snapshot)

    def document(self, id: str) -> Document:
        snapshot = self.snapshot
        with snapshot.reading():
            return snapshot.document(snapshot.number_of(id))

    def marked(self, id: str, query: str = "", *, limit: int | None = None) -> "MarkedDocument":
        """A document with its concepts, and the query's words, as spans of characters."""
        from tercet.ranking.marked import marked_document

        collection = self.collection
        with (snapshot := collection.snapshot).reading():
            words = typed_query(snapshot, query, None).words
            if collection.has_vectors:
                words += collection.space.variants(words.ids)[1]
            return marked_document(snapshot, snapshot.number_of(id), words.ids, limit)

    def related(self, text: str | None = None, *, doc: str | None = None, k: int = 10) -> Related:
        """The words, concepts and documents nearest to a text, or to the document with an id."""
        collection = self.collection
        with collection.snapshot.reading():
            if text is not None and doc is None:
                return related_to_text(
                    collection, Query(collection.snapshot, checked_text(text)), _count(k)
                )
            if doc is not None and text is None:
                return related_to_document(
                    collection, collection.snapshot.number_of(doc), _count(k)
                )
        raise InputError("Give either a text or a document's id.")

    def synthesize(
        self,
        query: str,
        *,
        generator: str | None = None,
        documents: Iterable[str] | None = None,
        k: int = 10,
        seed: int = 0,
        device: str | None = None,
        where: Where = (),
    ) -> "Synthesis":
        """Write a document for a query, from the top `k` hits or from the documents with these ids.

        `generator` is "word-lstm", "char-lstm" or "count". The default is the first, or the last
        where PyTorch is not installed.
        """
        from tercet.synthesis.document import request, synthesize
        from tercet.synthesis.generators import generator_named

        chosen = generator_named(generator, seed, device)
        hits = self.search(query, k, where=where)
        return synthesize(hits.collection, chosen, *request(hits, documents))

    def export(self, kind: str, path: FilePath | None = None) -> tuple[list[str], Floats]:
        """The names and unit vectors of the "words", "concepts" or "documents", all in one space.

        With a path they are also written: `.npz` or `.npy` for NumPy, `.bin` or text for word2vec.
        """
        from tercet.ranking.export import named_vectors, write_vectors

        with self.snapshot.reading():
            names, vectors = named_vectors(self.collection, kind)
        if path is not None:
            write_vectors(names, vectors, Path(path))
        return names, vectors

    def info(self) -> dict[str, Any]:
        snapshot = self.snapshot
        manifest = snapshot.manifest
        with snapshot.reading():
            return {
                "format": FORMAT,
                "documents": snapshot.words.documents,
                "words": snapshot.words.distinct_terms(),
                "concepts": snapshot.concepts.distinct_terms(),
                "known_concepts": 0 if snapshot.graph is None else len(snapshot.graph),
                "tokens": snapshot.words.total_length,
                "language": manifest.language,
                **manifest.settings,
                "encoder": manifest.encoder,
                "training": manifest.training,
                **snapshot.changes(),
                "segments": len(snapshot.segments),
                "bytes": sum(entry["size"] for entry in manifest.files.values()),
            }

    def check(self) -> None:
        """Verify every checksum; raises an error that names the first damaged file."""
        self.snapshot.check()


def _count(k: object) -> int:
    if not isinstance(k, Integral) or int(k) < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
    return int(k)
