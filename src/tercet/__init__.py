"""Tercet: search that learns from the collection and its thesaurus.

The public names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tercet.cluster import on_cluster as on_cluster
    from tercet.demo import build_demo as build_demo
    from tercet.display import show_progress as show_progress
    from tercet.errors import TercetError as TercetError
    from tercet.evaluation.experiments import experiment as experiment
    from tercet.evaluation.scoring import evaluate as evaluate
    from tercet.evaluation.study.study import Study as Study
    from tercet.formats.records import Document as Document
    from tercet.formats.runs import write_run as write_run
    from tercet.index import Index as Index
    from tercet.linking import link as link
    from tercet.ranking.expanded import ExpandedQuery as ExpandedQuery
    from tercet.ranking.hits import Hit as Hit
    from tercet.ranking.hits import Hits as Hits

__version__ = "0.1.0"

_HOMES = {
    "Document": "formats.records",
    "ExpandedQuery": "ranking.expanded",
    "Hit": "ranking.hits",
    "Hits": "ranking.hits",
    "Index": "index",
    "Study": "evaluation.study.study",
    "TercetError": "errors",
    "build_demo": "demo",
    "evaluate": "evaluation.scoring",
    "experiment": "evaluation.experiments",
    "link": "linking",
    "on_cluster": "cluster",
    "show_progress": "display",
    "write_run": "formats.runs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tercet' has no attribute {name!r}")
    return getattr(import_module(f"tercet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
