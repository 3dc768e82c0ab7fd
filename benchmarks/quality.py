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
    options = parser.parse_args()
    rankers = options.ranker or ["bm25", "ql", "rm3", "semantic", "tercet"]
    peers = json.loads((options.data / "peers.json").read_text())
    figures = {peer: [peers[name][peer] for name in COLLECTIONS] for peer in peers[COLLECTIONS[0]]}
    with TemporaryDirectory() as scratch:
        for name in COLLECTIONS:
            folder = options.data / "collections" / name
            index = tercet.Index.build(folder, Path(scratch, name))
            for ranker in rankers:
                result = tercet.evaluate(folder, index.run(folder, ranker=ranker), MEASURES)
                figures.setdefault(f"`{ranker}`", []).append(result.means)
    for measure in MEASURES:
        values = {system: [means[measure] for means in row] for system, row in figures.items()}
        rows = [[system, *row, fmean(row)] for system, row in values.items()]
        print_table([measure, *COLLECTIONS, "mean"], rows)
        print()


if __name__ == "__main__":
    main()
