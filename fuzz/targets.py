"""One target for each parser, through its public entry. Only a TercetError may escape."""

import gzip
import io
import zipfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import orjson
import seeds


class Target(NamedTuple):
    parse: Callable[[bytes, Path], object]
    """Takes the input and a scratch folder."""
    seeds: Sequence[str | bytes]

    def examples(self) -> list[bytes]:
        return [seed.encode() if isinstance(seed, str) else seed for seed in self.seeds]


def saved(data: bytes, path: Path) -> Path:
    path.write_bytes(data)
    return path


def documents(name: str, data: bytes, folder: Path) -> None:
    from tercet.formats.documents import read_documents

    for document in read_documents(saved(data, folder / name)):
        assert document.id
        orjson.dumps([document.id, document.title, document.text, document.metadata])


def topics(data: bytes, folder: Path) -> None:
    from tercet.formats.topics import read_topics

    assert all(read_topics(saved(data, folder / "topics")))


def qrels(data: bytes, folder: Path) -> None:
    from tercet.formats.qrels import read_qrels

    read_qrels(saved(data, folder / "qrels"))


def runs(data: bytes, folder: Path) -> None:
    from tercet.formats.runs import read_run

    for hits in read_run(saved(data, folder / "run")).values():
        assert list(hits.values()) == sorted(hits.values(), reverse=True)


@cache
def analyzer():
    from tercet.text.analyzer import Analyzer

    return Analyzer("english")


def thesaurus(name: str, data: bytes, folder: Path) -> None:
    from tercet.knowledge.sources import read_knowledge

    read_knowledge([saved(data, folder / name)], analyzer())


def wordnet(data: bytes, folder: Path) -> None:
    """The input holds the database's files, with form feeds between."""
    from tercet.knowledge.sources import read_knowledge

    parts = dict(zip(seeds.WORDNET_FILES, data.split(b"\f"), strict=False))
    for name in (*seeds.WORDNET_FILES, "index.verb", "index.adj", "index.adv", "data.adv"):
        saved(parts.get(name, b""), folder / name)
    read_knowledge([folder], analyzer())


@cache
def small_index(folder: Path):
    import tercet

    texts = ["A shock wave heats the air.", "The wing gives lift in air.", "Heat flows. 衝撃"]
    records = [
        {"id": str(n), "text": texts[n % 3], "year": 1998 + n, "published": f"200{n}-03-04"}
        | {"authors": ["Ames, A.", "Bell"], "tags": ["lift"], "price": n / 2, "open": n > 2}
        for n in range(6)
    ]
    glossary = saved(b"term,broader\nshock wave,wave\nwave,\nwing,\n", folder / "glossary.csv")
    return tercet.Index.build(records, folder / "index", knowledge=glossary, model="none")


def query(data: bytes, folder: Path) -> None:
    """No typed text is an error, so here even a TercetError is a fault."""
    from tercet.errors import TercetError

    try:
        hits = small_index(folder).search(data.decode(errors="surrogateescape")[:1000])
        [hit.snippet for hit in hits]
    except TercetError as error:
        raise AssertionError("a query was refused") from error


def where(data: bytes, folder: Path) -> None:
    filters = data.decode(errors="surrogateescape").split("\n")
    small_index(folder).search("air", ranker="bm25", where=filters)


def zipped(text: str) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("notes/a.csv"), text)
    return file.getvalue()


TARGETS = {
    "json": Target(
        partial(documents, "a.json"),
        [seeds.JSONL, '{"data": [{"text": "x"}]}', '{"1": {"title": "T"}}', '{"1": "x"}'],
    ),
    "table": Target(partial(documents, "a.csv"), [seeds.CSV, seeds.TSV, "sep=;\nid;text\n1;x\n"]),
    "trec": Target(partial(documents, "a"), [seeds.TREC, gzip.compress(seeds.TREC.encode())]),
    "references": Target(partial(documents, "a.txt"), [seeds.RIS, seeds.MEDLINE, seeds.PUBMED]),
    "html": Target(partial(documents, "a.html"), [seeds.HTML]),
    "markdown": Target(partial(documents, "a.md"), [seeds.MARKDOWN]),
    "archive": Target(partial(documents, "a.zip"), [zipped(seeds.CSV)]),
    "topics": Target(topics, seeds.TOPICS),
    "qrels": Target(qrels, seeds.QRELS),
    "runs": Target(runs, seeds.RUNS),
    "glossary": Target(partial(thesaurus, "a.csv"), seeds.GLOSSARIES),
    "obo": Target(partial(thesaurus, "a.obo"), [seeds.OBO]),
    "mesh": Target(partial(thesaurus, "a.xml"), [seeds.MESH]),
    "rdf": Target(partial(thesaurus, "a.ttl"), seeds.RDF),
    "dbpedia": Target(partial(thesaurus, "a.nt"), [seeds.DBPEDIA]),
    "wordnet": Target(wordnet, [seeds.WORDNET]),
    "query": Target(query, seeds.QUERIES),
    "where": Target(where, seeds.FILTERS),
}
