import json
import subprocess
import sys

import pytest
from samples import command, topical_documents

from tercet import Index


def test_index_run_and_eval(tmp_path):
    documents = topical_documents()
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, documents)))
    (tmp_path / "topics.tsv").write_text("flight\tshock waves\nbaking\tsourdough loaf\n")
    judged = [(d["id"].split("-")[0], d["id"]) for d in documents if "medicine" not in d["id"]]
    (tmp_path / "qrels").write_text("".join(f"{topic} 0 {id} 1\n" for topic, id in judged))
    built = command("index", "corpus.jsonl", "-o", "index", cwd=tmp_path)
    assert (built.returncode, built.stdout) == (0, "")
    assert "loss" in built.stderr and "150 documents" in built.stderr
    assert command("run", "index", "topics.tsv", "-o", "a.run", cwd=tmp_path).returncode == 0
    [scores] = json.loads(command("eval", "qrels", "a.run", "--json", cwd=tmp_path).stdout).values()
    assert scores["AP"] > 0.95
    facts = json.loads(command("info", "index", "--json", cwd=tmp_path).stdout)
    assert (facts["documents"], facts["format"]) == (150, 1)
    assert facts["words"] > facts["concepts"] > 0


def test_a_query_gives_the_same_result_in_any_process(topical):
    topical.search_many(["heart failure", "flour", "wing"])
    expected = [[hit.id, hit.score, hit.snippet] for hit in topical.search("boundary layer drag")]
    shown = command("search", topical.snapshot.folder, "boundary layer drag", "--json")
    assert [
        [h["id"], h["score"], h["snippet"]] for h in json.loads(shown.stdout)["hits"]
    ] == expected


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "rich"}),
        (["search", "INDEX", "shock wave"], {"numba", "scipy", "rich"}),
    ],
)
def test_quick_commands_import_nothing_slow(topical, arguments, unwanted):
    arguments = [str(topical.snapshot.folder) if a == "INDEX" else a for a in arguments]
    line = [sys.executable, "-X", "importtime", "-m", "tercet", *arguments]
    log = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    imported = {entry.split("|")[-1].strip() for entry in log.splitlines()}
    assert "typer" in imported and not imported & unwanted


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "nowhere", "x"], "does not exist"),
        (["search", "INDEX", "x", "--set", "k"], "NAME=VALUE"),
        (["search", "INDEX", "x", "--set", "k=3"], "no setting 'k'"),
        (["index", "missing.jsonl", "-o", "new"], "does not exist"),
        (["index", "missing.jsonl", "-o", "new", "--model", "lsa"], "sd2vr"),
        (["related", "INDEX", "--doc", "nobody"], "no document with the id"),
    ],
)
def test_mistakes_exit_with_their_cause(topical, tmp_path, arguments, cause):
    arguments = [topical.snapshot.folder if a == "INDEX" else a for a in arguments]
    result = command(*arguments, cwd=tmp_path)
    assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_run_does_not_overwrite_its_topics(topical, tmp_path):
    (topics := tmp_path / "topics.tsv").write_text("1\tshock\n")
    result = command("run", topical.snapshot.folder, topics, "-o", "topics.tsv", cwd=tmp_path)
    assert result.returncode == 1 and "overwrite its topics" in result.stderr
    assert topics.read_text() == "1\tshock\n"


def test_text_cannot_steer_the_terminal(tmp_path):
    Index.build(
        [{"id": "\x1b[2J", "title": "\x1b]0;x\x07", "text": "red \x9b31m fox"}],
        tmp_path,
        model="none",
    )
    shown = command("search", tmp_path, "fox").stdout
    assert "**fox**" in shown and not set(shown) & set("\x1b\x07\x9b")


def test_demo():
    shown = command("demo")
    assert shown.returncode == 0 and "shutil.rmtree" in shown.stdout
    assert "Its concepts: regular expression" in shown.stdout
