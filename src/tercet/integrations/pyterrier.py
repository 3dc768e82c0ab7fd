"""PyTerrier transformers: an indexer, a retriever, a re-ranker and a query expander. No Java."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from tercet.errors import import_extra
from tercet.index import FilePath, Index
from tercet.rankers import DEFAULT_RANKER, ranker_named
from tercet.ranking.expanded import ExpandedQuery
from tercet.ranking.hits import Hit, Hits

pt = import_extra("pyterrier", "pyterrier", "The PyTerrier integration")
Frame = Any

_WEIGHTED_WORD = re.compile(r"(\S+)\^(\d+(?:\.\d+)?)")


class TercetIndexer(pt.Indexer):  # type: ignore[misc,name-defined]
    """Indexes dicts with `docno` and `text`. `options` are those of `Index.build`."""

    def __init__(self, path: FilePath, **options: Any) -> None:
        self.path = path
        self.options = options

    def index(self, iter: Iterable[Mapping[str, Any]]) -> Index:
        return Index.build(iter, self.path, **{"id_field": "docno", **self.options})

    def index_inputs(self) -> list[list[str]]:
        return [["docno", *self.options.get("text_fields", ["text"])]]

    def __repr__(self) -> str:
        return f"TercetIndexer({str(self.path)!r})"


class _Stage(pt.Transformer):  # type: ignore[misc,name-defined]
    """`settings` are the ranker's. They can be tuned by name, as `pt.GridSearch` does."""

    def __init__(self, index: Index | FilePath, ranker: str, settings: dict[str, Any]) -> None:
        ranker_named(ranker, settings)
        self.tercet = index if isinstance(index, Index) else Index.open(index)
        self.ranker = ranker
        self.settings = settings

    def get_parameter(self, name: str) -> Any:
        owner = self if name in vars(self) else ranker_named(self.ranker, self.settings)
        return getattr(owner, name)

    def set_parameter(self, name: str, value: Any) -> None:
        if name in vars(self):
            setattr(self, name, value)
        else:
            self.settings = self.settings | {name: value}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.ranker})"

    def _search(self, queries: Sequence[str], k: int) -> list[Hits]:
        weighted = {text: query for text in queries if (query := _weighted(text))}
        plain = [text for text in queries if text not in weighted]
        answers = iter(
            self.tercet.search_many(plain, k, self.ranker, operators=False, **self.settings)
        )
        return [
            self.tercet.search(weighted[text], k, self.ranker, **self.settings)
            if text in weighted
            else next(answers)
            for text in queries
        ]


def _weighted(text: str) -> ExpandedQuery | None:
    """A query that is all `word^weight`, as expanders write them."""
    matches = [_WEIGHTED_WORD.fullmatch(word) for word in text.split()]
    weights = {match[1]: float(match[2]) for match in matches if match}
    return ExpandedQuery(" ".join(weights), weights) if matches and all(matches) else None


def _field(hit: Hit, name: str) -> object:
    return getattr(hit, name) if name in ("title", "text", "snippet") else hit.metadata.get(name)


class TercetRetriever(_Stage):
    """Queries to results. `metadata` adds columns: title, text, snippet or any stored field."""

    def __init__(
        self,
        index: Index | FilePath,
        ranker: str = DEFAULT_RANKER,
        *,
        num_results: int = 1000,
        metadata: Sequence[str] = ("docno",),
        **settings: Any,
    ) -> None:
        super().__init__(index, ranker, settings)
        self.num_results = num_results
        self.metadata = ["docno", *(name for name in metadata if name != "docno")]

    def transform(self, inp: Frame) -> Frame:
        pt.validate.query_frame(inp, extra_columns=["query"])
        results = self._search(inp["query"].tolist(), self.num_results)
        found = inp.iloc[np.repeat(np.arange(len(inp)), list(map(len, results)))]
        return found.reset_index(drop=True).assign(
            docno=np.array([id for hits in results for id in hits.ids], object),
            score=np.array([score for hits in results for score in hits.scores], np.float64),
            rank=np.array([rank for hits in results for rank in range(len(hits))], np.int64),
            **{
                name: [_field(hit, name) for hits in results for hit in hits]
                for name in self.metadata[1:]
            },
        )

    def fuse_rank_cutoff(self, k: int) -> "TercetRetriever":
        shortened = copy(self)
        shortened.num_results = min(k, self.num_results)
        return shortened


class TercetReranker(_Stage):
    """Results to results. Every row stays; one that the ranker cannot score goes last."""

    def __init__(
        self,
        index: Index | FilePath,
        ranker: str = DEFAULT_RANKER,
        *,
        run_weight: float | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(index, ranker, settings)
        self.run_weight = run_weight

    def transform(self, inp: Frame) -> Frame:
        pt.validate.result_frame(inp, extra_columns=["query"])
        frame, scores = inp.reset_index(drop=True), np.zeros(len(inp))
        for _, rows in frame.groupby("qid", sort=False):
            ids = rows["docno"].astype(str).tolist()
            given = dict(zip(ids, rows.get("score", np.zeros(len(ids))), strict=True))
            options = {"ranker": self.ranker, "run_weight": self.run_weight, **self.settings}
            hits = self.tercet.rerank(rows["query"].iloc[0], given, **options)
            found, last = (
                dict(zip(hits.ids, hits.scores, strict=True)),
                min(hits.scores, default=0) - 1,
            )
            scores[rows.index] = [found.get(id, last) for id in ids]
        ranked = pt.model.add_ranks(frame.assign(score=scores))
        return ranked.sort_values(["qid", "rank"]).reset_index(drop=True)


class TercetExpander(_Stage):
    """Queries, or results to learn from, to queries of `word^weight`. The old one is `query_0`."""

    def __init__(
        self,
        index: Index | FilePath,
        ranker: str = DEFAULT_RANKER,
        *,
        fb_docs: int = 3,
        original_weight: float = 0.6,
        **settings: Any,
    ) -> None:
        super().__init__(index, ranker, settings)
        self.fb_docs = fb_docs
        self.original_weight = original_weight

    def transform(self, inp: Frame) -> Frame:
        with pt.validate.any(inp) as valid:
            valid.query_frame(extra_columns=["query"])
            valid.result_frame(extra_columns=["query", "score"])
        queries = inp[pt.model.query_columns(inp, qid=True)].drop_duplicates("qid")
        expanded = [hits.expanded for hits in self._search(queries["query"].tolist(), 1)]
        if "docno" in inp:
            leaders = inp.sort_values("score", ascending=False, kind="stable").groupby("qid")[
                "docno"
            ]
            for place, qid in enumerate(queries["qid"]):
                known = [id for id in leaders.get_group(qid).astype(str) if id in self.tercet]
                marked = expanded[place].mark_relevant(*known[: self.fb_docs])
                expanded[place] = self.tercet.search(
                    marked, 1, self.ranker, **self.settings
                ).expanded
        rewritten = list(map(self._written, expanded))
        return pt.model.push_queries(queries).assign(query=rewritten).reset_index(drop=True)

    def _written(self, query: ExpandedQuery) -> str:
        weights: dict[str, float] = {}
        for words, share in [
            (query.words, self.original_weight),
            (query.expansion, 1 - self.original_weight),
        ]:
            for word, weight in words.items():
                weights[word] = weights.get(word, 0) + share * weight / (sum(words.values()) or 1)
        return " ".join(f"{word}^{weight:.6f}" for word, weight in weights.items()) or query.text
