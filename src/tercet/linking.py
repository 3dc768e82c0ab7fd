"""`tercet.link`: the concepts in a text, with no index needed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import overload

from tercet.arrays import owners
from tercet.errors import InputError
from tercet.index import FilePath, Index
from tercet.knowledge.linker import Linker
from tercet.store.manifest import MANIFEST
from tercet.text.analyzer import Analyzer

Knowledge = FilePath | Index | Iterable[FilePath]


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    """In code points, so that `text[start:end]` is the mention."""
    end: int
    text: str
    concept: str
    """The source's own id."""
    label: str
    score: float


@overload
def link(  # type: ignore[overload-overlap]
    text: str, knowledge: Knowledge, *, language: str = ..., encoding: str = ...
) -> list[Mention]: ...
@overload
def link(
    text: Iterable[str], knowledge: Knowledge, *, language: str = ..., encoding: str = ...
) -> list[list[Mention]]: ...
def link(
    text: str | Iterable[str],
    knowledge: Knowledge,
    *,
    language: str = "english",
    encoding: str = "utf-8",
) -> list[Mention] | list[list[Mention]]:
    """The mentions in a text, or in each of many texts, which reads the sources only once.

    `knowledge` is one or more sources; or an index or its folder, which has its own language.
    """
    texts = list(text) if isinstance(text, Iterable) and not isinstance(text, str) else [text]
    if not all(isinstance(each, str) for each in texts):
        raise InputError(f"Only text can be linked, not {text!r:.60}.")
    if not isinstance(knowledge, Index):
        sources = [knowledge] if isinstance(knowledge, str | os.PathLike) else list(knowledge)
        paths = [source if isinstance(source, str) else Path(source) for source in sources]
        if not paths:
            raise InputError("Linking needs a knowledge source or an index. Give --knowledge.")
        if not any(Path(path, MANIFEST).expanduser().is_file() for path in paths):
            from tercet.knowledge.sources import read_knowledge

            analyzer = Analyzer(language)
            found = _mentions(
                texts, Linker.build(read_knowledge(paths, analyzer, encoding), analyzer)
            )
            return found[0] if isinstance(text, str) else found
        if len(paths) > 1:
            raise InputError("An index cannot be combined with other sources. Give it alone.")
        knowledge = Index.open(paths[0])
    snapshot = knowledge.snapshot
    with snapshot.reading():
        if snapshot.linker is None:
            raise InputError(f"{snapshot.folder} has no concepts. Build it with --knowledge.")
        found = _mentions(texts, snapshot.linker)
    return found[0] if isinstance(text, str) else found


def _mentions(texts: list[str], linker: Linker) -> list[list[Mention]]:
    tokens, graph = linker.analyzer.tokenize(texts), linker.graph
    found = linker.link(tokens)
    assert tokens.starts is not None and tokens.ends is not None
    rows = owners(found.offsets)
    firsts = tokens.offsets[rows] + found.starts
    starts, ends = tokens.starts[firsts], tokens.ends[firsts + found.lengths - 1]
    columns = (rows, starts, ends, found.concepts, found.scores)
    mentions = [
        Mention(start, end, texts[row][start:end], graph.ids[c], graph.labels[c], round(score, 4))
        for row, start, end, c, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return [mentions[first:last] for first, last in pairwise(found.offsets.tolist())]
