"""A small cloud study over the `topical` index."""

import sqlite3
from contextlib import closing
from xml.etree import ElementTree

from samples import SUBJECTS, topical_documents

from tercet import Study

_QUERIES = ["shock wave", "insulin dose", "sourdough loaf", "wing drag", "heart failure", "oven"]
TOPICS = {str(number): query for number, query in enumerate(_QUERIES, 1)}
QRELS = {
    topic: {it["id"]: 1 for it in topical_documents(36) if it["id"].startswith(subject)}
    for topic, subject in zip(TOPICS, [*SUBJECTS] * 2, strict=True)
}


def make_study(folder, index, topics=TOPICS, qrels=QRELS, **options):
    options = {"generator": "count", "min_seconds": 0, **options}
    return Study.create(folder, index, topics, qrels, **options)


def words_of(svg):
    return [text.text for text in ElementTree.fromstring(svg)]


def synthetic_place(study, clouds):
    """Found by the picture that was sent, so that it checks the study's own record."""
    with closing(sqlite3.connect(study.folder / "study.sqlite")) as db:
        pictures = {svg for (svg,) in db.execute("SELECT svg FROM clouds WHERE document IS NULL")}
    [place] = [place for place, svg in clouds.items() if svg in pictures]
    return place
