"""Each reply of the HTTP API, as a function of an index. `schemas` has their shapes."""

from contextlib import suppress
from dataclasses import asdict
from importlib import import_module
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

from starlette.exceptions import HTTPException

from tercet.formats.columns import escape
from tercet.index import Index
from tercet.rankers import DEFAULT_RANKER, RANKERS
from tercet.ranking.hits import Hits
from tercet.ranking.marked import Marks, spans_of_word
from tercet.synthesis.cloud import Cloud
from tercet.synthesis.document import Synthesis
from tercet.web.schemas import (
    DEPTH,
    TEXT_LIMIT,
    Asked,
    Judged,
    PassagesRequest,
    SearchRequest,
    SynthesisRequest,
)

Json = dict[str, Any]

_PASSAGES = 30
_KEPT = 16
_recent: WeakKeyDictionary[Index, dict[object, Synthesis]] = WeakKeyDictionary()


def about(index: Index) -> Json:
    return {
        "name": index.snapshot.folder.name,
        "documents": len(index),
        "rankers": list(dict.fromkeys([DEFAULT_RANKER, *RANKERS])),
        "fields": index.fields(),
        "has_concepts": index.snapshot.graph is not None,
        "has_vectors": index.collection.has_vectors,
    }


def search(index: Index, asked: SearchRequest) -> Json:
    began, end = perf_counter(), min(asked.offset + asked.k, DEPTH)
    hits = typed = index.search(asked.q, end + 1, asked.ranker, where=asked.where)
    relevant = _still_present(index, asked)
    if asked.drop or relevant:
        edited = typed.expanded
        for term in asked.drop:
            edited = edited.drop(term)
        if relevant:
            edited = edited.mark_relevant(*relevant)
        hits = index.search(edited, end + 1, asked.ranker, where=asked.where)
    labels, expanded = _concept_labels(typed), hits.expanded
    return {
        "hits": [hit.todict() | {"parts": hit.parts} for hit in hits[asked.offset : end]],
        "more": len(hits) > end and end < DEPTH,
        "message": hits.message,
        "suggestion": typed.suggestion,
        "concepts": [
            {"id": id, "label": label} for id, label in labels.items() if expanded.concepts.get(id)
        ],
        "expansion": {
            word: weight
            for word, weight in expanded.expansion.items()
            if weight and word not in expanded.words
        },
        "dropped": [{"id": term, "label": labels.get(term, term)} for term in asked.drop],
        "filters": [{"id": test, "label": _readable(index, test)} for test in asked.where],
        "milliseconds": (perf_counter() - began) * 1000,
    }


def document(index: Index, id: str, query: str) -> Json:
    marked = index.marked(_known(index, id), query, limit=TEXT_LIMIT)
    stored = marked.document

    def shown(text: str, marks: Marks) -> Json:
        mentions = list(map(tuple, marks.mentions))
        return {"text": text[:TEXT_LIMIT], "mentions": mentions, "highlights": marks.highlights}

    return {
        "id": stored.id,
        "title": shown(stored.title, marked.title),
        "body": shown(stored.text, marked.text),
        "truncated": len(stored.text) > TEXT_LIMIT,
        "metadata": stored.metadata,
        "concepts": {id: concept._asdict() for id, concept in marked.concepts.items()},
    }


def text(index: Index, id: str) -> str:
    return index.document(_known(index, id)).text


def similar(index: Index, id: str, k: int) -> Json:
    return asdict(index.related(doc=_known(index, id), k=k))


def load_generator(index: Index) -> None:
    with suppress(ImportError):
        import_module("torch")


def synthesis(index: Index, asked: SynthesisRequest) -> Json:
    made = _synthesis_for(index, asked)
    content = made.todict()
    quoted = {line["document"] for line in content["brief"]}
    titles = {id: index.document(id).title for id in quoted}
    cloud = Cloud({term.term: term.weight for term in made.terms[: asked.words]})
    return content | {"cloud": cloud.svg(), "titles": titles}


def passages(index: Index, asked: PassagesRequest) -> list[Json]:
    return [
        {
            "document": passage.document,
            "title": index.document(passage.document).title,
            "text": passage.text,
            "highlights": spans_of_word(index.snapshot.analyzer, passage.text, asked.term),
        }
        for passage in _synthesis_for(index, asked).passages(asked.term)[:_PASSAGES]
    ]


def judgements(judged: list[Judged]) -> Json:
    topics = qrels = ""
    for topic, entry in enumerate(judged, 1):
        query = " ".join(entry.query.split())
        # Quoted as a spreadsheet would, so that a phrase keeps its own quotation marks.
        cell = '"' + query.replace('"', '""') + '"' if '"' in query else query
        topics += f"{topic}\t{cell}\n"
        qrels += "".join(f"{topic} 0 {escape(id)} 1\n" for id in dict.fromkeys(entry.relevant))
    return {"topics": topics, "qrels": qrels}


def _synthesis_for(index: Index, asked: SynthesisRequest) -> Synthesis:
    """The last few are kept, since a cloud's passages are asked for soon after it."""
    recent, chosen = _recent.setdefault(index, {}), _still_present(index, asked)
    key = asked.q, asked.generator, chosen, tuple(asked.where)
    if key not in recent:
        generator = None if asked.generator == "default" else asked.generator
        recent[key] = index.synthesize(
            asked.q, generator=generator, documents=chosen or None, where=asked.where
        )
        if len(recent) > _KEPT:
            del recent[next(iter(recent))]
    return recent[key]


def _concept_labels(hits: Hits) -> dict[str, str]:
    return dict(zip(hits.expanded.concepts, hits.concepts, strict=True))


def _readable(index: Index, test: str) -> str:
    """A filter, with a concept's label in place of its id."""
    (name, _, value), graph = test.partition("="), index.snapshot.graph
    if name == "concept" and graph is not None and (concept := graph.ids.find([value])[0]) >= 0:
        return f"concept={graph.labels[concept]}"
    return test


def _still_present(index: Index, asked: Asked) -> tuple[str, ...]:
    """A bookmark should outlive the documents that it names."""
    return tuple(id for id in asked.relevant if id in index)


def _known(index: Index, id: str) -> str:
    if id not in index:
        raise HTTPException(404, f"No document has the id {id!r:.200}. It may have been deleted.")
    return id
