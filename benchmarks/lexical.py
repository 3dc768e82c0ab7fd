"""BM25 builds and queries beside bm25s (Numba back end) and tantivy, on one thread each.

Every system starts from the same strings, stems them, drops stop words, and ends with an index on
disk. Queries go through analysis. Each figure is the best of some rounds, after a warm-up.
"""

import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import bm25s
import Stemmer
import tantivy
from common import arguments, passages, print_table

import tercet
from tercet.formats.documents import read_documents
from tercet.text.stopwords import stop_words

STOP_WORDS = stop_words("english")
ROUNDS = 3


def build_tercet(documents, folder):
    index = tercet.Index.build(documents, folder, model="none", threads=1)
    return lambda queries, k: index.search_many(queries, k, "bm25")


def build_bm25s(documents, folder):
    options = {
        "stopwords": STOP_WORDS,
        "stemmer": Stemmer.Stemmer("english"),
        "show_progress": False,
    }
    engine = bm25s.BM25(k1=1.2, b=0.75, backend="numba")
    engine.index(bm25s.tokenize([d["text"] for d in documents], **options), show_progress=False)
    engine.save(folder, show_progress=False)

    def search(queries, k):
        tokens = bm25s.tokenize(queries, return_ids=False, **options)
        return engine.retrieve(tokens, k=k, n_threads=1, show_progress=False)

    return search


def build_tantivy(documents, folder):
    schema = tantivy.SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="english")
    index = tantivy.Index(schema.build(), folder)
    analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    filters = tantivy.Filter
    for step in (
        filters.lowercase(),
        filters.custom_stopword(STOP_WORDS),
        filters.stemmer("english"),
    ):
        analyzer = analyzer.filter(step)
    index.register_tokenizer("english", analyzer.build())
    writer = index.writer(heap_size=1 << 30, num_threads=1)
    for document in documents:
        writer.add_document(tantivy.Document(text=document["text"]))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()
    return lambda queries, k: [
        searcher.search(index.parse_query_lenient(query, ["text"])[0], k, count=False).hits
        for query in queries
    ]


SYSTEMS = {"Tercet": build_tercet, "bm25s": build_bm25s, "tantivy": build_tantivy}


def six_word_queries(documents, count):
    generator, queries = random.Random(0), []
    while len(queries) < count:
        words = [word for word in generator.choice(documents)["text"].split() if word.isalpha()]
        if len(words) >= 6:
            start = generator.randrange(len(words) - 5)
            queries.append(" ".join(words[start : start + 6]).lower())
    return queries


def timed(work, *given):
    started = time.perf_counter()
    result = work(*given)
    return time.perf_counter() - started, result


def rows(name, documents, scratch):
    queries = six_word_queries(documents, 5000)
    seconds, searches = {system: [] for system in SYSTEMS}, {}
    for build in SYSTEMS.values():
        build(documents[:2000], mkdtemp(dir=scratch))(queries, 10)
    for _ in range(ROUNDS):
        for system, build in SYSTEMS.items():
            spent, searches[system] = timed(build, documents, mkdtemp(dir=scratch))
            seconds[system].append(spent)
    ours, *theirs = map(min, seconds.values())
    yield [
        f"{name}: build, s",
        *(f"{s:.2f}" for s in (ours, *theirs)),
        *(f"{s / ours:.1f}x" for s in theirs),
    ]
    for k, asked in [(10, queries), (1000, queries[:2000])]:
        laps = [[timed(search, asked, k)[0] for search in searches.values()] for _ in range(ROUNDS)]
        rates = [len(asked) / min(lap) for lap in zip(*laps, strict=True)]
        ratios = [f"{rates[0] / rate:.1f}x" for rate in rates[1:]]
        yield [f"{name}: top {k:,}, queries/s", *(f"{rate:,.0f}" for rate in rates), *ratios]


def compare(data):
    scifact = [
        {"id": document.id, "text": f"{document.title} {document.text}"}
        for document in read_documents(data / "collections" / "scifact")
    ]
    wikipedia = passages(data)
    with TemporaryDirectory() as scratch:
        table = [*rows(f"{len(wikipedia):,} passages", wikipedia, Path(scratch))]
        table += rows("SciFact", scifact, Path(scratch))
    print_table(["One thread", *SYSTEMS, "Against bm25s", "Against tantivy"], table)


if __name__ == "__main__":
    compare(arguments(__doc__).parse_args().data)
