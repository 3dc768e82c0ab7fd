"""AP and nDCG@10 of each ranker on the six collections, beside the peers' figures."""

import json
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from common import COLLECTIONS, arguments, print_table

import tercet

MEASURES = ["AP", "nDCG@10"]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--ranker", action="append")
    parser.add_argument("--encoder", metavar="MODEL")
    options = parser.parse_args()
    rankers = options.ranker or ["bm25", "ql", "rm3", "semantic", "tercet"]
    peers = json.loads((options.data / "peers.json").read_text())
    figures = {peer: [peers[name][peer] for name in COLLECTIONS] for peer in peers[COLLECTIONS[0]]}
    held_out = []
    with TemporaryDirectory() as scratch:
        for name in COLLECTIONS:
            folder = options.data / "collections" / name
            index = tercet.Index.build(folder, Path(scratch, name), encoder=options.encoder)
            for ranker in rankers:
                run = index.run(folder, ranker=ranker)
                result = tercet.evaluate(folder, run, MEASURES)
                figures.setdefault(f"`{ranker}`", []).append(result.means)
                if name == "scifact":
                    unseen = tercet.evaluate(folder / "qrels" / "train.tsv", run, MEASURES)
                    held_out.append([f"`{ranker}`", *unseen.means.values()])
    for measure in MEASURES:
        values = {system: [means[measure] for means in row] for system, row in figures.items()}
        rows = [[system, *row, fmean(row)] for system, row in values.items()]
        print_table([measure, *COLLECTIONS, "mean"], rows)
        print()
    print_table(["SciFact's training queries", *MEASURES], held_out)


if __name__ == "__main__":
    main()
