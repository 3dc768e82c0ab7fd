"""Search results. Nothing is read from the stored text until it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, wraps
from typing import Any, TextIO, TypeVar, overload

from tercet.ranking.collection import Collection
from tercet.ranking.expanded import ExpandedQuery
from tercet.ranking.query import Query
from tercet.ranking.ranker import Ranking
from tercet.ranking.semantic import NO_VECTOR
from tercet.ranking.snippets import Highlighter, Snippet, Span
from tercet.ranking.spelling import suggestion
from tercet.ranking.terms import Terms

Result = TypeVar("Result")


class Hit:
    """One document that a search found."""

    __slots__ = ("_hits", "_place", "_snippet", "number", "score")

    def __init__(self, hits: "Hits", place: int, number: int, score: float) -> None:
        self._hits = hits
        self._place = place
        self._snippet: Snippet | None = None
        self.number = number
        """The document's number in the snapshot that was searched."""
        self.score = score

    @property
    def id(self) -> str:
        return self._hits.ids[self._place]

    @property
    def title(self) -> str:
        return str(self._stored("title"))

    @property
    def text(self) -> str:
        return str(self._stored("text"))

    @property
    def metadata(self) -> dict[str, Any]:
        return dict(self._stored("metadata"))

    @property
    def snippet(self) -> str:
        """Plain text; `highlights` says which parts of it matched."""
        return self._excerpt().text

    @property
    def highlights(self) -> list[Span]:
        return self._excerpt().highlights

    @property
    def parts(self) -> dict[str, float]:
        """The score, by where it came from."""
        parts = self._hits.ranking.parts
        if parts is None:
            return {"words": self.score}
        return {name: float(shares[self._place]) for name, shares in parts.items()}

    def todict(self) -> dict[str, Any]:
        names = ("id", "score", "title", "snippet", "highlights", "metadata")
        return {name: getattr(self, name) for name in names}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self.score) == (other.id, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"

    def _stored(self, column: str) -> Any:
        snapshot = self._hits.collection.snapshot
        with snapshot.reading():
            segment, local = snapshot.place(self.number)
            return getattr(segment.stored, column)(local)

    def _excerpt(self) -> Snippet:
        if self._snippet is None:
            hits = self._hits
            with hits.collection.snapshot.reading():
                self._snippet = hits.highlighter.snippet(self.number)
        return self._snippet


def _reading(method: Callable[["Hits"], Result]) -> Callable[["Hits"], Result]:
    """For what reads the index after the search, so that damage is named then too."""

    @wraps(method)
    def guarded(hits: "Hits") -> Result:
        with hits.collection.snapshot.reading():
            return method(hits)

    return guarded


class Hits(Sequence[Hit]):
    """A read-only list of hits, best first."""

    def __init__(self, collection: Collection, query: Query | str, ranking: Ranking) -> None:
        self.collection = collection
        self.ranking = ranking
        self._query = query

    @cached_property
    def query(self) -> Query:
        given = self._query
        return given if isinstance(given, Query) else Query(self.collection.snapshot, given)

    @cached_property
    def ids(self) -> list[str]:
        with self.collection.snapshot.reading():
            return list(map(self.collection.snapshot.id_of, self.ranking.docs.tolist()))

    @property
    def scores(self) -> list[float]:
        return list(self.ranking.scores.tolist())

    @property
    @_reading
    def concepts(self) -> list[str]:
        """The labels of the concepts that the query names."""
        graph = self.collection.snapshot.graph
        if graph is None:
            return []
        return [graph.labels[concept] for concept in self.query.concepts.ids.tolist()]

    @cached_property
    @_reading
    def expanded(self) -> ExpandedQuery:
        """The query as the ranker understood it, to edit and pass to `Index.search`."""
        snapshot, query = self.collection.snapshot, self.query
        earlier = query.edited or ExpandedQuery(query.typed)

        def written(terms: Terms, given: dict[str, float]) -> dict[str, float]:
            weights = dict(zip(snapshot.spell(terms.ids), terms.weights.tolist(), strict=True))
            return weights | {word: 0.0 for word, weight in given.items() if not weight}

        concepts = dict(earlier.concepts)
        if snapshot.graph is not None:
            concepts |= {snapshot.graph.ids[c]: w for c, w in query.concepts.todict().items()}
        expansion = written(self.ranking.expansion, earlier.expansion)
        words = written(query.words, earlier.words)
        return ExpandedQuery(query.typed, words, concepts, expansion, earlier.relevant)

    @_reading
    def explain(self) -> dict[str, Any]:
        """The expanded query, its concepts' labels, and the typed words that no document has."""
        expanded, graph = self.expanded, self.collection.snapshot.graph
        labels = {}
        if graph is not None:
            labels = {graph.ids[c]: graph.labels[c] for c in self.query.concepts.ids.tolist()}
        return {"query": expanded.todict(), "labels": labels, "unknown": self.query.unknown}

    def todict(self, *, explain: bool = False) -> dict[str, Any]:
        hits = [hit.todict() | ({"parts": hit.parts} if explain else {}) for hit in self]
        content = {"hits": hits, "message": self.message, "suggestion": self.suggestion}
        return content | (self.explain() if explain else {})

    def write_csv(self, file: TextIO) -> None:
        """A row for each hit and a column for each metadata field. No text becomes a formula."""
        from tercet.formats.spreadsheet import write_csv

        metadata = [hit.metadata for hit in self]
        names = list(dict.fromkeys(name for record in metadata for name in record))
        own = ["rank", "id", "score", "title", "snippet"]
        rows = [
            [rank, hit.id, hit.score, hit.title, hit.snippet, *map(record.get, names)]
            for rank, (hit, record) in enumerate(zip(self, metadata, strict=True), 1)
        ]
        write_csv(file, own + [f"metadata.{n}" if n in own else n for n in names], rows)

    @cached_property
    @_reading
    def suggestion(self) -> str | None:
        """The query with its misspelt words mended, if it has any."""
        return suggestion(self.query)

    @property
    @_reading
    def message(self) -> str | None:
        """Why nothing was found, if nothing was."""
        if len(self):
            return None
        query = self.query
        signs = {clause.sign for clause in query.syntax.clauses} if query.syntax else set()
        if not len(query.tokens.ids) and signs <= {"-"}:
            return "The query only excludes words." if signs else "The query has no words in it."
        if query.unknown and not len(query.words):
            return f"No document has any of these words: {', '.join(query.unknown)}."
        if self.ranking is NO_VECTOR:
            return "The model has no vector for these words. Train again, or use another ranker."
        if signs - {""}:
            return "No document matches. Quoted and +words are required, and -words are excluded."
        if query.allowed is not None and query.allowed is not query.snapshot.live:
            if not query.allowed.any():
                return "No document passes the filters. For part of a value, write field~text."
            return f"No document matches, among the {query.allowed.sum():,} that pass the filters."
        return "No document matches."

    @cached_property
    def highlighter(self) -> Highlighter:
        words = self.query.words + self.ranking.variants
        return Highlighter(self.collection, words, self.ranking.concepts)

    @cached_property
    def _items(self) -> list[Hit]:
        pairs = zip(self.ranking.docs.tolist(), self.scores, strict=True)
        return [Hit(self, place, doc, score) for place, (doc, score) in enumerate(pairs)]

    def __len__(self) -> int:
        return len(self.ranking.docs)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self._items)

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> list[Hit]: ...
    def __getitem__(self, place: int | slice) -> Hit | list[Hit]:
        return self._items[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hits | list) and self._items == list(other)

    def __repr__(self) -> str:
        return repr(self._items)
