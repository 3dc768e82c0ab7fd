"""Short queries: titles, titles with a word missing, rare words, and shortened judged queries."""

import random
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from common import COLLECTIONS, arguments, articles, print_table

import tercet
from tercet.formats.documents import read_documents
from tercet.formats.topics import read_topics

RANKERS = ["bm25", "tercet"]
SAMPLE = 500


def sample(items):
    return random.Random(0).sample(items, min(SAMPLE, len(items)))


def title_rows(name, index, documents):
    titled = sample([document for document in documents if document.title])
    long = sample([document for document in documents if len(document.title.split()) > 2])
    generator, shortened = random.Random(0), []
    for document in long:
        words = document.title.split()
        del words[generator.randrange(len(words))]
        shortened.append(" ".join(words))
    tasks = {
        "exact title first": (titled, [document.title for document in titled]),
        "title with a word missing first": (long, shortened),
    }
    for task, (wanted, queries) in tasks.items():
        results = [zip(index.search_many(queries, 1, r), wanted, strict=True) for r in RANKERS]
        shares = [fmean(bool(h) and h[0].title == d.title for h, d in pairs) for pairs in results]
        yield [f"{name}: {task}", *shares]


def rare_word_row(name, index, documents):
    """A word is rare if at most five documents have it, in any inflection."""
    holders = defaultdict(set)
    for document in documents:
        for word in set(re.findall(r"(?<![\w'’-])[A-Za-z]{4,}(?![\w'’-])", document.text)):
            holders[word.lower()].add(document.id)
    words = random.Random(0).sample(sorted(holders), 3 * SAMPLE)
    matches = index.search_many(words, 6, "bm25")
    rare = sample([word for word, hits in zip(words, matches, strict=True) if 0 < len(hits) <= 5])
    results = [zip(rare, index.search_many(rare, 10, r), strict=True) for r in RANKERS]
    shares = [fmean(holders[word] <= set(hits.ids) for word, hits in pairs) for pairs in results]
    return [f"{name}: all of a rare word's documents in the top ten", *shares]


def three_rarest(index, text):
    snapshot, words = index.snapshot, index.search(text, 1, "bm25").query.words
    rarest = snapshot.words.counts(words.ids)[0].argsort(kind="stable")[:3]
    return " ".join(snapshot.spell(words.ids[sorted(rarest)]))


def main():
    data = arguments(__doc__).parse_args().data
    rows, cut = [], defaultdict(list)
    with TemporaryDirectory() as scratch:
        for name in [*COLLECTIONS, "wikipedia"]:
            folder = data / "collections" / name
            documents = list(read_documents(articles(data) if name == "wikipedia" else folder))
            index = tercet.Index.build(documents, Path(scratch, name))
            if name in ("scifact", "wikipedia"):
                rows += [*title_rows(name, index, documents), rare_word_row(name, index, documents)]
            if name in COLLECTIONS:
                topics = {q: three_rarest(index, text) for q, text in read_topics(folder).items()}
                for ranker in RANKERS:
                    cut[ranker].append(tercet.evaluate(folder, index.run(topics, ranker=ranker)))
    for measure in ["AP", "nDCG@10"]:
        means = [fmean(result[measure] for result in cut[ranker]) for ranker in RANKERS]
        rows.append([f"Judged queries cut to three rarest words: mean {measure}", *means])
    print_table(["Task", *RANKERS], rows)


if __name__ == "__main__":
    main()
