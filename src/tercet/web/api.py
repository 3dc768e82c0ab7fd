"""The routes of the search page and its HTTP API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import orjson
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse

from tercet.building.options import available_threads
from tercet.index import FilePath, Index
from tercet.web import answers, schemas
from tercet.web.lanes import Lane
from tercet.web.schemas import Name, QueryText
from tercet.web.server import STATIC, make_app

_SLOW_RANKERS = {"synthetic"}
_Few = Annotated[int, Query(ge=1, le=50)]


def search_app(path: FilePath, workers: int | None = None) -> FastAPI:
    """The page and the API for the index in a folder, which may change while it is served.

    `workers` processes search, by default one for each core up to four. One more draws clouds.
    """
    folder = Index.open(path).snapshot.folder
    quick = Lane(folder, workers or min(available_threads(), 4), room=256)
    slow = Lane(folder, 1, room=64, niceness=5)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        quick.warm(answers.about)
        yield
        quick.close()
        slow.close()

    app = make_app("Tercet", body_limit=1024 * 1024, lifespan=lifespan)

    @app.get("/api/search", response_model=schemas.Results)
    async def search(
        request: Request, asked: Annotated[schemas.SearchRequest, Query()]
    ) -> Response:
        """A page of hits, and how the query was understood."""
        lane = slow if asked.ranker in _SLOW_RANKERS else quick
        return _json(await lane.run(request, answers.search, asked))

    @app.get("/api/complete", response_model=list[str])
    async def complete(request: Request, q: QueryText, k: _Few = 8) -> Response:
        """Ways to finish a query that is being typed."""
        return _json(await quick.run(request, Index.complete, q, k))

    @app.get("/api/index", response_model=schemas.About)
    async def about(request: Request) -> Response:
        """The index's size, rankers and metadata fields."""
        return _json(await quick.run(request, answers.about))

    @app.get("/api/document", response_model=schemas.Document)
    async def document(request: Request, id: Name, q: QueryText = "") -> Response:
        """A document, with its concepts and the words of `q` marked."""
        return _json(await quick.run(request, answers.document, id, q))

    @app.get("/api/text", response_class=PlainTextResponse)
    async def text(request: Request, id: Name) -> str:
        """A document's whole text."""
        return str(orjson.loads(await quick.run(request, answers.text, id)))

    @app.get("/api/similar", response_model=schemas.Similar)
    async def similar(request: Request, id: Name, k: _Few = 6) -> Response:
        """The words, concepts and documents nearest to a document."""
        return _json(await quick.run(request, answers.similar, id, k))

    @app.get("/api/synthesis", response_model=schemas.Synthesis)
    async def synthesis(
        request: Request, asked: Annotated[schemas.SynthesisRequest, Query()]
    ) -> Response:
        """A generated document, its word cloud, and a brief quoted from the top hits."""
        return _json(await slow.run(request, answers.synthesis, asked))

    @app.get("/api/passages", response_model=list[schemas.Passage])
    async def passages(
        request: Request, asked: Annotated[schemas.PassagesRequest, Query()]
    ) -> Response:
        """The passages behind one word of a cloud."""
        return _json(await slow.run(request, answers.passages, asked))

    @app.post("/api/judgements", response_model=schemas.Judgements)
    async def judgements(judged: Annotated[list[schemas.Judged], Body()]) -> Response:
        """Write documents marked as relevant in TREC's form. The server keeps nothing."""
        return _json(orjson.dumps(answers.judgements(judged)))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        slow.warm(answers.load_generator)  # while the first query is typed
        return FileResponse(STATIC / "search" / "index.html")

    return app


def _json(content: bytes) -> Response:
    """Returning a `Response` spares each reply a second pass through its model."""
    return Response(content, media_type="application/json")
