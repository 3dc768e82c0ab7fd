"""Topics and judgements for the topical collection: a query wants its own subject."""

import csv

from samples import SUBJECTS, topical_documents

TERMS = [(subject, term) for subject, terms in SUBJECTS.items() for term in terms.split(",")[:4]]
TOPICS = {str(number): term for number, (_, term) in enumerate(TERMS, 1)}
QRELS = {
    str(number): {d["id"]: 1 for d in topical_documents() if d["id"].startswith(subject)}
    for number, (subject, _) in enumerate(TERMS, 1)
}


def write_judged(folder):
    (folder / "topics.tsv").write_text("".join(f"{t}\t{text}\n" for t, text in TOPICS.items()))
    lines = (f"{topic} 0 {id} {grade}\n" for topic in QRELS for id, grade in QRELS[topic].items())
    (folder / "qrels").write_text("".join(lines))


def read_table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
