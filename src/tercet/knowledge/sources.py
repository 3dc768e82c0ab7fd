"""Knowledge sources, recognised by what they hold and read into one graph."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tercet.errors import InputError
from tercet.formats.files import open_binary, text_codec
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import ConceptGraph
from tercet.knowledge.readers import dbpedia, mesh, obo, rdf, table, triples, wordnet
from tercet.knowledge.readers.options import SourceOptions
from tercet.progress import task
from tercet.text.analyzer import Analyzer

_START = 1 << 16
_FORMATS = (
    "Tercet reads tables (CSV, TSV, xlsx), SKOS and OWL (Turtle, N-Triples, RDF/XML), OBO, "
    "MeSH XML, DBpedia dumps and WordNet."
)


class Reader(NamedTuple):
    recognises: Callable[[Path, str], bool]
    """Judges a file by its name and by how it starts."""
    read: Callable[[Sequence[Path], GraphBuilder, SourceOptions], None]
    """Streams all the files of its format into a builder."""


def _each(
    read: Callable[[Path, GraphBuilder, SourceOptions], None], *, common_ids: bool = False
) -> Callable[[Sequence[Path], GraphBuilder, SourceOptions], None]:
    """With `common_ids`, files may refer to each other's concepts."""

    def read_all(paths: Sequence[Path], builder: GraphBuilder, options: SourceOptions) -> None:
        for path in paths:
            if path == paths[0] or not common_ids:
                builder.begin_source()
            before = builder.statements
            with task(f"Reading {path.name}"):
                read(path, builder, options)
            if builder.statements == before:
                raise InputError(f"{path} holds no concepts. {_FORMATS}")

    return read_all


_WORDNET = Reader(lambda path, _: wordnet.recognises(path), _each(wordnet.read))
_TABLE = Reader(table.recognises, _each(table.read))
READERS = [
    _WORDNET,
    Reader(dbpedia.recognises, dbpedia.read),
    Reader(mesh.recognises, _each(mesh.read, common_ids=True)),
    Reader(triples.recognises, _each(rdf.read)),
    Reader(obo.recognises, _each(obo.read, common_ids=True)),
    _TABLE,
]


def _reader_of(path: Path, encoding: str) -> Reader | None:
    with open_binary(path) as stream:
        start = stream.read(_START)
    # A table's encoding need not be that of the other sources.
    readings = [start.decode(codec, "ignore") for codec in ("utf-8-sig", text_codec(encoding))]
    return next((r for r in READERS for text in readings if r.recognises(path, text)), None)


def _files(source: str | Path, encoding: str) -> dict[Path, Reader]:
    path = Path(source).expanduser()
    if str(source).lower() == "wordnet" and not (path.exists() and wordnet.recognises(path)):
        path = wordnet.find_installed()
    if not path.exists():
        raise InputError(f"The knowledge source {source} does not exist. Check the path.")
    if not path.is_dir():
        if not path.is_file():
            raise InputError(f"{source} is a pipe or a device. Save it as a file first.")
        found = {path: _reader_of(path, encoding)}
    elif wordnet.recognises(path):
        found = {path: _WORDNET}
    else:
        files = [file for file in sorted(path.iterdir()) if file.name[0] not in ".~"]
        found = {file: _reader_of(file, encoding) for file in files if file.is_file()}
        # A README or a licence would pass for a list of terms.
        found = {f: r for f, r in found.items() if r is not _TABLE or table.has_suffix(f)}
    if not any(found.values()):
        raise InputError(f"{source} is not a knowledge source. {_FORMATS}")
    return {file: reader for file, reader in found.items() if reader}


def read_knowledge(
    sources: Sequence[str | Path], analyzer: Analyzer, encoding: str = "utf-8"
) -> ConceptGraph:
    """Every source in one graph, which is empty if there are none."""
    formats: dict[Reader, dict[Path, Path]] = {}
    for source in sources:
        for path, reader in _files(source, encoding).items():
            formats.setdefault(reader, {}).setdefault(path.resolve(), path)
    builder = GraphBuilder()
    for reader, paths in formats.items():
        reader.read(list(paths.values()), builder, SourceOptions(analyzer.language, encoding))
    graph = builder.build()
    if sources and not len(graph):
        names = ", ".join(map(str, sources))
        raise InputError(f"{names}: no current concept has a name. Add the file with the labels.")
    return graph


def combine(graphs: Sequence[ConceptGraph]) -> ConceptGraph:
    """Graphs as one, numbered in the order given. `ConceptGraph.without_mined` undoes mining."""
    filled = [graph for graph in graphs if len(graph)]
    if len(filled) > 1:
        return ConceptGraph.concatenate(filled)
    return filled[0] if filled else GraphBuilder().build()
