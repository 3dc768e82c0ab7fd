"""The search page in Chromium, against the library's own answers."""

import re

import pytest
from playwright.sync_api import expect

import tercet
from tercet.formats.qrels import read_qrels
from tercet.formats.topics import read_topics
from tercet.web.api import search_app


@pytest.fixture(scope="module")
def home(served, topical, without_torch):
    return served(search_app(topical.snapshot.folder, workers=1))


def expect_hits(place, hits):
    """Snippets tell these documents apart, where titles may not."""
    expect(place.locator(".hit .snippet")).to_have_text([hit.snippet for hit in hits])


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def test_searching_with_suggestions(page, home, topical):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(home)
    expect(page.locator("#collection")).to_contain_text("150 documents")
    page.keyboard.type("sho")
    expect(page.locator("#suggestions li")).to_have_text(topical.complete("sho"))
    for _ in range(topical.complete("sho").index("shock wave") + 1):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_hits(page, topical.search("shock wave"))
    expect(page.locator("#suggestions")).to_be_hidden()
    assert {text.lower() for text in page.locator("mark").all_inner_texts()} == {"shock wave"}
    assert page.title() == "shock wave – Tercet"
    assert all(url.startswith(home) for url in requests)


def test_paging_back_and_bookmarks(page, home, topical):
    hits = topical.search("wing", 100, "bm25")
    page.goto(f"{home}/?q=wing&ranker=bm25")
    page.get_by_role("link", name="Next").click()
    expect_hits(page, hits[10:20])
    page.reload()
    expect_hits(page, hits[10:20])
    page.go_back()
    expect_hits(page, hits[:10])
    page.goto(f"{home}/?q=wing&ranker=bm25&page={(len(hits) + 9) // 10}")
    expect(page.get_by_role("link", name="Previous")).to_be_visible()
    expect(page.get_by_role("link", name="Next")).to_have_count(0)


def test_filters(page, home, topical):
    page.goto(f"{home}/?q=wing&where=year>=1995")
    button(page, "Filters").click()
    page.get_by_label("year from").fill("2010")
    page.get_by_label("concept test").select_option("is not")
    page.get_by_label("concept", exact=True).fill("shock wave")
    button(page, "Apply").click()
    expect_hits(page, topical.search("wing", where=["year>=2010", "concept!=shock wave"]))
    button(page, "Remove year>=2010").click()
    expect_hits(page, topical.search("wing", where="concept!=shock wave"))


def test_chips_are_removed_and_restored(page, home, topical):
    hits = topical.search("shock wave")
    page.goto(f"{home}/?q=shock+wave")
    word = page.locator(".chip.word").first.inner_text()
    button(page, f"Remove {word}").click()
    expect(button(page, f"Restore {word}")).to_be_visible()
    button(page, "Remove shock wave").click()
    expect(page.locator(".chip.dropped")).to_have_text([word, "shock wave"])
    expect_hits(page, topical.search(hits.expanded.drop(word).drop("term:shock wave")))
    button(page, "Restore shock wave").click()
    expect(page.locator("#chips .concept")).to_have_text("shock wave")
    page.locator("#chips .more").click()
    expect(page.locator(".chip.word")).to_have_count(len(hits.expanded.expansion) - 3)


def test_why_this_hit(page, home, topical):
    [hit] = topical.search("shock wave", 1)
    page.goto(f"{home}/?q=shock+wave")
    button(page, "Why this hit").first.click()
    shares = [*sorted(filter(None, hit.parts.values()), reverse=True), hit.score]
    expect(page.locator(".why td:last-child")).to_have_text([f"{share:.3f}" for share in shares])


def test_the_document_view(page, home, topical):
    [hit] = topical.search("shock wave", 1)
    page.goto(f"{home}/?q=shock+wave")
    page.locator(".hit .title").first.click()
    expect(page.locator(".body")).to_have_text(hit.text)
    named = page.locator('.body [data-concept="term:shock wave"]')
    expect(named).to_have_text(re.findall("(?i)shock wave", hit.text))
    similar = topical.related(doc=hit.id, k=6).documents
    expect(page.locator(".similar a")).to_have_text([neighbour.label for neighbour in similar])
    page.locator(".similar a").first.click()
    expect(page.locator(".body")).to_have_text(topical.document(similar[0].id).text)
    page.go_back()
    expect(page.locator(".body")).to_have_text(hit.text)
    named.first.click()
    page.get_by_role("link", name="Keep only hits").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator(".chip.filter")).to_have_text("concept=shock wave")


def test_marks_search_again_and_export(page, home, topical, tmp_path):
    hits = topical.search("wing")
    page.goto(f"{home}/?q=flour")
    button(page, "Relevant").first.click()
    page.goto(f"{home}/?q=wing")
    for place in (7, 8, 9, 8):
        button(page, "Relevant").nth(place).click()
    button(page, "Search again").click()
    expect_hits(page, topical.search(hits.expanded.mark_relevant(hits[7].id, hits[9].id)))
    for name in ("Export qrels", "Topics"):
        with page.expect_download() as saving:
            button(page, name).click()
        saving.value.save_as(tmp_path / saving.value.suggested_filename)
    assert read_topics(tmp_path / "topics.tsv") == {"1": "flour", "2": "wing"}
    assert read_qrels(tmp_path / "qrels.txt") == {
        "1": {topical.search("flour")[0].id: 1},
        "2": {hits[7].id: 1, hits[9].id: 1},
    }
    button(page, "Clear").click()
    expect(page.locator('.mark[aria-pressed="true"]')).to_have_count(0)


