import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect
from studies import TOPICS, make_study, synthetic_place, words_of

from tercet.web.study import app as web
from tercet.web.study.app import study_app

MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script> &amp; "wing" </td>'


def client(address):
    return httpx.Client(base_url=address, trust_env=False, timeout=30)


@contextmanager
def server_process(study, port=0):
    line = [sys.executable, "-m", "tercet", "study", "serve", study.folder, "--port", str(port)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def give(page, place, rank):
    page.get_by_role("button", name=f"Give cloud {place} rank {rank}").click()


def fill_in(page, ranking, comment=""):
    page.get_by_label("Yes").check()
    for rank, place in enumerate(ranking, 1):
        give(page, place, rank)
    words = page.locator(f"[data-place={ranking[0]}] text").all_text_contents()
    page.get_by_label("First word").fill(words[0])
    page.get_by_label("Second word").fill(words[1])
    page.get_by_label("Comment").fill(comment)


def press(page, name, path):
    """The task that the button brings, once it is on the page."""
    with page.expect_response(f"**/api/{path}") as reply:
        page.get_by_role("button", name=name).click()
    task = reply.value.json()["task"]
    if task:
        expect(page.locator("#query")).to_have_text(task["query"])
    return task


def test_a_study_is_completed_and_reported_with_markup_as_text(topical, tmp_path, served, page):
    topics = {**TOPICS, "1": MARKUP}
    study = make_study(tmp_path / "s", topical, topics, raters=1)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := served(study_app(study)))
    for size in (4, 2):
        expect(page.locator("#lobby")).to_be_visible()
        task = press(page, "Start", "job")
        a, b, c, d = (card.bounding_box() for card in page.locator(".cloud").all())
        assert a["y"] == b["y"] < c["y"] == d["y"] and a["x"] == c["x"] < b["x"] == d["x"]
        for position in range(1, size + 1):
            expect(page.locator("#progress")).to_have_text(f"Query {position} of {size}")
            place = synthetic_place(study, task["clouds"])
            others = "ABCD".replace(place, "")
            fill_in(page, others[0] + place + others[1:], MARKUP)
            task = press(page, "Save", "answer")
    expect(page.locator("#status")).to_have_text(
        "6 answers are saved. There are no more queries for you."
    )
    paths = {url.removeprefix(address) for url in requests}
    assert {path for path in paths if not path.startswith(("/static/", "/study/"))} == {
        *("/", "/api/standing", "/api/job", "/api/answer")
    }

    results = study.report()
    assert results.ranks == dict.fromkeys(topics, 2)
    assert {it.rater for it in results.ratings} == {page.locator("#rater").text_content()}
    page.goto((study.folder / "report" / "report.html").as_uri())
    expect(page.get_by_text("Mean rank of the synthetic cloud: 2.00")).to_be_visible()
    expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_have_count(7)
    assert (page.locator("img, script").count(), page.locator("svg").count()) == (0, 2)


def test_a_killed_server_loses_no_answer_and_a_reload_no_draft(topical, tmp_path, page):
    study = make_study(tmp_path / "s", topical)
    with server_process(study) as (process, address):
        page.goto(address)
        press(page, "Start", "job")
        fill_in(page, "DCBA", "first")
        second = press(page, "Save", "answer")
        process.kill()
        assert process.wait() == -signal.SIGKILL
    assert [(it.ranking, it.comment) for it in study.results().ratings] == [("DCBA", "first")]

    fill_in(page, "BADC", "second")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing is lost")
    with server_process(study, httpx.URL(address).port):
        page.reload()
        expect(page.locator("#query")).to_have_text(second["query"])
        press(page, "Save", "answer")
    kept = {(it.ranking, it.comment, it.valid) for it in study.results().ratings}
    assert kept == {("DCBA", "first", True), ("BADC", "second", True)}


def test_the_form_on_a_phone(topical, tmp_path, served, page):
    study = make_study(tmp_path / "s", topical, {"1": "wing " + "x" * 300})
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(served(study_app(study)))
    press(page, "Start", "job")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    views = page.locator(".cloud svg").evaluate_all("a => a.map(it => it.viewBox.baseVal.width)")
    assert len(set(views)) == 1 and views[0] < 720
    save, alert = page.get_by_role("button", name="Save"), page.get_by_role("alert")
    save.click()
    expect(alert).to_contain_text("whether you understand")
    page.get_by_label("Yes").check()
    for place, rank in [("A", 1), ("B", 2), ("B", 1), ("C", 2)]:
        give(page, place, rank)
    expect(page.locator("#ranking")).to_have_text("B › C › _ › _")
    save.click()
    expect(alert).to_contain_text("a rank of its own")
    page.get_by_label("No", exact=True).check()
    press(page, "Save", "answer")
    assert study.results().dropped["not understood"] == 1


def test_replies_are_alike_wherever_the_synthetic_cloud_is(topical, tmp_path, served):
    study = make_study(tmp_path / "s", topical, {"1": TOPICS["1"]}, raters=8)
    address, places, shapes = served(study_app(study)), Counter(), set()
    for _ in range(8):
        with client(address) as rater:
            rater.get("/api/standing")
            reply = rater.post("/api/job")
        content = reply.json()
        clouds = content["task"].pop("clouds")
        places[synthetic_place(study, clouds)] += 1
        del content["rater"], content["task"]["id"]
        sizes = [(place, len(svg.encode()), len(words_of(svg))) for place, svg in clouds.items()]
        headers = [pair for pair in reply.headers.items() if pair[0] != "date"]
        shapes.add(repr([content, sizes, headers, len(reply.content)]))
        assert not any(word in reply.text for word in ("synthetic", "flight-", "generat"))
    assert places == dict.fromkeys("ABCD", 2)
    assert len(shapes) == 1


@pytest.fixture(scope="module")
def shared(topical, tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("study"), topical)


def test_bad_requests_are_refused_and_store_nothing(shared, served):
    with client(served(study_app(shared))) as rater:
        assert "cookie" in rater.post("/api/job").json()["error"]
        rater.get("/api/standing")
        task = rater.post("/api/job").json()["task"]["id"]
        good = {"task": task, "understood": True, "ranking": "ABCD", "terms": ["a", "b"]}
        for change, status in [
            ({"task": "0" * 32}, 400),
            ({"task": "' OR 1"}, 422),
            ({"ranking": "AAAA"}, 400),
            ({"terms": ["a"]}, 422),
            ({"comment": "x" * 2001}, 400),
            ({"comment": "x" * 99_000}, 413),
        ]:
            assert rater.post("/api/answer", json=good | change).status_code == status
        assert shared.results().ratings == []
        assert rater.post("/api/answer", json=good).json()["answered"] == 1


def test_the_raters_link_outlives_a_restart(shared, monkeypatch):
    tokens = []
    monkeypatch.setattr(web, "serve", lambda app, host, port, token: tokens.append(token))
    for host in ("0.0.0.0", "0.0.0.0", "127.0.0.1"):
        web.serve_study(shared.folder, host)
    assert tokens == [shared.token, shared.token, None]
