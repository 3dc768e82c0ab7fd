import json

import pytest

import tercet
from tercet.errors import InputError

PAGE = "http://dbpedia.org/resource/"
DOCUMENTS = [
    {"id": "a", "title": "Sky", "text": "😀😀😀😀😀😀😀😀 Mercury Mercury rises over the UK."},
    {"id": "b", "text": "Mercury is a metal."},
    {"id": "c", "text": "Nobody annotated the UK here."},
]


def note(spot, start, title, rho=0.5):
    return {"spot": spot, "start": start, "end": start + len(spot), "title": title, "rho": rho}


REPLIES = {
    "a": {
        "annotations": [
            note("Mercury", 17, "Mercury (planet)"),
            note("rises", 33, "Sunrise", "0.02"),
            note("uk", 48, "United Kingdom", "0.3"),
        ]
    },
    "b": {"annotations": [note("Mercury", 0, "Mercury (element)")]},
}
EXPECTED = {
    "a": [(9, 16, "Mercury_(planet)"), (40, 42, "United_Kingdom")],
    "b": [(0, 7, "Mercury_(element)")],
    "c": [(21, 23, "United_Kingdom")],
}


def mentions(index, id):
    return [(*m[:2], m[2].removeprefix(PAGE)) for m in index.marked(id).text.mentions]


def build(folder, documents=DOCUMENTS, **options):
    return tercet.Index.build(documents, folder / "index", model="none", **options)


@pytest.mark.parametrize("layout", ["lines", "nested", "object", "folder"])
def test_replies_give_mentions_that_outlast_training(tmp_path, layout):
    source = tmp_path / "replies"
    if layout == "folder":
        source.mkdir()
        for id, reply in REPLIES.items():
            (source / f"{id}.json").write_text(json.dumps(reply, indent=1))
    elif layout == "object":
        source.write_text(json.dumps(REPLIES))
    else:
        rows = [
            {"id": id, **(r if layout == "lines" else {"tagme": r})} for id, r in REPLIES.items()
        ]
        source.write_text("\n".join(map(json.dumps, rows)))
    index = build(tmp_path, annotations=source)
    source.rename(tmp_path / "gone")
    for _ in range(2):
        assert {id: mentions(index, id) for id in "abc"} == EXPECTED
        assert [mention.label for mention in tercet.link("uk news", index)] == ["United Kingdom"]
        index.train()


def test_replies_join_dbpedia_and_yield_when_the_text_changes(tmp_path, caplog):
    (tmp_path / "r.json").write_text(json.dumps(REPLIES | {"z": REPLIES["b"]}))
    (tmp_path / "labels.ttl").write_text(
        f'<{PAGE}United_Kingdom> <http://www.w3.org/2000/01/rdf-schema#label> "Britain"@en .'
    )
    index = build(tmp_path, annotations=tmp_path / "r.json", knowledge=tmp_path / "labels.ttl")
    assert "no document has: 1, such as 'z'" in caplog.text
    assert index.snapshot.graph.ids.tolist().count(PAGE + "United_Kingdom") == 1
    index.add([{"id": "b", "text": "Britain, or the uk"}])
    assert mentions(index, "b") == [(0, 7, "United_Kingdom"), (16, 18, "United_Kingdom")]
    assert "do not fit" in caplog.text


def test_a_bad_reply_names_its_line(tmp_path):
    for bad, cause in [('{"annotations": [{"title": "X"}]}', "lacks 'spot'"), ("{]", "valid JSON")]:
        (tmp_path / "r.jsonl").write_text(f'{{"id": "a", "annotations": []}}\n\n{bad}\n')
        with pytest.raises(InputError, match=f"r.jsonl, line 3: .*{cause}"):
            build(tmp_path, annotations=tmp_path / "r.jsonl")


def test_real_replies(data, tmp_path):
    folder = data / "formats" / "linker-replies"
    sent = json.loads((folder / "spotlight-en-petrobras.json").read_text())["@text"]
    napoleon = "Napoleon was the emperor of the First French Empire."
    documents = [{"id": "oil", "text": sent}, {"id": "tagme-2021-napoleon", "text": napoleon}]
    index = build(tmp_path, documents, annotations=folder)
    assert mentions(index, "oil") == [
        (0, 9, "Brazil"), (38, 47, "Petrobras"), (140, 151, "Halliburton"),
    ]  # fmt: skip
    assert mentions(index, "tagme-2021-napoleon")[1] == (17, 24, "Charles_V,_Holy_Roman_Emperor")


def subjects(index):
    snapshot, found = index.snapshot, {}
    for doc in snapshot.live_documents().tolist():
        segment, local = snapshot.place(doc)
        concepts = segment.concepts.ids[slice(*segment.concepts.offsets[local : local + 2])]
        found[snapshot.id_of(doc)] = sorted(snapshot.graph.ids[concept] for concept in concepts)
    return found


def test_subject_headings_apply_through_add_and_train(tmp_path, caplog):
    (tmp_path / "terms.csv").write_text('id,term,synonyms\nD1,"Anemia, Sickle Cell",\nD2,Eye,\n')
    documents = [
        {"id": "empty", "text": "", "mesh": "EYE"},
        {"id": "a", "text": "some words", "mesh": ["*Anemia, Sickle Cell/therapy", "Folk Songs"]},
        {"id": "none", "text": "other words"},
        {"id": "b", "text": "more words", "mesh": "D2; folk songs; 3.73"},
    ]
    options = {"knowledge": tmp_path / "terms.csv", "subjects": "MeSH", "epochs": 1}
    index = tercet.Index.build(documents, tmp_path / "index", mining=False, **options)
    expected = {
        "empty": ["D2"],
        "a": ["D1", "subject:folk songs"],
        "none": [],
        "b": ["D2", "subject:3.73", "subject:folk songs"],
    }
    assert subjects(index) == expected
    hit = index.search("sickle cell anemia")[0]
    assert (hit.id, hit.snippet, mentions(index, "b")) == ("a", "some words", [])
    index.add([{"id": "c", "text": "new words", "mesh": "Sickle cell anaemia; Jazz"}])
    assert subjects(index) == expected | {"c": ["D1"]}
    assert "'Jazz'" in caplog.text
    index.train()
    assert subjects(index) == expected | {"c": ["D1", "subject:jazz"]}


def test_an_absent_subject_field_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"'mesh'\. The fields are: year"):
        build(tmp_path, [{"id": "a", "text": "words", "year": 1999}], subjects="mesh")
