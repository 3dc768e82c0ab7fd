import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import command

import tercet

NAMES = ["café au lait", "Sjögren syndrome", "инфаркт", "قلب", "हृदय", "心脏病", "심장", "IL-6"]
NOISE = [
    "😀",
    "👩‍👩‍👧",
    "𝒳y",
    "e\u0301e",
    "İstanbul",
    "ﬁn",
    "ß",
    "\r\n",
    "\u00a0",
    "\0",
    "«",
    "ไทย",
]


@pytest.fixture(scope="module")
def glossary(tmp_path_factory):
    path = tmp_path_factory.mktemp("glossary") / "terms.csv"
    path.write_text("id,term\n" + "".join(f"{n},{name}\n" for n, name in enumerate(NAMES)), "utf-8")
    return path


@pytest.fixture(scope="module")
def index(lexical, glossary):
    return lexical(["a shock wave", "the shock wave"], knowledge=glossary)


@given(st.lists(st.sampled_from(NAMES + NOISE), max_size=12), st.sampled_from(["NFC", "NFD"]))
def test_offsets_slice_the_original_text(index, pieces, form):
    text, expected = "", []
    for piece in pieces:
        written = unicodedata.normalize(form, piece)
        if piece in NAMES:
            expected.append((len(text), len(text) + len(written), written, piece))
        text += written + " "
    assert [(m.start, m.end, m.text, m.label) for m in tercet.link(text, index)] == expected


def test_many_texts_and_mined_terms(index, glossary):
    found = tercet.link(["shock waves", "", "il-6"], index.snapshot.folder)
    assert [[m.concept for m in some] for some in found] == [["term:shock wave"], [], ["7"]]
    assert tercet.link([], glossary) == tercet.link("", glossary) == []


def test_the_command_keeps_offsets_of_standard_input(glossary):
    result = command("link", "-", "--knowledge", glossary, "--json", input="😀\r\nIL-6")
    mention = {"start": 3, "end": 7, "text": "IL-6", "concept": "7", "label": "IL-6", "score": 1}
    assert json.loads(result.stdout) == {"mentions": [mention]}


def test_an_index_needs_concepts_and_stands_alone(lexical, index, glossary):
    with pytest.raises(tercet.TercetError, match="has no concepts"):
        tercet.link("text", lexical(["words"]))
    with pytest.raises(tercet.TercetError, match="cannot be combined"):
        tercet.link("text", [index.snapshot.folder, glossary])
