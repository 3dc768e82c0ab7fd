"""The manual's examples run, its links lead somewhere, and its command reference is current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest
import typer
from samples import topical_documents
from typer.testing import CliRunner

import tercet
from tercet.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def blocks(page, language=r"\w*"):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [code for kind, code in found if re.fullmatch(language, kind)]


def commands(group=None, path=()):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join([*path, name]), command


def command_reference():
    sections = [
        "# Command reference\n\nResults go to standard output, and messages to standard error.\n"
    ]
    for name, _ in commands():
        shown = CliRunner().invoke(app, [*name.split(), "--help"], terminal_width=100).output
        sections.append(f"## {name}\n\n```\n{shown.strip()}\n```\n")
    return "\n".join(sections)


def placeholders(topical):
    """The files and names that the reference pages take for granted."""
    index = tercet.Index.open(shutil.copytree(topical.snapshot.folder, "my-index"))
    subjects = {"301": "flight", "302": "baking"}
    Path("topics.txt").write_text("301\tshock waves\n302\tyeast\n")
    judged = [
        (t, d["id"]) for t, s in subjects.items() for d in topical_documents() if s in d["id"]
    ]
    Path("qrels.txt").write_text("".join(f"{topic} 0 {id} 1\n" for topic, id in judged))
    Path("glossary.csv").write_text("term,synonyms\nsickle cell anemia,drepanocytosis\n")
    tercet.write_run(index.run("topics.txt"), "tercet.run")
    tercet.write_run(index.run("topics.txt", ranker="bm25"), "anserini.run")
    return {"tercet": tercet, "index": index}


@pytest.fixture(scope="module")
def after_the_tutorial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    script = "".join(blocks(ROOT / "docs" / "tutorial.md", "sh")[:-1])
    options = {"cwd": folder, "env": ENVIRONMENT, "capture_output": True, "text": True}
    result = subprocess.run(["sh", "-ec", script], check=False, **options)
    assert result.returncode == 0, result.stderr
    return folder, result.stdout


def test_the_tutorial_does_what_it_says(after_the_tutorial):
    folder, shown = after_the_tutorial
    assert re.search(r" 1\. Ward round.*\n.*\*\*myocardial\*\* \*\*infarction\*\*", shown)
    assert re.search(r"default\.run.* 1\.0000\nbm25\.run.* 0\.5000", shown)
    serve = [*blocks(ROOT / "docs" / "tutorial.md", "sh")[-1].split(), "--port", "0"]
    options = {"cwd": folder, "env": ENVIRONMENT, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **options) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            with urlopen(next(filter(None, addresses))[0], timeout=60) as page:
                assert b"<title>" in page.read()
        finally:
            server.kill()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda p: p.name
)
def test_python_examples_run(after_the_tutorial, topical, tmp_path, page, monkeypatch):
    monkeypatch.chdir(after_the_tutorial[0] if page.name == "tutorial.md" else tmp_path)
    names = {} if page.name == "tutorial.md" else placeholders(topical)
    code = "".join(blocks(page, "python"))
    if "pyterrier" in code:
        pytest.importorskip("pyterrier", reason="needs the pyterrier extra")
    exec(compile(code, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_options_exist(page):
    text, known = page.read_text(encoding="utf-8"), dict(commands())
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    lines = re.findall(
        r"(?:^|`)tercet ((?:study )?[a-z]+)([^`\n|&]*)", text.replace("\\\n", ""), re.M
    )
    for name, rest in lines:
        if name != "study":
            accepted = {o for p in known[name].params for o in (*p.opts, *p.secondary_opts)}
            assert set(re.findall(r" (--[a-z-]+)", rest)) <= accepted | {"--help"}, name + rest


def test_the_command_reference_is_current():
    """Run this file to rewrite it."""
    written = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    options = re.compile(r"^## .*|^  (?:-\w, )?--?[\w-]+", re.M)  # Typer's layout varies by version
    assert options.findall(written) == options.findall(command_reference())


if __name__ == "__main__":
    (ROOT / "docs" / "commands.md").write_text(command_reference(), encoding="utf-8")
