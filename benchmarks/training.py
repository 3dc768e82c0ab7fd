"""Training speed and quality beside gensim's Doc2Vec, on the same tokens, settings and threads.

    python benchmarks/training.py DATA_FOLDER [--threads 1 2] [--systems gensim pv]

Each Wikipedia article's first half is trained on. The start of its second half is held out, and
its inferred vector should find the article. Concepts are the first WordNet senses of the words.
"""

import argparse
import json
import lzma
import re
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from tercet.arrays import Floats, Ints, offsets_of, unit
from tercet.embedding.corpus import Corpus, Relations, Shard
from tercet.embedding.inference import infer
from tercet.embedding.sampling import NOISE_POWER
from tercet.embedding.settings import MODELS, ModelSettings, model_settings
from tercet.embedding.trainer import train

LONGEST = 10_000  # gensim ignores the rest of a longer document
HELD_OUT_ARTICLES, HELD_OUT_TOKENS, INFERENCE_EPOCHS = 1000, 200, 20


@dataclass
class Text:
    rows: dict[str, int]
    trained: list[list[str]]
    held_out: dict[int, list[str]]


@dataclass
class Result:
    seconds: Floats
    """By the clock, and of processor time, which other work on the machine disturbs less."""
    words: Floats
    documents: Floats
    inferred: Floats


