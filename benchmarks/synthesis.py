"""Synthesis: its latency, the stand-in for raters, the `synthetic` ranker, and the GPU batch."""

import json
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from common import COLLECTIONS, arguments, articles, print_table

import tercet
from tercet.evaluation.stand_in import stand_in
from tercet.formats.qrels import read_qrels
from tercet.formats.topics import read_topics
from tercet.ranking.query import Query
from tercet.synthesis.document import synthesize
from tercet.synthesis.generators import CharLstm, generator_named
from tercet.synthesis.passages import gather
from tercet.synthesis.ranker import Synthetic
from tercet.synthesis.recipes import PAPER

RATED = ["cranfield", "cisi", "med"]
GENERATORS = ["word-lstm", "count"]
RANKINGS = {
    "re-ranking": {},
    "re-ranking, closeness alone": {"original_weight": 0},
    "re-ranking, no vectors": {"vector_weight": 0},
    "whole collection": {"depth": 0},
    "whole collection, closeness alone": {"depth": 0, "original_weight": 0},
}


def load(options, name):
    """A collection's default index, which is built once, its topics and its qrels."""
    folder, path = options.data / "collections" / name, options.indexes / name
    if not path.exists():
        tercet.Index.build(articles(options.data) if name == "wikipedia" else folder, path)
    if name == "wikipedia":
        titles = [article["title"] for article in articles(options.data)]
        return tercet.Index.open(path), dict(enumerate(titles)), {}
    qrels = read_qrels(folder)
    topics = {topic: text for topic, text in read_topics(folder).items() if topic in qrels}
    return tercet.Index.open(path), topics, qrels


def latency(options):
    rows = []
    for name in ["scifact", "wikipedia"]:
        index, topics, _ = load(options, name)
        queries = list(topics.values())[:: len(topics) // 30][:31]
        for generator in GENERATORS:
            times = []
            for query in queries:
                started = time.perf_counter(), time.process_time()
                synthesis = index.synthesize(query, generator=generator, device="cpu")
                synthesis.todict()
                synthesis.cloud.svg()
                times.append((time.perf_counter() - started[0], time.process_time() - started[1]))
            walls, cpus = zip(*times[1:], strict=True)
            rows.append([name, generator, median(walls), max(walls), median(cpus)])
    print_table(["collection", "generator", "median s", "slowest s", "median CPU s"], rows)


def by_topic(options, function, names):
    """Each generator's and collection's results, from slices of the topics in parallel."""
    for name in names:
        load(options, name)
    jobs = list(product(GENERATORS, names, range(options.processes)))
    results = {}
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        for job, found in zip(jobs, pool.map(function, [options] * len(jobs), jobs), strict=True):
            results.setdefault(job[:2], []).extend(found)
    return results


def rate_slice(options, job):
    generator, name, start = job
    index, topics, qrels = load(options, name)
    enough = [t for t in topics if sum(g > 0 and id in index for id, g in qrels[t].items()) >= 6]
    chosen = {topic: topics[topic] for topic in enough[start :: options.processes]}
    return list(stand_in(index, chosen, qrels, generator=generator, device="cpu").ranks.values())


def raters(options):
    ranks, rows = by_topic(options, rate_slice, RATED), []
    for generator in GENERATORS:
        means = [fmean(ranks[generator, name]) for name in RATED]
        pooled = fmean(rank for name in RATED for rank in ranks[generator, name])
        rows.append([f"`{generator}`", *means, fmean(means), pooled])
    print_table(["mean rank", *RATED, "mean", "all topics"], rows)


def rank_slice(options, job):
    """Each topic's document is made once, and used by every variant."""
    generator, name, start = job
    index, topics, qrels = load(options, name)
    collection, writer, results = index.collection, generator_named(generator, device="cpu"), []
    for topic in list(topics)[start :: options.processes]:
        query, precisions = Query(index.snapshot, topics[topic]), []
        docs = Synthetic().bm25(collection, query.words, None, Synthetic().feedback_documents).docs
        terms = synthesize(collection, writer, query, docs.tolist()).frequent.terms
        for settings in RANKINGS.values():
            ranking = Synthetic(**settings).closest(collection, query, terms, 1000)
            ids = list(map(index.snapshot.id_of, ranking.docs.tolist()))
            precisions.append(tercet.evaluate({topic: qrels[topic]}, {topic: ids}, "AP")["AP"])
        results.append(precisions)
    return results


def ranker(options):
    peers = json.loads((options.data / "peers.json").read_text())
    figures = {
        peer: [peers[name][peer]["AP"] for name in COLLECTIONS]
        for peer in ["anserini-bm25", "anserini-rm3"]
    }
    results = by_topic(options, rank_slice, COLLECTIONS)
    for (place, variant), generator in product(enumerate(RANKINGS), GENERATORS):
        figures[f"`{generator}`, {variant}"] = [
            fmean(topic[place] for topic in results[generator, name]) for name in COLLECTIONS
        ]
    print_table(["AP", *COLLECTIONS, "mean"], [[k, *row, fmean(row)] for k, row in figures.items()])


def plain_loop(text):
    """The paper's training as anyone would write it, on the same batches and first weights.

    Nothing is sampled, which favours it.
    """
    import torch

    from tercet.synthesis.network import Learner

    learner = Learner(text, PAPER, 0, torch.device("cuda"))
    network = learner.network
    optimizer = torch.optim.Adam(network.parameters(), PAPER.rate, fused=True)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, PAPER.halving, 0.5)
    for _ in range(PAPER.epochs):
        state = network.blank_state(learner.batches.shape[-1])
        for inputs, targets in learner.batches:
            logits, state = network(inputs, (state[0].detach(), state[1].detach()))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten()).backward()
            torch.nn.utils.clip_grad_value_(network.parameters(), PAPER.clamp)
            optimizer.step()
        schedule.step()
    return learner.losses()[0]


def gpu(options):
    """char-lstm on the first CISI topics with ten relevant documents or more."""
    index, topics, qrels = load(options, "cisi")
    generator, texts = CharLstm(device="cuda"), {}
    for topic in [topic for topic in topics if len(qrels[topic]) >= 10][: options.queries]:
        docs = index.snapshot.find(list(qrels[topic])).tolist()
        query = Query(index.snapshot, topics[topic])
        material = gather(index.collection, query, docs, generator.budget)
        texts[material] = topic, list(map(generator.symbols, material.sources))
    started = time.perf_counter()
    samples = dict(generator.write(texts))
    together = time.perf_counter() - started
    print(f"{together:.1f} s together. {next(reversed(samples.values())).text[:300]}")
    rows, alone = [], 0
    print_table(["topic", "size", "updates", "loss", "unigram", "ended", "plain loss", "s"], [])
    for material, (topic, text) in texts.items():
        started = time.perf_counter()
        rows.append([*samples[material].report, plain_loop(text), time.perf_counter() - started])
        alone += rows[-1][-1]
        print("|", topic, *(f"| {value:.5g}" for value in rows[-1]), "|", flush=True)
    print("| mean", *(f"| {fmean(column):.5g}" for column in zip(*rows, strict=True)), "|")
    print(f"{together:.1f} s together, {alone:.1f} s in a plain loop: {alone / together:.2f} times")


def main():
    parts = {part.__name__: part for part in (latency, raters, ranker, gpu)}
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--indexes", type=Path, help="a folder in which to keep the indexes")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--queries", type=int, default=30, help="for gpu")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        options.indexes = options.indexes or Path(scratch)
        for part in options.parts:
            parts[part](options)


if __name__ == "__main__":
    main()
