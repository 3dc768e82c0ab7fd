"""What the relation term does to word similarity: the Wikipedia text with WordNet, on and off."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import arguments, articles, print_table
from scipy.stats import spearmanr

import tercet

GOLD = {"SimLex-999": "simlex999.txt", "WordSim-353": "wordsim353.tsv"}


def correlation(index, path):
    """Spearman's, over the pairs whose words both have vectors, in the space that search uses."""
    lines = [line.split("\t") for line in path.read_text().splitlines() if line[:1] != "#"]
    snapshot, sides = index.snapshot, []
    for words in list(zip(*lines, strict=True))[:2]:
        terms = snapshot.vocabulary.find(snapshot.analyzer.terms(words))
        sides.append(index.collection.space.word_directions(terms))
    cosines, gold = np.vecdot(*sides), np.array([float(line[2]) for line in lines])
    return float(spearmanr(cosines[cosines != 0], gold[cosines != 0]).statistic)


def main():
    data = arguments(__doc__).parse_args().data
    wordnet, rows = data / "knowledge" / "wordnet-3.0.tar.xz", []
    for name, settings in [("Without", {"relation_strength": 0}), ("Default", {})]:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "index")
            index = tercet.Index.build(articles(data), folder, knowledge=wordnet, settings=settings)
            rows.append([name, *(correlation(index, data / "gold" / f) for f in GOLD.values())])
    print_table(["Relation term", *GOLD], rows)


if __name__ == "__main__":
    main()
