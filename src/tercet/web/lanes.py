"""Where requests wait and run: searches on a thread, and clouds in a process of their own.

On a thread, a cloud would take the interpreter's lock from a search at each of its NumPy calls.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from tercet.errors import TercetError
from tercet.index import Index

T = TypeVar("T")


class LiveIndex:
    """The latest state of an index. For one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._index: Index | None = None

    def answer(self, work: Callable[..., T], *arguments: Any) -> T:
        try:
            if self._index is None or not self._index.is_current():
                self._index = Index.open(self.path)
        except (TercetError, OSError) as error:
            # The old state is no fallback: it may show documents that were since deleted.
            raise TercetError(f"The index cannot be read now. {error}") from error
        return work(self._index, *arguments)


class Lane:
    """Runs one piece of work at a time, and turns requests away when too many are waiting."""

    def __init__(
        self, start: Callable[[], Executor], answer: Callable[..., Any], room: int
    ) -> None:
        self._start, self._answer, self._room = start, answer, room
        self._executor: Executor | None = None
        self._turn = asyncio.Lock()

    @classmethod
    def on_thread(cls, path: Path) -> "Lane":
        return cls(lambda: ThreadPoolExecutor(1), LiveIndex(path).answer, room=256)

    @classmethod
    def in_process(cls, path: Path) -> "Lane":
        context = multiprocessing.get_context("spawn")
        return cls(
            lambda: ProcessPoolExecutor(1, context, _prepare_process),
            partial(_answer_in_process, path),
            room=64,
        )

    async def run(self, request: Request, work: Callable[..., T], *arguments: Any) -> T:
        """Give `work(index, *arguments)`."""
        if not self._room:
            raise HTTPException(429, "The server is busy. Try again.", {"retry-after": "1"})
        self._room -= 1
        try:
            async with self._turn:
                if await request.is_disconnected():
                    raise HTTPException(408, "The client stopped waiting.")
                self._executor = self._executor or self._start()
                job: Future[T] = self._executor.submit(self._answer, work, *arguments)
                return await asyncio.wrap_future(job)
        except BrokenExecutor:
            self.close()
            raise TercetError("The process that draws clouds was stopped. Try again.") from None
        finally:
            self._room += 1

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=True)
        self._executor = None


_live_index = cache(LiveIndex)


def _answer_in_process(path: Path, work: Callable[..., T], *arguments: Any) -> T:
    return _live_index(path).answer(work, *arguments)


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    if hasattr(os, "nice"):
        os.nice(5)
    threading.Thread(target=_exit_with_server, daemon=True).start()


def _exit_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
