"""A snapshot: one committed state of an index, which later writes do not disturb."""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from tercet.arrays import Array, Bools, Floats, Ints, locate, offsets_of, part
from tercet.errors import InputError, TercetError
from tercet.formats.records import Document
from tercet.knowledge.graph import ConceptGraph
from tercet.knowledge.linker import Linker
from tercet.store.columns import Column, field_names
from tercet.store.field import Field, by_segment
from tercet.store.loose import LooseStrings
from tercet.store.manifest import Manifest, damaged, describe_file, read_manifest
from tercet.store.pack import Pack
from tercet.store.segment import Segment
from tercet.store.vocabulary import Vocabulary
from tercet.strings import StringTable
from tercet.text.analyzer import STOP_MARK, Analyzer
from tercet.text.tokens import LETTER_MARK

_DRIFT = 0.2
"""The share of documents added or deleted beyond which retraining is due."""


class Snapshot:
    """Documents are numbered through the segments in order, deleted ones included."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self.analyzer = Analyzer(manifest.language, manifest.stop_words)
        self.vocabulary = Vocabulary([StringTable(Pack(folder / name)) for name in manifest.terms])
        self.segments = [Segment(folder, files) for files in manifest.segments]
        self.bases = offsets_of([len(segment) for segment in self.segments])
        self._base_list: list[int] = self.bases.tolist()
        self.size = self._base_list[-1]
        self.model = Pack(folder / manifest.model) if manifest.model else None
        self.knowledge = Pack(folder / manifest.knowledge) if manifest.knowledge else None
        self._fields = [
            (base, Pack(folder / files.fields))
            for base, files in zip(self._base_list, manifest.segments, strict=False)
            if files.fields
        ]

    @classmethod
    def open(cls, folder: Path) -> "Snapshot":
        manifest = read_manifest(folder)
        while True:
            try:
                for name, entry in manifest.files.items():
                    if (folder / name).stat().st_size != entry["size"]:
                        raise ValueError(f"{name} has the wrong size")
                return cls(folder, manifest)
            except PermissionError:
                raise
            except (OSError, ValueError, LookupError, TypeError, sqlite3.Error) as error:
                # A writer may have committed, and removed the old files, since we read it.
                latest = read_manifest(folder)
                if latest == manifest:
                    raise damaged(folder, _first_fault(folder, manifest) or error) from error
                manifest = latest

    def is_current(self) -> bool:
        try:
            return read_manifest(self.folder) == self.manifest
        except TercetError:
            return False

    def check(self, names: Sequence[str] | None = None) -> None:
        """Verify the checksums of some files, or of all."""
        if fault := _first_fault(self.folder, self.manifest, names):
            if names is None and read_manifest(self.folder) != self.manifest:
                return Snapshot.open(self.folder).check()  # a writer has removed our files
            raise damaged(self.folder, fault)
        return None

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and bool(self.find([id])[0] >= 0)

    def changes(self) -> dict[str, int]:
        """How far the documents have drifted from those of the last build or training."""
        built = self.manifest.built_documents
        added = len(self.live_documents(built))
        deleted = built - (self.words.documents - added)
        return {
            "added_since_training": added,
            "deleted_since_training": deleted,
            "retraining_due": self.words.documents > 0 and added + deleted > _DRIFT * built,
        }

    def live_documents(self, first: int = 0) -> Ints:
        docs = np.arange(first, self.size)
        return docs if self.live is None else docs[self.live[first:]]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Reads are not checksummed, so when one fails, find out whether damage is the cause."""
        try:
            yield
        except TercetError:
            raise
        except Exception:
            if self.is_current():
                self.check()
            raise

    @cached_property
    def live(self) -> Bools | None:
        """Which documents are not deleted; None when none is."""
        if not any(len(segment.deleted) for segment in self.segments):
            return None
        live = np.ones(self.size, np.bool_)
        for base, segment in zip(self._base_list, self.segments, strict=False):
            live[base + segment.deleted] = False
        return live

    @cached_property
    def words(self) -> Field:
        return Field([segment.words for segment in self.segments], self.bases, self.live)

    @cached_property
    def concepts(self) -> Field:
        layers = [segment.concepts for segment in self.segments if segment.concepts is not None]
        return Field(layers, self.bases, self.live)

    @cached_property
    def graph(self) -> ConceptGraph | None:
        return None if self.knowledge is None else ConceptGraph(part("graph", self.knowledge))

    def forgotten(self, concepts: Ints) -> Bools:
        """Which concepts were mined from the text and, after deletions, are in none of it."""
        if self.live is None or self.graph is None:
            return np.zeros(len(concepts), np.bool_)
        mined = np.array(list(map(self.graph.is_mined, concepts.tolist())), np.bool_)
        return np.asarray(mined & (self.concepts.counts(concepts)[0] == 0))

    @cached_property
    def linker(self) -> Linker | None:
        if self.knowledge is None or self.graph is None:
            return None
        return Linker(part("linker", self.knowledge), self.graph, self.analyzer)

    @cached_property
    def field_names(self) -> list[str]:
        return list(dict.fromkeys(name for _, pack in self._fields for name in field_names(pack)))

    def column(self, name: str) -> Column:
        live = np.ones(self.size, np.bool_) if self.live is None else self.live
        return Column(name, self._fields, live)

    @cached_property
    def loose_forms(self) -> list[LooseStrings]:
        return [LooseStrings(segment.forms) for segment in self.segments]

    @cached_property
    def loose_labels(self) -> LooseStrings:
        return LooseStrings(StringTable.build([]) if self.graph is None else self.graph.labels)

    def forms_starting_with(self, prefix: str) -> list[tuple[Segment, Ints]]:
        pairs = zip(self.segments, self.loose_forms, strict=True)
        return [(segment, forms.starting_with(prefix)) for segment, forms in pairs]

    def terms_starting_with(self, prefix: str, *, stop_words: bool = True) -> Ints:
        """Found by the words as written, since a stem may be shorter than the prefix."""
        table = "primary" if stop_words else "words.content"
        found = [segment.text[table][forms] for segment, forms in self.forms_starting_with(prefix)]
        terms = np.unique(np.concatenate(found))
        return terms[terms >= 0]

    def place(self, doc: int) -> tuple[Segment, int]:
        """A document's segment, and its number there."""
        segment = bisect_right(self._base_list, doc) - 1
        return self.segments[segment], doc - self._base_list[segment]

    def id_of(self, doc: int) -> str:
        segment, local = self.place(doc)
        return segment.ids[local]

    def find(self, ids: Sequence[str]) -> Ints:
        """The number of the live document with each id, or -1."""
        docs = np.full(len(ids), -1)
        for base, segment in zip(self._base_list, self.segments, strict=False):
            local = segment.ids.find(ids)
            found = (local >= 0) & (locate(segment.deleted, local) < 0)
            docs[found] = base + local[found]
        return docs

    def number_of(self, id: str) -> int:
        doc = int(self.find([str(id)])[0])
        if doc < 0:
            raise InputError(f"{self.folder} has no document with the id {id!r}.")
        return doc

    def document(self, doc: int) -> Document:
        segment, local = self.place(doc)
        stored, homes = segment.stored, segment.text.get("homes")
        fields = stored.text(local), stored.title(local), stored.metadata(local)
        return Document(segment.ids[local], *fields, home=0 if homes is None else homes.item(local))

    def folders(self) -> dict[int, str]:
        """Each `Document.home`, with the name that starts its files' ids."""
        names = {}
        for segment in self.segments:
            homes, docs = np.unique(segment.text.get("homes", ()), return_index=True)
            for home, doc in zip(homes.tolist(), docs.tolist(), strict=True):
                names[home] = segment.ids[doc].partition("/")[0]
        return names

    def vector_parts(self, name: str) -> list[Array]:
        """One array of the segments' vector packs, a part for each segment."""
        packs = [s.encoded if name == "encoded" else s.vectors for s in self.segments]
        return [pack[name] for pack in packs if pack is not None]

    def products(self, name: str, vector: Floats, docs: Ints | None = None) -> Floats:
        """A vector's dot product with the rows of some documents, or of all."""
        parts = self.vector_parts(name) if docs is None else [self.rows(name, docs)]
        # Not BLAS, whose rounding depends on its threads and on a row's place in the table.
        return np.concatenate([np.vecdot(part, vector.astype(np.float32)) for part in parts])

    def rows(self, name: str, docs: Ints) -> Array:
        """Some documents' rows of `vector_parts(name)`."""
        parts = self.vector_parts(name)
        if len(parts) == 1:
            return parts[0].take(docs, axis=0)
        rows = np.empty((len(docs), *parts[0].shape[1:]), parts[0].dtype)
        for segment, places, local in by_segment(self.bases, docs):
            rows[places] = parts[segment].take(local, axis=0)
        return rows

    def spell(self, terms: Ints) -> list[str]:
        """A readable word for each term: the commonest way that the documents write it."""
        words: dict[int, str] = {}
        for segment in reversed(self.segments):  # the first, and largest, has the last word
            places = locate(segment.words.postings.terms, terms)
            forms = segment.text["spellings"][places[places >= 0]]
            for term, form in zip(terms[places >= 0].tolist(), forms.tolist(), strict=True):
                if form >= 0:
                    word = segment.forms[form]
                    words[term] = word[0].upper() if word.endswith(LETTER_MARK) else word
        return [
            words.get(term) or self.vocabulary[term].removeprefix(STOP_MARK)
            for term in terms.tolist()
        ]


def _first_fault(
    folder: Path, manifest: Manifest, names: Sequence[str] | None = None
) -> str | None:
    for name, entry in manifest.files.items():
        try:
            if (names is None or name in names) and describe_file(folder / name) != entry:
                return f"{name} has been altered or cut short"
        except FileNotFoundError:
            return f"{name} is missing"
    return None
