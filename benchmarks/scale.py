"""Time and memory of a default build at Robust04's size and at a tenth of it, then its searches.

Linux only. It needs 15 GB of disk, and keeps its corpora and indexes in the work folder.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median

import generated
from common import arguments, articles, print_table
from lexical import six_word_queries
from startup import seconds

import tercet


def corpus_file(data, count, folder):
    path = folder / f"{count}.jsonl"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        generated.write(data, count, path)
    return path


def build(corpus, index, *options):
    """Seconds by the clock, processor seconds and peak resident gigabytes."""
    started = time.perf_counter()
    line = [sys.executable, "-m", "tercet", "index", corpus, "-o", index, "--overwrite", *options]
    _, status, usage = os.wait4(subprocess.Popen(line).pid, 0)
    if status:
        raise SystemExit("The build failed.")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def search_figures(folder, queries):
    index, laps = tercet.Index.open(folder), []
    index.search_many(queries[-100:])
    for query in queries[:300]:
        started = time.perf_counter()
        index.search(query)
        laps.append(time.perf_counter() - started)
    pairs = [
        (index.search(q).ids, index.search(q, exhaustive=len(index)).ids) for q in queries[:150]
    ]
    kept = fmean(len(set(ours) & set(exact)) / len(exact) for ours, exact in pairs if exact)
    command = median(seconds("search", folder, query) for query in queries[:9])
    return [f"{1000 * median(laps):.1f}", kept, command]


def main():
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path)
    full = generated.ROBUST04_DOCUMENTS
    parser.add_argument("--documents", type=int, nargs="+", default=[full // 10, full])
    options = parser.parse_args()
    queries, rows = six_word_queries(articles(options.data)[:500], 400), []
    for count in options.documents:
        index = options.work / f"{count}-index"
        clock, processor, memory = build(corpus_file(options.data, count, options.work), index)
        facts = tercet.Index.open(index).info()
        sizes = [f"{count:,}", f"{facts['words']:,}", facts["training"]["settings"]["epochs"]]
        costs = [f"{clock:.0f}", f"{processor:.0f}", f"{memory:.2f}", f"{facts['bytes'] / 1e9:.1f}"]
        rows.append([*sizes, *costs, *search_figures(index, queries)])
    headers = ["Documents", "Terms", "Epochs", "Build, s", "Processor, s", "Peak memory, GB"]
    headers += ["On disk, GB", "Median query, ms", "Exact top ten kept", "`tercet search`, s"]
    print_table(headers, rows)


if __name__ == "__main__":
    main()
