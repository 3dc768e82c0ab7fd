import json
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from tercet.cli.evaluate import evaluate
from tercet.errors import InputError


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("qrels").write_text("1 0 a 1\n2 0 a 1\n")
    Path("good").write_text("1 Q0 a 1 2 t\n2 Q0 a 1 2 t\n")
    Path("poor").write_text("001 Q0 b 1 2 t\n001 Q0 a 2 1 t\n")
    app = typer.Typer()
    app.command()(evaluate)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_json_has_a_key_for_each_run_and_caveats_stay_out_of_it(command):
    result = command("qrels good poor -m AP -m P@1 --json")
    assert json.loads(result.stdout) == {
        "good": {"AP": 1, "P@1": 1},
        "poor": {"AP": 0.25, "P@1": 0},
    }
    assert "poor: no hits for 1 of 2 judged topics" in result.stderr


def test_the_default_table(command):
    header, row = map(str.split, command("qrels poor").stdout.splitlines())
    assert header[:4] == ["run", "topics", "AP", "nDCG@10"]
    assert row[:4] == ["poor", "2", "0.2500", "0.3155"]


@pytest.mark.parametrize("runs", ["good --baseline poor", "good poor --baseline ./poor"])
def test_a_baseline_and_per_query_values(command, runs):
    report = json.loads(command(f"qrels {runs} -m AP --per-query --json").stdout)
    assert report["poor"] == {"AP": 0.25, "per_query": {"AP": {"1": 0.5, "2": 0}}}
    assert report["good"]["against_baseline"]["AP"]["difference"] == 0.75
    rows = list(map(str.split, command(f"qrels {runs} -m AP --per-query").stdout.splitlines()))
    assert ["poor", "1", "0.5000"] in rows
    assert rows[-1] == ["good", "AP", "+0.7500", "2", "0", "0", "0.2048", "0.2048"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("good qrels", "not a judgement"),
        ("qrels absent", "does not exist"),
        ("qrels good --baseline poor --test z", "no test 'z'"),
    ],
)
def test_mistakes(command, line, message):
    with pytest.raises(InputError, match=message):
        command(line)
