"""The study's routes. A rater is a cookie, and sees neither results nor documents' ids."""

import hashlib
import secrets
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from tercet.errors import InputError
from tercet.evaluation.study.jobs import Answer, Standing
from tercet.evaluation.study.study import Study
from tercet.index import FilePath
from tercet.web.guard import is_loopback
from tercet.web.server import make_app, serve

_FILES = Path(__file__).with_name("static")
_YEAR = 365 * 24 * 3600


class Submission(BaseModel):
    task: str = Field(pattern="^[0-9a-f]{32}$")
    understood: bool
    ranking: str = ""
    terms: tuple[str, str] = ("", "")
    comment: str = ""


def study_app(study: Study | FilePath) -> FastAPI:
    opened = study if isinstance(study, Study) else Study.open(study)
    # A host's ports share their cookies, so each study has its own.
    cookie = f"tercet-rater-{opened.id}"
    app = make_app("the study")
    app.mount("/study", StaticFiles(directory=_FILES))

    def known_rater(request: Request) -> str:
        if not request.cookies.get(cookie):
            raise InputError("The study needs a cookie to keep your place. Allow it, and reload.")
        return _code(request.cookies[cookie])

    def reply(rater: str, standing: Standing) -> dict[str, Any]:
        return standing._asdict() | {
            "task": standing.task and standing.task._asdict(),
            "rater": rater,
            "queries_per_job": min(opened.design.queries_per_job, len(opened.queries)),
        }

    @app.get("/api/standing")
    def standing(request: Request, response: Response) -> dict[str, Any]:
        """The rater's current query, if they have a job. A new visitor gets a cookie."""
        secret = request.cookies.get(cookie) or secrets.token_urlsafe(24)
        secure = request.url.scheme == "https"
        response.set_cookie(cookie, secret, _YEAR, httponly=True, secure=secure)
        return reply(_code(secret), opened.standing(_code(secret)))

    @app.post("/api/job")
    def job(rater: Annotated[str, Depends(known_rater)]) -> dict[str, Any]:
        """Start a job, or go on with the one in hand."""
        return reply(rater, opened.start_job(rater))

    @app.post("/api/answer")
    def answer(rater: Annotated[str, Depends(known_rater)], sent: Submission) -> dict[str, Any]:
        """The reply comes once the answer is on the disk."""
        given = Answer(sent.understood, sent.ranking, sent.terms, sent.comment)
        return reply(rater, opened.answer(rater, sent.task, given))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_FILES / "index.html")

    return app


def serve_study(
    study: Study | FilePath, host: str = "127.0.0.1", port: int = 8000, token: str | None = None
) -> None:
    """Print the raters' link, and answer until interrupted."""
    opened = study if isinstance(study, Study) else Study.open(study)
    if token is None and not is_loopback(host):
        token = opened.token
    serve(study_app(opened), host, port, token)


def _code(secret: str) -> str:
    """A rater's name in the results, from which their cookie cannot be worked out."""
    return "r" + hashlib.sha256(secret.encode()).hexdigest()[:12]
