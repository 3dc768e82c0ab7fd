"""What concepts and relations add on the six collections, and what wrong links take away."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from common import COLLECTIONS, arguments, print_table

import tercet
from tercet.knowledge.linker import Linker

NASA, MESH, ACM = "nasa-thesaurus.csv.xz", "mesh/descriptors.tsv.xz", "acm-ccs.xml.xz"
FITTING = dict(zip(COLLECTIONS, [NASA, ACM, ACM, MESH, NASA, MESH], strict=True))
WORDNET = dict.fromkeys(COLLECTIONS, "wordnet-3.0.tar.xz")
UNRELATED = {"settings": {"relation_strength": 0}}

# Each: the thesaurus by collection, options for the build, and the share of links to corrupt.
VARIANTS = {
    "No concepts": (None, {"knowledge": "none"}, 0),
    "Mined terms (default)": (None, {}, 0),
    "Mined terms, no relations": (None, UNRELATED, 0),
    "+ WordNet": (WORDNET, {}, 0),
    "+ WordNet, no relations": (WORDNET, UNRELATED, 0),
    "+ fitting thesaurus": (FITTING, {}, 0),
    "+ fitting thesaurus, no relations": (FITTING, UNRELATED, 0),
    **{f"+ fitting thesaurus, {p}% corrupted": (FITTING, {}, p / 100) for p in (10, 25, 50)},
}


def corrupting(share):
    """Give that share of the documents' mentions the concept of some other mention."""
    link, random = Linker.link, np.random.default_rng(0)

    def corrupted(*given, **options):
        found = link(*given, **options)
        wrong = random.random(len(found.concepts)) < share
        others = random.permutation(found.concepts)
        return replace(found, concepts=np.where(wrong, others, found.concepts))

    return patch.object(Linker, "link", corrupted) if share else nullcontext()


def average_precisions(data, name, variant):
    thesauri, options, share = VARIANTS[variant]
    if thesauri:
        options = options | {"knowledge": data / "knowledge" / thesauri[name]}
    folder = data / "collections" / name
    with TemporaryDirectory() as scratch:
        with corrupting(share):
            index = tercet.Index.build(folder, Path(scratch, name), threads=1, **options)
        runs = (index.run(folder, ranker=ranker) for ranker in ("semantic", "tercet"))
        return [tercet.evaluate(folder, run)["AP"] for run in runs]


def main():
    data = arguments(__doc__).parse_args().data
    results = {v: [average_precisions(data, name, v) for name in COLLECTIONS] for v in VARIANTS}
    for place, ranker in enumerate(["semantic", "tercet"]):
        rows = [[variant, *(pair[place] for pair in pairs)] for variant, pairs in results.items()]
        print_table([f"AP of `{ranker}`", *COLLECTIONS, "mean"], [[*r, fmean(r[1:])] for r in rows])
        print()


if __name__ == "__main__":
    main()
