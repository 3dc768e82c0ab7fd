import json

import pytest
from samples import command


@pytest.fixture
def synthesize(topical):
    return lambda *more: command("synthesize", topical.snapshot.folder, "--generator=count", *more)


def test_one_query(synthesize, topical, tmp_path):
    expected = topical.synthesize("olive oil", generator="count")
    done = synthesize("olive", "oil", "--json", "--cloud", tmp_path / "cloud.svg")
    assert json.loads(done.stdout) == expected.todict()
    assert (tmp_path / "cloud.svg").read_text() == expected.cloud.svg()
    shown = synthesize("oil", "--doc", "baking-2", "--term", "of").stdout
    assert "[baking-2]" in shown
    assert expected.notice in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((), "either a query"), (("oil", "--cloud=x.gif"), ".png"), (("oil", "-ox"), "-o does not")],
)
def test_mistakes_are_named(synthesize, arguments, cause):
    done = synthesize(*arguments)
    assert done.returncode == 1
    assert cause in done.stderr


def test_a_batch_resumes_and_never_overwrites_other_work(synthesize, tmp_path):
    topics, qrels, folder = tmp_path / "topics.tsv", tmp_path / "qrels", tmp_path / "out"
    topics.write_text("1\twing\n../a\tinsulin\n3\tzebra\n")
    qrels.write_text("".join(f"1 0 flight-{number} 1\n" for number in range(0, 18, 3)))
    batch = "--topics", topics, "--qrels", qrels, "--json"
    assert json.loads(synthesize(*batch, "-o", folder).stdout) == {"written": ["1", "../a", "3"]}
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert len(before) == 6
    assert json.loads(before[folder / "1.json"])["sources"][:2] == ["flight-0", "flight-3"]
    (folder / "1.json").unlink()
    assert json.loads(synthesize(*batch, "-o", folder).stdout) == {"written": ["1"]}
    assert "not made with this seed" in synthesize(*batch, "-o", folder, "--seed=1").stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    rated = json.loads(synthesize(*batch, "--stand-in").stdout)
    assert (rated["raters"], list(rated["ranks"])) == ("automatic stand-in", ["1"])
