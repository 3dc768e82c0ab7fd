"""A default build and query beside all-MiniLM-L6-v2 fused with bm25s, on the same cores."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import bm25s
import numpy as np
import Stemmer
from common import arguments, print_table
from lexical import timed
from sentence_transformers import SentenceTransformer

import tercet
from tercet.formats.documents import read_documents
from tercet.formats.topics import read_topics


def hybrid_search(model, vectors, texts):
    options = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    engine = bm25s.BM25(k1=1.2, b=0.75)
    engine.index(bm25s.tokenize(texts, **options), show_progress=False)

    def search(query):
        [words] = bm25s.tokenize(query, return_ids=False, **options)
        evidence = (
            engine.get_scores(words),
            vectors @ model.encode(query, normalize_embeddings=True),
        )
        fused = sum((scores - scores.min()) / (np.ptp(scores) or 1) for scores in evidence)
        leaders = np.argpartition(-fused, 10)[:10]
        return leaders[np.argsort(-fused[leaders])]

    return search


def row(folder, model, scratch):
    documents = list(read_documents(folder))
    texts = [f"{document.title} {document.text}".strip() for document in documents]
    builds = [timed(tercet.Index.build, documents, Path(mkdtemp(dir=scratch))) for _ in range(3)]
    building, index = median(seconds for seconds, _ in builds), builds[0][1]
    encoding, vectors = timed(lambda: model.encode(texts, normalize_embeddings=True))
    queries = list(read_topics(folder).values())[:200]
    ours, theirs = (
        1000 * median(timed(search, query)[0] for query in queries * 2)
        for search in (index.search, hybrid_search(model, vectors, texts))
    )
    figures = [building, encoding, encoding / building, ours, theirs, theirs / ours]
    return [folder.name, *(f"{value:.1f}" for value in figures)]


def compare(data, names):
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    with TemporaryDirectory() as scratch:
        rows = [row(data / "collections" / name, model, scratch) for name in names]
    headers = ["Collection", "Build, s", "Encoding, s", "Ratio", "Query, ms", "Hybrid, ms", "Ratio"]
    print_table(headers, rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("collections", nargs="*", default=["cranfield", "scifact"])
    options = parser.parse_args()
    compare(options.data, options.collections)
