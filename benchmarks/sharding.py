"""Training in shards: AP under each rule for merging changes, and a cluster's speed-up."""

import os
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from common import COLLECTIONS, arguments, print_table
from loopback import LoopbackCluster
from scale import build, corpus_file

import tercet
from tercet import cluster
from tercet.embedding import merging, sharded


def summed(changes, share=1.0):
    rows, places = np.unique(np.concatenate([c.rows for c in changes]), return_inverse=True)
    steps = merging.restored(np.concatenate([change.steps for change in changes]))
    sums = np.zeros((len(rows), steps.shape[1]), np.float32)
    np.add.at(sums, places, steps * share)
    return merging.Change(rows, merging.halved(sums, changes[0].steps.shape[1]))


def averaged(changes):
    return summed(changes, 1 / len(changes))


RULES = {"Adasum": sharded.adasum, "Average": averaged, "Sum": summed}


def average_precisions(data, names, address=None):
    figures = []
    for name in names:
        folder = data / "collections" / name
        with TemporaryDirectory() as scratch:
            try:
                with tercet.on_cluster(address):
                    index = tercet.Index.build(folder, Path(scratch, name), threads=1)
            except tercet.TercetError:  # training diverged
                return [float("nan")] * 2
            runs = (index.run(folder, ranker=ranker) for ranker in ("tercet", "semantic"))
            figures.append([tercet.evaluate(folder, run)["AP"] for run in runs])
    return [fmean(column) for column in zip(*figures, strict=True)]


def quality(data, names, counts, rules):
    rows = [["Local build", 1, *average_precisions(data, names)]]
    with TemporaryDirectory() as scratch, LoopbackCluster(Path(scratch), 2) as running:
        for rule in rules:
            for count in counts:
                # More shards than workers simply queue, and give the same result.
                slots = patch.object(cluster.Cluster, "slots", count)
                with slots, patch.object(sharded, "adasum", RULES[rule]):
                    rows.append([rule, count, *average_precisions(data, names, running.address)])
    print_table(["Merged by", "Shards", "AP, `tercet`", "AP, `semantic`"], rows)


def speed(data, documents, rounds, work):
    """The two sizes take turns to go first, since a machine's speed drifts."""

    def seconds(workers):
        with TemporaryDirectory() as scratch, LoopbackCluster(Path(scratch), workers) as running:
            os.sync()
            options = "--threads", "1", "--cluster", running.address
            return build(corpus, Path(scratch, "index"), *options)[0]

    corpus, rows = corpus_file(data, documents, work), []
    for number in range(rounds):
        taken = {workers: seconds(workers) for workers in ((2, 1) if number % 2 else (1, 2))}
        one, two = taken[1], taken[2]
        rows.append([f"{documents:,}", f"{one:.0f}", f"{two:.0f}", f"{one / two:.2f}x"])
    print_table(["Documents", "One worker, s", "Two workers, s", "Speed-up"], rows)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--collections", nargs="+", default=COLLECTIONS)
    parser.add_argument("--shards", nargs="+", type=int, default=[2, 4, 8])
    parser.add_argument("--rules", nargs="+", default=list(RULES))
    parser.add_argument("--speed", type=int, metavar="DOCUMENTS", help="time builds instead")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", type=Path, help="keeps the generated corpus")
    options = parser.parse_args()
    if options.speed:
        with TemporaryDirectory() as scratch:
            speed(options.data, options.speed, options.rounds, options.work or Path(scratch))
    else:
        quality(options.data, options.collections, options.shards, options.rules)


if __name__ == "__main__":
    main()
