"""Runs learners: one after another on a processor, or several at once on a GPU.

One small network leaves a GPU idle between hundreds of tiny kernels. So each learner records its
update as a CUDA graph, and replays it on a stream of its own, beside the others.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

import torch

from tercet import progress
from tercet.embedding.devices import CPU, check_device
from tercet.synthesis.network import Learner, Step
from tercet.synthesis.recipes import Recipe, Report

Key = TypeVar("Key")
Text = Sequence[Sequence[str]]
Result = tuple[list[list[str]], Report | None]

LANES = 8
_WARM_UP = 2
"""Calls before a step is recorded, in which libraries choose kernels and allocate."""
_AHEAD = 16
"""Updates that may wait on a stream."""
_recording = threading.Lock()


def learn(
    texts: Iterable[tuple[Key, Text]], recipe: Recipe, seed: int, device: str | None
) -> Iterator[tuple[Key, list[list[str]], Report | None]]:
    """Each text's samples, in the order in which they are finished."""
    chosen = choose_device(device)
    if chosen.type == "cuda" and not recipe.quick:
        yield from _side_by_side(texts, recipe, seed, chosen)
        return
    for key, text in texts:
        with one_thread() if recipe.quick else nullcontext():
            result = _alone(text, recipe, seed, chosen)
        yield key, *result


def choose_device(name: str | None) -> torch.device:
    name = name or ("cuda" if torch.cuda.is_available() else CPU)
    check_device(name, "synthesis")
    return torch.device("cuda:0" if name == "cuda" else name)


def _alone(text: Text, recipe: Recipe, seed: int, device: torch.device) -> Result:
    if not text:
        return [], None
    learner = Learner(text, recipe, seed, device)
    with nullcontext() if recipe.quick else progress.task("Training", learner.updates) as advance:
        for _ in learner.train(lambda step: step):
            if advance:
                advance()
    return learner.sample(lambda step: step)


class _ThreadLimit:
    """PyTorch's thread count is partly global, so the first to lower it notes what it was."""

    def __init__(self) -> None:
        self._lock, self._users, self._usual = threading.Lock(), 0, 1

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            current = torch.get_num_threads()
            if not self._users:
                self._usual = current
            self._users += 1
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                torch.set_num_threads(self._usual)


one_thread = _ThreadLimit()
"""Tiny matrices gain little from more, lose much on a busy machine, and round differently."""


def _side_by_side(
    texts: Iterable[tuple[Key, Text]], recipe: Recipe, seed: int, device: torch.device
) -> Iterator[tuple[Key, list[list[str]], Report | None]]:
    stopping = threading.Event()
    streams: SimpleQueue[torch.cuda.Stream] = SimpleQueue()
    for _ in range(LANES):
        streams.put(torch.cuda.Stream(device))  # type: ignore[no-untyped-call]

    def run(text: Text) -> Result:
        if not text:
            return [], None
        stream = streams.get()
        try:
            with torch.cuda.stream(stream), one_thread():
                return _in_lane(Learner(text, recipe, seed, device), stream, stopping.is_set)
        finally:
            streams.put(stream)

    waiting = iter(texts)
    running: dict[Future[Result], Key] = {}
    with ThreadPoolExecutor(LANES) as pool:
        try:
            while True:
                for key, text in islice(waiting, LANES - len(running)):
                    running[pool.submit(run, text)] = key
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), *future.result()
        finally:
            stopping.set()


def _in_lane(learner: Learner, stream: torch.cuda.Stream, stopped: Callable[[], bool]) -> Result:
    for done, _ in enumerate(learner.train(_Replayed)):
        if done % _AHEAD == 0:
            stream.synchronize()
            if stopped():
                return [], None
    return learner.sample(_Replayed)


class _Replayed:
    """A step that runs as it is a few times, and from then on as a CUDA graph."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._calls = 0
        self._graph = torch.cuda.CUDAGraph()

    def __call__(self) -> None:
        self._calls += 1
        if self._calls <= _WARM_UP:
            with _recording:  # every backward pass runs on one thread, which may be recording
                self._step()
            return
        if self._calls == _WARM_UP + 1:
            with _recording:
                self._graph.capture_begin(capture_error_mode="thread_local")
                try:
                    self._step()
                finally:
                    self._graph.capture_end()
        self._graph.replay()
