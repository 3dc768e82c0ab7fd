import shutil

import pytest

from tercet.errors import InputError
from tercet.knowledge.linker import Linker
from tercet.knowledge.sources import read_knowledge
from tercet.text.analyzer import Analyzer

ENGLISH = Analyzer()
FILES = {
    "data.noun": "  1 A licence\n"
    '00000001 05 n 02 ox 0 Bos_taurus 0 001 @ 00000002 n 0000 | a strong beast; "an ox pulls"\n'
    "00000002 05 n 01 animal 0 001 ~ 00000001 n 0000 | a living thing\n",
    "index.noun": "animal n 1 1 ~ 1 0 00000002\nox n 1 1 @ 1 0 00000001\n",
    "noun.exc": "oxen ox\n",
    "data.verb": "00000001 35 v 01 haul_away 0 000 01 + 01 00 | drag off\n",
    "index.verb": "haul_away v 1 0 1 0 00000001\n",
    **{f"{kind}.{part}": "" for kind in ("data", "index") for part in ("adj", "adv")},
}


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "corpora" / "wordnet"
    path.mkdir(parents=True)
    for name, text in FILES.items():
        (path / name).write_text(text)
    return path


def labels_in(linker, text):
    return [linker.graph.labels[c] for c in linker.link(ENGLISH.tokenize([text])).concepts]


@pytest.mark.parametrize("form", ["folder", "gztar", "WNHOME", "NLTK_DATA"])
def test_every_form_reads_alike(folder, form, monkeypatch, tmp_path):
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    source = folder
    if form == "gztar":
        source = shutil.make_archive(tmp_path / "wn", form, folder.parent)
    elif form == "WNHOME":
        monkeypatch.setenv(form, str(folder.rename(folder.with_name("dict")).parent))
        source = "wordnet"
    elif form == "NLTK_DATA":
        shutil.make_archive(folder, "zip", folder.parent)
        shutil.rmtree(folder)
        monkeypatch.delenv("WNHOME", raising=False)
        monkeypatch.setenv(form, str(tmp_path))
        source = "wordnet"
    graph = read_knowledge([source], ENGLISH)
    assert graph.ids.tolist() == ["00000001-n", "00000002-n", "00000001-v"]
    assert (graph.synonyms(0), graph.definition(0)) == (["Bos taurus"], "a strong beast")
    assert graph.links().tolist() == [[0, 1]]
    assert labels_in(Linker.build(graph, ENGLISH), "oxen hauling away") == ["ox", "haul away"]


def test_faults_name_their_cause(folder, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_knowledge([folder, tmp_path / "nothing"], ENGLISH)
    with pytest.raises(InputError, match="not a knowledge source"):
        read_knowledge([folder / "noun.exc"], ENGLISH)
    (folder / "data.noun").write_text(FILES["data.noun"] + "00000003 05 n 02 cut\n")
    with pytest.raises(InputError, match=r"data\.noun, line 4"):
        read_knowledge([folder], ENGLISH)
    (folder / "index.verb").unlink()
    with pytest.raises(InputError, match=r"lacks WordNet's index\.verb"):
        read_knowledge([folder], ENGLISH)


def test_princeton_wordnet(data):
    graph = read_knowledge([data / "knowledge" / "wordnet-3.0.tar.xz"], ENGLISH)
    assert len(graph) == 117_659
    assert len(graph.links(related=False)) == 89_089 + 8_577
    linker = Linker.build(graph, ENGLISH)
    assert labels_in(linker, "The WHO studied geese with AIDS in New York buildings.") == [
        "World Health Organization", "analyze", "goose", "AIDS", "New York", "building",
    ]  # fmt: skip
