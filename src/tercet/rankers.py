"""The table of named rankers."""

from collections.abc import Mapping
from importlib import import_module

from tercet.errors import InputError
from tercet.ranking.ranker import Ranker

DEFAULT_RANKER = "tercet"

RANKERS = {
    "tercet": "ranking.fused:Fused",
    "bm25": "ranking.lexical:Bm25",
    "ql": "ranking.lexical:QueryLikelihood",
    "rm3": "ranking.lexical:Rm3",
    "semantic": "ranking.semantic:Semantic",
    "synthetic": "synthesis.ranker:Synthetic",
    "rerank": "ranking.reranking:Rerank",
    "expand-words": "ranking.expansion:ExpandWords",
    "expand-concepts": "ranking.expansion:ExpandConcepts",
    "expand-both": "ranking.expansion:ExpandBoth",
    "lm-qe": "ranking.definitions:LmQe",
}
"""Each is imported only when it is asked for."""


def ranker_named(name: str, settings: Mapping[str, object]) -> Ranker:
    if name not in RANKERS:
        raise InputError(f"There is no ranker {name!r}. Choose from: {', '.join(RANKERS)}.")
    module, _, attribute = RANKERS[name].partition(":")
    kind: type[Ranker] = getattr(import_module(f"tercet.{module}"), attribute)
    return kind.configured(settings)