def read_text(data: Path, min_count: int) -> Text:
    with lzma.open(data / "text/wikipedia.jsonl.xz", "rt", encoding="utf-8") as lines:
        articles = [re.findall(r"[^\W_]+", json.loads(line)["text"].lower()) for line in lines]
    articles = [words for words in articles if len(words) >= 100]
    halves = [words[: min(len(words) // 2, LONGEST)] for words in articles]
    counts = Counter(word for half in halves for word in half)
    rows = {word: row for row, (word, n) in enumerate(counts.most_common()) if n >= min_count}
    chosen = np.random.default_rng(0).permutation(len(articles))[:HELD_OUT_ARTICLES].tolist()
    rests = {n: articles[n][len(articles[n]) // 2 :][:HELD_OUT_TOKENS] for n in chosen}
    return Text(
        rows,
        [[word for word in half if word in rows] for half in halves],
        {n: [word for word in rest if word in rows] for n, rest in rests.items()},
    )


def first_senses(data: Path, rows: dict[str, int]) -> tuple[Ints, Relations]:
    """Each word's concept (or -1), and the hypernym and similarity links among those concepts."""
    senses: dict[str, tuple[int, str]] = {}
    links = []
    with tarfile.open(data / "knowledge/wordnet-3.0.tar.xz") as archive:
        for member in archive:
            kind, _, part = Path(member.name).name.partition(".")
            if kind not in ("index", "data") or part not in ("noun", "verb", "adj"):
                continue
            for line in archive.extractfile(member).read().decode().splitlines():
                fields = line.split()
                if kind == "data":
                    ends = re.findall(r" (?:@i?|&) (\d{8}) ", line)
                    links += [(part + fields[0], part + end) for end in ends]
                elif line[0] != " " and fields[0] in rows and len(fields[0]) > 2:
                    count = int(fields[2])
                    tagged = int(fields[-count - 1])
                    sense = (tagged, part + fields[-count])
                    senses[fields[0]] = max(sense, senses.get(fields[0], sense))
    numbers: dict[str, int] = {}
    concepts = np.full(len(rows), -1, np.int32)
    for word, row in rows.items():
        if word in senses:
            concepts[row] = numbers.setdefault(senses[word][1], len(numbers))
    members = np.argsort(concepts, kind="stable")[(concepts < 0).sum() :]
    pairs = [(numbers[a], numbers[b]) for a, b in links if a in numbers and b in numbers]
    relations = Relations(offsets_of(np.bincount(concepts[members])), members, np.array(pairs))
    return np.where(concepts < 0, -1, concepts + len(rows)), relations


def corpora(text: Text, data: Path, use_concepts: bool) -> tuple[Corpus, Shard]:
    """What is trained on, and what is held out."""
    concepts, relations = first_senses(data, text.rows) if use_concepts else (None, None)

    def shard_of(documents: list[list[str]]) -> Shard:
        words = np.array([text.rows[word] for words in documents for word in words], np.int32)
        attached = None if concepts is None else concepts[words]
        return Shard(words, attached, offsets_of([len(words) for words in documents]))

    shard = shard_of(text.trained)
    counts = np.bincount(shard.words)
    if shard.concepts is not None:
        counts = np.append(counts, np.bincount(shard.concepts[shard.concepts >= 0])[len(counts) :])
    unseen = shard_of(list(text.held_out.values()))
    return Corpus([shard], counts, len(text.rows), relations), unseen


def run_tercet(corpus: Corpus, unseen: Shard, settings: ModelSettings, threads: int) -> Result:
    warm_up = replace(corpus, shards=[unseen])  # compiles, or loads the compiled kernels
    train(warm_up, replace(settings, epochs=1), threads=threads)
    seconds, vectors = timed(lambda: train(corpus, settings, threads=threads))
    counts, word_count = corpus.counts, corpus.word_count
    inferred = infer(unseen, vectors.inputs, vectors.outputs, counts, word_count, settings)
    words = vectors.inputs
    if settings.name == "tercet":  # which searches with its centred outputs
        words = vectors.outputs - np.average(vectors.outputs, axis=0, weights=counts**NOISE_POWER)
    return Result(seconds, words, vectors.documents, inferred)


def run_gensim(text: Text, settings: ModelSettings, threads: int) -> Result:
    from gensim.models import Doc2Vec

    model = Doc2Vec(
        dm=1,
        dm_mean=1,
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negatives,
        sample=settings.subsample,
        alpha=settings.learning_rate,
        min_count=1,
        epochs=settings.epochs,
        workers=threads,
        seed=settings.seed,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        path.write_text("".join(" ".join(words) + "\n" for words in text.trained), "utf-8")
        model.build_vocab(corpus_file=str(path))
        seconds, _ = timed(
            lambda: model.train(
                corpus_file=str(path),
                total_examples=model.corpus_count,
                total_words=model.corpus_total_words,
                epochs=model.epochs,
            )
        )
    inferred = [model.infer_vector(w, epochs=INFERENCE_EPOCHS) for w in text.held_out.values()]
    return Result(seconds, model.wv[list(text.rows)], model.dv.vectors, np.array(inferred))


def timed(work: Callable[[], object]) -> tuple[Floats, object]:
    start = np.array([time.perf_counter(), time.process_time()])
    result = work()
    return [time.perf_counter(), time.process_time()] - start, result


def word_similarity(path: Path, rows: dict[str, int], vectors: Floats) -> float:
    """Spearman's correlation with people's ratings, over the pairs that have vectors."""
    lines = [line.split("\t") for line in path.read_text().lower().splitlines() if line[0] != "#"]
    known = [(rows[a], rows[b], float(rating)) for a, b, rating in lines if {a, b} <= rows.keys()]
    cosines = [unit(vectors[a]) @ unit(vectors[b]) for a, b, _ in known]
    return float(spearmanr(cosines, [rating for *_, rating in known]).statistic)


def reciprocal_rank(text: Text, result: Result) -> float:
    """The mean of 1 / the rank of each article, by cosine with its held-out text."""
    cosines = unit(result.inferred) @ unit(result.documents).T
    own = cosines[np.arange(len(cosines)), list(text.held_out)]
    return float(np.mean(1 / (cosines >= own[:, None]).sum(axis=1)))


def scores(text: Text, data: Path, result: Result) -> list[float]:
    golds = [data / "gold" / name for name in ("wordsim353.tsv", "simlex999.txt")]
    similarities = [word_similarity(gold, text.rows, result.words) for gold in golds]
    return [*similarities, reciprocal_rank(text, result)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[2])
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=5, help="runs to average")
    systems = ["gensim", "pv", "sd2v", "sd2vr", "tercet"]
    parser.add_argument("--systems", nargs="+", choices=["gensim", *MODELS], default=systems)
    options = parser.parse_args()

    paper = ModelSettings(epochs=options.epochs)
    text = read_text(options.data, paper.min_count)
    tokens = sum(map(len, text.trained))
    print(f"{len(text.trained):,} documents, {tokens:,} tokens, {len(text.rows):,} words\n")
    speeds = "M tokens/s | M tokens/CPU s"
    print(
        f"| System | Threads | {speeds} | WordSim-353 | SimLex-999 | Held-out MRR |\n{'|---' * 7}|"
    )
    peer_seconds = {}
    for system in sorted(options.systems, key=systems.index):
        if system != "gensim":
            settings = model_settings(
                system, documents=len(text.trained), tokens=tokens, epochs=options.epochs
            )
            corpus, unseen = corpora(text, options.data, settings.use_concepts)
        for threads in options.threads:
            results = [
                run_gensim(text, replace(paper, seed=seed), threads)
                if system == "gensim"
                else run_tercet(corpus, unseen, replace(settings, seed=seed), threads)
                for seed in range(options.seeds)
            ]
            seconds = np.median([result.seconds for result in results], axis=0)
            if system == "gensim":
                peer_seconds[threads] = seconds
            cells = [f"{speed:.2f}" for speed in tokens * options.epochs / seconds / 1e6]
            if threads in peer_seconds:
                ratios = peer_seconds[threads] / seconds
                cells = [f"{cell} ({x:.1f}x)" for cell, x in zip(cells, ratios, strict=True)]
            means = np.mean([scores(text, options.data, result) for result in results], axis=0)
            cells += [f"{score:.3f}" for score in means]
            print(f"| {system} | {threads} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
