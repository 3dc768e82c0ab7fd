"""Knowledge sources, recognised by what they hold and read into one graph."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tercet.errors import InputError
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import ConceptGraph
from tercet.knowledge.readers import table, wordnet
from tercet.knowledge.readers.options import SourceOptions
from tercet.progress import task
from tercet.text.analyzer import Analyzer


class Reader(NamedTuple):
    description: str
    recognises: Callable[[Path], bool]
    read: Callable[[Path, GraphBuilder, SourceOptions], None]
    """Streams a source's concepts, with their names in a language, into a builder."""


READERS = [
    Reader("WordNet (a folder, or a tar or zip archive)", wordnet.recognises, wordnet.read),
    Reader("a table", Path.is_file, table.read),
]


def check_sources(sources: Sequence[str | Path]) -> dict[Path, Reader]:
    """Find each source and its reader, reading next to nothing."""
    found = {}
    for source in sources:
        path = Path(source).expanduser()
        if str(source).lower() == "wordnet" and not (path.exists() and wordnet.recognises(path)):
            path = wordnet.find_installed()
        if not path.exists():
            raise InputError(f"The knowledge source {source} does not exist. Check the path.")
        reader = next((reader for reader in READERS if reader.recognises(path)), None)
        if reader is None:
            formats = "; ".join(reader.description for reader in READERS)
            raise InputError(f"{source} is not a knowledge source that Tercet reads: {formats}.")
        found[path.resolve()] = reader
    return found


def read_knowledge(
    sources: Sequence[str | Path], analyzer: Analyzer, encoding: str = "utf-8"
) -> ConceptGraph:
    """Every source in one graph, which is empty if there are none."""
    builder = GraphBuilder()
    for path, reader in check_sources(sources).items():
        with task(f"Reading {path.name}"):
            builder.begin_source()
            reader.read(path, builder, SourceOptions(analyzer.language, encoding))
    return builder.build()


def combine(graphs: Sequence[ConceptGraph]) -> ConceptGraph:
    """Graphs as one, numbered in the order given. `ConceptGraph.without_mined` undoes mining."""
    filled = [graph for graph in graphs if len(graph)]
    if len(filled) > 1:
        return ConceptGraph.concatenate(filled)
    return filled[0] if filled else GraphBuilder().build()
