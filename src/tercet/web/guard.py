"""Who may ask, and how much they may send. Plain ASGI, so that it costs a request microseconds."""

import hashlib
import ipaddress
import json
import secrets
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ADDRESS_LIMIT = 32 * 1024

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


def is_loopback(host: str) -> bool:
    """Names other than localhost are not looked up, since their owners can repoint them."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps({"error": message}), status, headers, "application/json")


class Guard:
    """Without a token in `app.state.token`, only loopback is served, and only by that name."""

    def __init__(self, app: ASGIApp, body_limit: int) -> None:
        self.app = app
        self.body_limit = body_limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        request = Request(scope)
        if answer := _too_long(request) or _from_elsewhere(request) or _unadmitted(request):
            return await answer(scope, receive, send_protected)
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > self.body_limit:
                answer = refusal(413, f"A request may hold {self.body_limit:,} bytes at most.")
                return await answer(scope, receive, send_protected)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send_protected)


def _too_long(request: Request) -> Response | None:
    if len(request.scope["path"]) + len(request.scope["query_string"]) > ADDRESS_LIMIT:
        return refusal(414, f"An address may hold {ADDRESS_LIMIT:,} bytes at most.")
    return None


def _from_elsewhere(request: Request) -> Response | None:
    """Another site may link to a page, and do nothing else."""
    headers = request.headers
    origin = headers.get("origin")
    foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    linked = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not linked):
        return refusal(403, "This server does not answer the pages of other sites.")
    return None


def _unadmitted(request: Request) -> Response | None:
    token = request.app.state.token
    if token is not None:
        return _without_token(request, token)
    host = request.headers.get("host", "")
    name = host.partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if is_loopback(name) and is_loopback((request.scope.get("server") or ("",))[0]):
        return None
    return refusal(403, "Without a token, this server answers only at localhost. See --token.")


def _without_token(request: Request, token: str) -> Response | None:
    def right(offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), token.encode())

    # Cookies are shared among a host's ports, so each token has a name of its own.
    cookie = f"tercet-{hashlib.sha256(token.encode()).hexdigest()[:4]}"
    if request.method == "GET" and right(request.query_params.get("token", "")):
        rest = request.url.remove_query_params("token").query
        path = "/" + quote(request.scope["path"].lstrip("/"))
        response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
        response.set_cookie(cookie, token, httponly=True, secure=request.url.scheme == "https")
        return response
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    if right(bearer) or right(request.cookies.get(cookie, "")):
        return None
    return refusal(
        401,
        "This server needs its token. Open the address that it printed when it started, "
        "or send the header 'Authorization: Bearer TOKEN'.",
        {"www-authenticate": "Bearer"},
    )
