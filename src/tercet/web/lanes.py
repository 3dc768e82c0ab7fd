"""Where requests wait and run: in worker processes, which share the index's mapped files.

Threads would use one core, and a cloud would take the interpreter's lock from a search at each of
its NumPy calls.
"""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from starlette.exceptions import HTTPException
from starlette.requests import Request

from tercet import jit
from tercet.errors import TercetError
from tercet.index import Index
from tercet.store.manifest import MANIFEST


class Lane:
    """Some workers and their queue. Requests are turned away when `room` are in it already."""

    def __init__(self, folder: Path, workers: int, room: int, niceness: int = 0) -> None:
        self._folder, self._workers, self._room, self._niceness = folder, workers, room, niceness
        self._pool: ProcessPoolExecutor | None = None
        # A lone worker does slow work, which should wait here, where it can still be given up.
        self._turns = asyncio.Semaphore(2 * workers - 1)

    async def run(self, request: Request, work: Callable[..., object], *arguments: Any) -> bytes:
        """The JSON of `work(index, *arguments)`, on the index's latest state."""
        if not self._room:
            raise HTTPException(429, "The server is busy. Try again.", {"retry-after": "1"})
        self._room -= 1
        try:
            async with self._turns:
                if await request.is_disconnected():
                    raise HTTPException(408, "The client stopped waiting.")
                return await self._submit(work, *arguments)
        finally:
            self._room += 1

    def warm(self, work: Callable[[Index], object]) -> None:
        """Start up ahead of the first request, unless that has come."""
        if self._pool is None:
            self._started().submit(_answer, self._folder, work)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None

    async def _submit(self, work: Callable[..., object], *arguments: Any) -> bytes:
        pool = self._started()
        try:
            return await asyncio.wrap_future(pool.submit(_answer, self._folder, work, *arguments))
        except BrokenExecutor:
            if self._pool is pool:
                self.close()
            raise TercetError("A worker was stopped, perhaps for memory. Try again.") from None

    def _started(self) -> ProcessPoolExecutor:
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            settings = self._folder, self._niceness
            self._pool = ProcessPoolExecutor(self._workers, context, _prepare_worker, settings)
        return self._pool


_opened: dict[Path, tuple[bytes, Index]] = {}


def _latest(folder: Path) -> Index:
    try:
        # Comparing bytes is far quicker than `Index.is_current`, which parses them.
        manifest = (folder / MANIFEST).read_bytes()
        if folder not in _opened or _opened[folder][0] != manifest:
            _opened[folder] = manifest, Index.open(folder)
            gc.collect()  # the old state refers to itself, and holds its files open until then
    except (TercetError, OSError) as error:
        # The old state is no fallback: it may show documents that were since deleted.
        raise TercetError(f"The index cannot be read now. {error}") from error
    return _opened[folder][1]


def _answer(folder: Path, work: Callable[..., object], *arguments: Any) -> bytes:
    return orjson.dumps(work(_latest(folder), *arguments))


def _prepare_worker(folder: Path, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    threading.Thread(target=_exit_with_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(niceness)
    jit.Kernel.adds_up = False
    with suppress(TercetError):  # the first request will say what is wrong
        _latest(folder).search("warm up")


def _exit_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
