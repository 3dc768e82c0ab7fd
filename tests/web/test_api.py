import asyncio
import multiprocessing
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
import schemathesis
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from samples import numbered
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance
from starlette.exceptions import HTTPException
from starlette.requests import Request

import tercet
from tercet.formats.qrels import read_qrels
from tercet.formats.topics import read_topics
from tercet.rankers import RANKERS
from tercet.web import answers, lanes, schemas
from tercet.web.api import search_app
from tercet.web.lanes import Lane


@pytest.fixture(scope="module")
def connect(served, without_torch):
    def to(index):
        address = served(search_app(index.snapshot.folder, workers=2))
        return httpx.Client(base_url=f"{address}/api/", trust_env=False, timeout=120)

    return to


@pytest.fixture(scope="module")
def api(connect, topical):
    return connect(topical)


def get(api, name, **parameters):
    return api.get(name, params=parameters).raise_for_status().json()


def ids(results):
    return [hit["id"] for hit in results["hits"]]


def test_search_gives_the_librarys_hits(api, topical):
    results = get(api, "search", q="shock wave", where="year>=2000")
    hits = topical.search("shock wave", where="year>=2000")
    assert [(hit["id"], hit["score"], hit["snippet"]) for hit in results["hits"]] == [
        (hit.id, hit.score, hit.snippet) for hit in hits
    ]
    assert [concept["label"] for concept in results["concepts"]] == ["shock wave"]
    assert results["expansion"] and not {"shock", "wave"} & set(results["expansion"])


@pytest.mark.parametrize("ranker", RANKERS)
def test_every_ranker_answers_and_can_be_edited(api, ranker):
    plain = schemas.Results(**get(api, "search", q="shock wave", ranker=ranker))
    drop = [*plain.expansion, "term:shock wave"][:3]
    edited = get(api, "search", q="shock wave", ranker=ranker, drop=drop, relevant="flight-0")
    assert len(plain.hits) == len(edited["hits"]) == 10
    assert not set(drop) & set(edited["expansion"])


def test_pages_add_up_to_the_ranking(api, topical):
    pages = [get(api, "search", q="wing", ranker="bm25", offset=n) for n in range(0, 60, 10)]
    whole = topical.search("wing", 1000, "bm25").ids
    assert [id for page in pages for id in ids(page)] == whole
    assert [page["more"] for page in pages] == [n < len(whole) for n in range(10, 70, 10)]


def test_edits_match_the_librarys(api, topical):
    edited = topical.search("wing").expanded.drop("drag").mark_relevant("baking-2")
    results = get(api, "search", q="wing", drop="drag", relevant=["baking-2", "since-deleted"])
    assert ids(results) == topical.search(edited).ids != topical.search("wing").ids


@pytest.mark.parametrize(
    ("name", "parameters", "status", "cause"),
    [
        ("search", {"q": "x" * 2001}, 422, "2000"),
        ("search", {"q": "wing", "k": 101}, 422, "100"),
        ("search", {"q": "wing", "offset": 1000}, 422, "1000"),
        ("search", {"q": "wing", "were": "year>1999"}, 422, "were"),
        ("search", {"q": "wing", "where": "yr>1999"}, 400, "no field 'yr'"),
        ("search", {"q": "wing", "ranker": "best"}, 400, "Choose from"),
        ("synthesis", {"q": "wing", "generator": "char-lstm"}, 422, "generator"),
        ("synthesis", {"q": "wing", "generator": "word-lstm"}, 503, "pip install"),
        ("document", {"id": "absent"}, 404, "absent"),
    ],
)
def test_refusals_name_their_cause(api, name, parameters, status, cause):
    response = api.get(name, params=parameters)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_a_long_document_is_cut_and_its_whole_text_offered(connect, lexical):
    text = "Wing and tail. " * 10_000
    api = connect(lexical([text]))
    document = schemas.Document(**get(api, "document", id="0", q="wings"))
    assert document.truncated and document.body.text == text[: schemas.TEXT_LIMIT]
    assert len(document.body.highlights) == document.body.text.count("Wing")
    assert api.get("text", params={"id": "0"}).text == text


def test_the_default_generator_is_the_network_where_pytorch_is(topical):
    pytest.importorskip("torch")
    made = schemas.Synthesis(**answers.synthesis(topical, schemas.SynthesisRequest(q="wing")))
    assert made.generator == "word-lstm" and "Generated" in made.notice


NAMES = st.text(st.sampled_from('ab1 "\t\n#%é😀'), min_size=1, max_size=6)
IDS = st.lists(NAMES, min_size=1, max_size=3)


