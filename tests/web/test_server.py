"""The guards. Other addresses are only ever named to functions, never listened on or contacted."""

import asyncio
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
from fastapi import Request
from samples import command

from tercet.errors import DamagedIndexError, InputError
from tercet.web import server
from tercet.web.server import listen, make_app, required_token

TOKEN = "a-token-for-these-tests"


def echo_app():
    app = make_app("Echo", body_limit=100)

    @app.api_route("/", methods=["GET", "POST"])
    async def echo(request: Request):
        return {"size": len(await request.body())}

    @app.get("/fail")
    async def fail(mine: bool):
        raise InputError("Mend \ud800 it.") if mine else DamagedIndexError("Damaged.")

    return app


@pytest.fixture(scope="module")
def client(served):
    with httpx.Client(base_url=served(echo_app()), trust_env=False) as client:
        yield client


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:9000"}, 200),
        ({"host": "[::1]:9000"}, 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"host": "127.0.0.1.other.example:80"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:9000", "origin": "http://localhost:9001"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, 403),
    ],
)
def test_host_and_origin(client, headers, status):
    response = client.get("/", headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_another_site_cannot_post_a_form(client):
    headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert client.post("/", headers=headers).status_code == 403


def test_bodies_are_bounded_with_or_without_a_length(client):
    assert client.post("/", content=iter([b"x" * 60, b"x" * 40])).json() == {"size": 100}
    assert client.post("/", content=b"x" * 101).status_code == 413
    assert client.post("/", content=iter([b"x" * 60, b"x" * 60])).status_code == 413


def test_addresses_and_headers_are_bounded(client):
    assert client.get("/", params={"q": "x" * 40_000}).status_code == 414
    reply = b""
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as own, suppress(OSError):
        own.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nX: " + b"x" * 10**6 + b"\r\n\r\n")
        reply = own.recv(100)
    assert b"200" not in reply[:12]


def test_errors_are_explained(client):
    replies = [client.get("/fail", params={"mine": mine}) for mine in ("1", "0", "maybe")]
    assert [reply.status_code for reply in replies] == [400, 503, 422]
    assert [reply.json()["error"][:5] for reply in replies] == ["Mend ", "Damag", "mine:"]


def test_no_page_loads_from_another_host(client):
    assert [client.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1", "[::1]", "LocalHost"])
def test_loopback_needs_no_token(host):
    assert required_token(host) is None
    assert required_token(host, TOKEN) == TOKEN


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", "192.0.2.7", "name.example"])
def test_any_other_address_gets_a_fresh_token(host):
    assert len(required_token(host)) >= 32
    assert required_token(host) != required_token(host)
    for weak in ("", "short", "sixteen; characters"):
        with pytest.raises(InputError, match="16 or more"):
            required_token(host, weak)


def test_serve_demands_and_prints_the_token(monkeypatch, capsys):
    monkeypatch.setattr(server, "listen", lambda host, port: listen("127.0.0.1", 0))
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda self, sockets: None)
    app = echo_app()
    server.serve(app, "192.0.2.7")
    assert len(app.state.token) >= 32
    assert capsys.readouterr().out.endswith(f"/?token={app.state.token}\n")


@pytest.mark.parametrize(("local", "status"), [("127.0.0.1", 200), ("192.0.2.7", 403)])
def test_an_app_run_some_other_way_still_serves_only_loopback(local, status):
    async def ask():
        transport = httpx.ASGITransport(echo_app())  # calls the app, with no socket
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.get(f"http://{local}/", headers={"host": "localhost"})

    assert asyncio.run(ask()).status_code == status


def test_the_token_is_taken_as_a_header_or_traded_for_a_cookie(served):
    with httpx.Client(base_url=served(echo_app(), TOKEN), trust_env=False) as client:
        for path in ("/", "/static/base.css", "/openapi.json", "/?token=wrong", "/?token=é"):
            assert client.get(path).status_code == 401
        bearer = {"authorization": f"Bearer {TOKEN}", "host": "name.example"}
        assert client.get("/", headers=bearer).status_code == 200
        traded = client.get("/", params={"q": "a b", "token": TOKEN})
        assert traded.headers["location"] == "/?q=a+b"
        assert "HttpOnly" in traded.headers["set-cookie"]
        assert client.get("/").status_code == 200
        assert client.post("/", headers={"origin": "http://other.example"}).status_code == 403


def test_the_command_serves_until_interrupted(topical, without_torch):
    line = [sys.executable, "-m", "tercet", "serve", topical.snapshot.folder, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            address = run.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            reply = httpx.get(f"{address}api/synthesis?q=wing", trust_env=False, timeout=60)
            assert reply.json()["generator"] == "count"
            taken = command("serve", topical.snapshot.folder, "--port", reply.url.port)
            assert taken.returncode == 1
            assert "Choose another --port" in taken.stderr
        finally:
            run.send_signal(signal.SIGINT)
        # The pipes close only when the process that draws clouds has gone too.
        greeting, notice = run.communicate(timeout=60)[1].splitlines()
    assert greeting == "Serving Tercet. Press Ctrl-C to stop." and "uses count instead" in notice


def test_the_command_names_a_missing_index(tmp_path):
    result = command("serve", tmp_path / "absent", "--port", "0")
    assert (result.returncode, result.stdout) == (1, "")
    assert "does not exist" in result.stderr