def test_two_rankers_side_by_side(page, home, topical):
    left, right = topical.search("jet drag"), topical.search("jet drag", ranker="bm25")
    page.goto(f"{home}/?q=jet+drag")
    page.get_by_label("Compare").select_option("bm25")
    expect_hits(page.get_by_role("region", name="tercet"), left)
    expect_hits(page.get_by_role("region", name="bm25"), right)
    expect(page.get_by_role("region", name="tercet").locator(".elsewhere")).to_have_text(
        [
            f"#{right.ids.index(id) + 1} in bm25" if id in right.ids else "only here"
            for id in left.ids
        ]
    )


def test_the_cloud_does_not_hold_up_the_hits_and_leads_to_passages(page, home, topical):
    made, held = topical.synthesize("wing", generator="count"), []
    page.route("**/api/synthesis*", lambda route: held.append(route))
    page.goto(f"{home}/?q=wing")
    expect_hits(page, topical.search("wing"))
    expect(page.get_by_text("Drawing the cloud")).to_be_visible()
    held[0].continue_()
    expect(page.locator(".origin")).to_contain_text("(count)")
    expect(page.locator(".brief q")).to_have_text([quoted.sentence for quoted in made.brief])
    word = made.terms[1].term
    page.locator(f'[data-term="{word}"]').click()
    texts = [passage.text for passage in made.passages(word)][:30]
    expect(page.locator(".passages li p")).to_have_text(texts)
    expect(page.locator(".passages mark").first).to_have_text(word, ignore_case=True)


def test_the_keyboard_alone(page, home, topical):
    hits = topical.search("wing")
    page.goto(f"{home}/?q=wing")
    expect_hits(page, hits)
    for key in ("j", "j", "j", "k", "r", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".body")).to_have_text(hits[1].text)
    page.keyboard.press("Escape")
    expect(page).to_have_url(f"{home}/?q=wing")
    expect(page.locator('.hit:has([aria-pressed="true"]) .title')).to_be_focused()
    page.locator("[data-term]").first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator(".passages h3 span")).to_have_text(
        page.locator("[data-term]").nth(1).text_content()
    )
    page.keyboard.type("/flour\n")
    expect_hits(page, topical.search("flour"))


def test_empty_loading_and_error_states(page, home, topical):
    page.goto(f"{home}/?q=nozle")
    expect(page.locator(".empty")).to_contain_text("No document has any of these words: nozle")
    page.get_by_role("link", name="nozzle").click()
    expect_hits(page, topical.search("nozzle"))

    page.goto(f"{home}/?q=wing&where=yr>1&doc=absent")
    expect(page.locator("article .error")).to_contain_text("No document has the id 'absent'")
    button(page, "Close").click()
    expect(page.locator("#results .error")).to_contain_text("no field 'yr'")

    held = []
    page.route("**/api/search*", lambda route: held.append(route), times=1)
    button(page, "Remove yr>1").click()
    expect(page.locator("#results .skeleton")).to_be_visible()
    expect(page.locator(".cloud svg")).to_be_visible()
    held[0].abort()
    expect(page.locator("#results .error")).to_contain_text("cannot be reached")
    button(page, "Try again").click()
    expect_hits(page, topical.search("wing"))


def test_a_phone_in_dark_mode(page, home):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    for address, ready in [
        ("", "#collection b"),
        ("?q=shock+wave", ".cloud svg"),
        ("?q=wing&versus=expand-concepts", ".comparison"),
        ("?q=wing&doc=flight-0", ".similar li"),
    ]:
        page.goto(f"{home}/{address}")
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 22, 26)")


def test_markup_stays_text(page, served, without_torch, tmp_path):
    markup = "<img src=x onerror=alert(1)><b>'\"&amp;</b></text><script>alert(2)</script>"
    glossary = tmp_path / "glossary.tsv"
    glossary.write_text(f"id\tlabel\tsynonyms\tdefinition\nC{markup}\tL{markup}\twing\tD{markup}\n")
    documents = [
        {"id": f"{n}/?#{markup}", "title": f"T{markup}", "note": markup, "<u>": "<i>",
         "text": f"😀😀 The wing of plane {n} holds {markup} and more than that."}
        for n in range(3)
    ]  # fmt: skip
    index = tercet.Index.build(documents, tmp_path / "<i>", knowledge=glossary, mining=False)
    page.goto(served(search_app(index.snapshot.folder, workers=1)))
    page.locator("#query").fill("L<im")
    expect(page.locator("#suggestions li").first).to_have_text(f"L{markup}")
    page.locator("#query").fill(f"wing {markup}".replace('"', ""))
    page.keyboard.press("Enter")
    expect(page.locator(".hit .title").first).to_have_text(f"T{markup}")
    expect(page.locator(".snippet").first).to_contain_text(markup)
    expect(page.locator(".snippet mark").first).to_have_text("wing")  # after astral characters
    expect(page.locator("#chips .concept").first).to_have_text(f"L{markup}")
    expect(page.locator(".brief")).to_contain_text(markup)
    page.locator('[data-term="wing"]').click()
    expect(page.locator(".passages li").first).to_contain_text(markup)
    page.locator(".hit .title").first.click()
    expect(page.locator(".sheet dd").first).to_contain_text(f"/?#{markup}")
    expect(page.locator(".similar a").first).to_have_text(f"T{markup}")
    page.locator(".body .mention").first.click()
    expect(page.locator(".concept-card")).to_contain_text(f"L{markup}D{markup}")
    assert page.locator("body script, img[src=x], u, #collection i, .sheet b").count() == 0
