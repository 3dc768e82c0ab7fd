"""An index of format 1 is kept, because every later version must open it.

Running this file writes it again, which is right only while that format is unreleased.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tercet import Index
from tercet.rankers import RANKERS

KEPT = Path(__file__).parent / "format-1"

SENTENCES = {
    "tokens": "Text is tokenised once. Postings, mining and training read the same arrays.",
    "segments": "An index is a list of immutable segments under one manifest.",
    "writes": "A write adds immutable segments, and then replaces the manifest.",
    "postings": "Postings hold raw frequencies and positions.",
    "mask": "One deletion mask covers all immutable segments, and comes before every cut.",
    "kernels": "Kernels are serial, and release the lock.",
    "opening": "Opening costs the same at any size, as the manifest names mapped files.",
}
THESAURUS = """format-version: 1.2

[Term]
id: T:1
name: manifest
synonym: "table of contents" EXACT []
"""


def write_kept_index():
    documents = [
        {"id": id, "title": id.title(), "text": text, "place": place}
        for place, (id, text) in enumerate(SENTENCES.items())
    ]
    shutil.rmtree(KEPT, ignore_errors=True)
    with TemporaryDirectory() as scratch:
        terms = Path(scratch, "terms.obo")
        terms.write_text(THESAURUS)
        options = {"settings": {"dimensions": 8}, "epochs": 20, "threads": 1}
        index = Index.build(documents[:-1], KEPT, knowledge=terms, **options)
    index.add(documents[-1])
    index.delete("writes")
    (KEPT / "tercet.lock").unlink(missing_ok=True)


def test_the_kept_index_can_be_searched_and_changed(tmp_path):
    index = Index.open(shutil.copytree(KEPT, tmp_path / "copy"))
    index.check()
    assert (len(index), index.info()["format"]) == (6, 1)
    assert index.search("manifest", ranker="bm25").ids == ["segments", "opening"]
    (hit,) = index.search('"immutable segments" -mask', where=["place<6", "concept=T:1"])
    assert (hit.title, hit.snippet, hit.metadata) == (
        "Segments",
        SENTENCES["segments"],
        {"place": 1},
    )
    assert index.search("table of contents").concepts == ["manifest"]
    for ranker in RANKERS:
        assert "postings" in index.search("raw frequencies", 3, ranker).ids, ranker
    index.add({"id": "new", "text": "A new manifest."})
    index.delete("segments")
    index.train()
    assert sorted(index.search("+manifest").ids) == ["new", "opening"]


if __name__ == "__main__":
    write_kept_index()
