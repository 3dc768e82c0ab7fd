"""What the search page and the study share: a guarded FastAPI app, and running it."""

import os
import re
import secrets
import socket
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import Lifespan

from tercet.display import say
from tercet.errors import InputError, TercetError
from tercet.web.guard import Guard, is_loopback, refusal

STATIC = Path(__file__).with_name("static")


class Problem(BaseModel):
    """Why a request was refused, and what to do."""

    error: str


def make_app(
    title: str, *, body_limit: int = 64 * 1024, lifespan: Lifespan[FastAPI] | None = None
) -> FastAPI:
    """An app that serves /static and /openapi.json, and answers errors with a `Problem`.

    Its pages may use no inline script or style, and nothing from another host.
    """
    app = FastAPI(
        title=title,
        version=version("tercet"),
        lifespan=lifespan,
        # These two pages load their scripts from outside hosts.
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
    )
    app.state.token = None
    app.add_middleware(Guard, body_limit=body_limit)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.exception_handler(TercetError)
    async def explained(request: Request, error: TercetError) -> Response:
        return refusal(400 if isinstance(error, InputError) else 503, str(error))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return refusal(error.status_code, error.detail, dict(error.headers or {}))

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:] or first["loc"]))
        return refusal(422, f"{place:.80}: {first['msg']}.")

    return app


def required_token(host: str, given: str | None = None) -> str | None:
    """The token to demand: the given one, or else a new one for any address but loopback."""
    if given is None:
        return None if is_loopback(host) else secrets.token_urlsafe(24)
    if not re.fullmatch(r"[\w.~-]{16,}", given, re.ASCII):
        raise InputError("A token must be 16 or more letters, digits or hyphens.")
    return given


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=1024)
    except (OSError, OverflowError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(app: FastAPI) -> uvicorn.Server:
    # No access log, which would hold people's queries and the token.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        http="h11",  # httptools is quicker, but takes headers of any size
        h11_max_incomplete_event_size=64 * 1024,
        ws="none",
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


def serve(
    app: FastAPI, host: str = "127.0.0.1", port: int = 8000, token: str | None = None
) -> None:
    """Print the address to open, and answer until interrupted."""
    app.state.token = token = required_token(host, token)
    with listen(host, port) as listener:
        name, port = listener.getsockname()[:2]
        if name in ("0.0.0.0", "::"):
            name = socket.gethostname()
        address = f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
        say(f"Serving {app.title}. Press Ctrl-C to stop.")
        print(f"{address}?token={token}" if token else address, flush=True)
        server_for(app).run([listener])