@given(st.lists(st.tuples(NAMES.filter(str.strip), IDS), min_size=1, max_size=3))
def test_exported_judgements_read_back(tmp_path_factory, marks):
    folder = tmp_path_factory.mktemp("judged")
    files = answers.judgements([schemas.Judged(query=q, relevant=ids) for q, ids in marks])
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    assert list(read_topics(folder / "topics").values()) == [" ".join(q.split()) for q, _ in marks]
    assert read_qrels(folder / "qrels") == {
        str(topic): dict.fromkeys(ids, 1) for topic, (_, ids) in enumerate(marks, 1)
    }


def test_a_changed_index_is_picked_up(connect, tmp_path):
    def build(texts):
        return tercet.Index.build(numbered(texts), tmp_path / "i", model="none", overwrite=True)

    def seen():
        cloud = {term["term"] for term in get(api, "synthesis", q="wing")["terms"]}
        return [hit["snippet"] for hit in get(api, "search", q="wing")["hits"]], cloud

    index = build(["wing secret"])
    api = connect(index)
    assert seen() == (["wing secret"], {"wing", "secret"})
    index.add([{"id": "0", "text": "wing public"}])
    assert seen() == (["wing public"], {"wing", "public"})
    shutil.rmtree(tmp_path / "i")
    assert api.get("search", params={"q": "wing"}).status_code == 503
    build(["wing restored"])
    assert seen() == (["wing restored"], {"wing", "restored"})


def test_a_worker_lets_go_of_an_old_state(lexical):
    index = lexical(["wing"])
    folder, asked = index.snapshot.folder, schemas.SynthesisRequest(q="wing", generator="count")
    lanes._answer(folder, answers.synthesis, asked)
    lanes._answer(folder, answers.search, schemas.SearchRequest(q="wing"))
    old = weakref.ref(lanes._latest(folder).snapshot)
    index.add([{"id": "new", "text": "tail"}])
    assert lanes._answer(folder, len) == b"2"
    assert old() is None


def test_clouds_come_back_after_their_process_is_killed(connect, topical):
    api = connect(topical)
    get(api, "index")
    others = set(multiprocessing.active_children())
    before = get(api, "synthesis", q="wing")
    [own] = set(multiprocessing.active_children()) - others
    own.kill()
    assert api.get("synthesis", params={"q": "wing"}).status_code == 503
    assert get(api, "synthesis", q="wing") == before


def test_many_clients_get_their_own_answers(api, topical):
    queries = ["wing", "flour", "insulin dose", "jet drag"] * 16
    with ThreadPoolExecutor(32) as clients:
        found = list(clients.map(lambda query: ids(get(api, "search", q=query)), queries))
    assert found == [hits.ids for hits in topical.search_many(queries)]


def test_a_lane_refuses_a_crowd_and_skips_those_who_left(topical):
    async def left():
        return {"type": "http.disconnect"}

    async def crowd():
        lane = Lane(topical.snapshot.folder, 1, room=2)
        staying, gone = (Request({"type": "http"}, on) for on in (asyncio.Event().wait, left))
        with closing(lane):
            asks = (lane.run(request, len) for request in (staying, gone, staying))
            return await asyncio.gather(*asks, return_exceptions=True)

    outcomes = [o.status_code if isinstance(o, HTTPException) else o for o in asyncio.run(crowd())]
    assert outcomes == [b"150", 408, 429]


LIKELY = {
    "q": ["shock wave", '"boundary layer" -drag', "+wing noz*", "wnig"],
    "id": ["flight-0"],
    "term": ["wing"],
    "ranker": list(RANKERS),
    "where": [["year>=1999"], ["concept=shock wave"], ["year=nan"], ["year~"]],
    "relevant": [["baking-2"]],
    "drop": [["wing", "shock", "wave"]],
}
"""Mixed in, since made-up values seldom get past the first look-up."""


@pytest.mark.parametrize(
    "name",
    [
        "search",
        "complete",
        "index",
        "document",
        "text",
        "similar",
        "synthesis",
        "passages",
        "judgements",
    ],
)
def test_schemathesis_finds_no_server_error(api, name):
    described = api.get(api.base_url.join("/openapi.json")).json()
    assert len(described["paths"]) == 9
    [operation] = schemathesis.openapi.from_dict(described)[f"/api/{name}"].values()

    @settings(max_examples=30, phases=[Phase.generate])
    @given(
        st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in modes(name))),
        st.randoms(),
    )
    def check(case, random):
        for key in set(case.query or ()) & set(LIKELY):
            if random.random() < 0.6:
                case.query[key] = random.choice(LIKELY[key])
        assume(len(str(case.query)) < 5000)  # a far longer address gets its connection closed
        reply = case.call(base_url=str(api.base_url.join("/")), proxies={"http": ""}, timeout=120)
        if "pip install" not in reply.text:  # word-lstm was asked for, and PyTorch is hidden
            checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
            case.validate_response(reply, checks=checks)

    check()


def modes(name):
    mode = schemathesis.GenerationMode
    return [mode.POSITIVE] if name == "index" else [mode.POSITIVE, mode.NEGATIVE]
