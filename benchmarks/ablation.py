"""What each part of the default ranker earns, and how it fares with one collection left out.

For each collection, every setting takes the value that does best on the other five, with the rest
at their defaults, and the result is scored on the one left out.
"""

from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from common import COLLECTIONS, arguments, print_table

import tercet
from tercet.formats.qrels import read_qrels
from tercet.formats.topics import read_topics

MEASURES = ["AP", "nDCG@10"]
WITHOUT = {
    "Nothing (the default)": {},
    "Title weight": {"title": 0},
    "Burstiness": {"burstiness": 0},
    "Novelty": {"novelty": 0},
    "Spelling variants": {"variants": 0},
    "Mined terms in the lexical score": {"concept_weight": 0, "synonym_weight": 0},
    "Neighbours' words": {"neighbours": 0},
    "Query vector": {"vector_weight": 0},
    "Feedback terms": {"feedback_terms": 0},
    "Feedback on the vector": {"feedback_shift": 0},
    "Known-item bonuses": {"title_bonus": 0, "complete_bonus": 0},
}
ALTERNATIVES = {
    "k1": [0.7, 1.4],
    "b": [0.3, 0.75],
    "title": [1, 5],
    "burstiness": [0.3, 0.9],
    "novelty": [0.25, 0.8],
    "variants": [0.4, 1.4],
    "concept_weight": [0, 0.2],
    "neighbours": [0.25, 0.45],
    "vector_weight": [0.18, 0.35],
    "feedback_documents": [3, 12],
    "feedback_terms": [25, 100],
    "feedback_weight": [0.3, 0.5],
    "feedback_shift": [0.4, 0.8],
}


def scorer(data, indexes):
    @cache
    def figures(name, **settings):
        folder = data / "collections" / name
        qrels = read_qrels(folder)
        topics = {topic: text for topic, text in read_topics(folder).items() if topic in qrels}
        result = tercet.evaluate(qrels, indexes[name].run(topics, **settings), MEASURES)
        return [result[measure] for measure in MEASURES]

    return figures


def means(rows):
    return [fmean(column) for column in zip(*rows, strict=True)]


def left_out(figures, name):
    others, chosen = [other for other in COLLECTIONS if other != name], {}
    for setting, values in ALTERNATIVES.items():
        options = [{}, *({setting: value} for value in values)]
        chosen |= max(options, key=lambda o: sum(means([figures(other, **o) for other in others])))
    return figures(name, **chosen)


def main():
    data = arguments(__doc__).parse_args().data
    with TemporaryDirectory() as scratch:
        indexes = {
            name: tercet.Index.build(data / "collections" / name, Path(scratch, name), threads=1)
            for name in COLLECTIONS
        }
        figures = scorer(data, indexes)
        rows = [
            [part, *means([figures(n, **off) for n in COLLECTIONS])]
            for part, off in WITHOUT.items()
        ]
        rows.append(
            ["Tuned with each left out", *means([left_out(figures, n) for n in COLLECTIONS])]
        )
    print_table(["Without", *MEASURES], [[n, *(f"{v:.4f}" for v in values)] for n, *values in rows])


if __name__ == "__main__":
    main()
