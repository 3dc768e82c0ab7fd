"""Where a network runs: the choice of device, one processor thread, and CUDA graphs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from tercet.errors import InputError

Step = Callable[[], None]

_WARM_UP = 2
"""Calls before a step is recorded, in which libraries choose kernels and allocate."""
_recording = threading.Lock()


def choose_device(name: str | None) -> torch.device:
    kind, _, number = (name or ("cuda" if torch.cuda.is_available() else "cpu")).partition(":")
    if (kind, number) == ("cpu", ""):
        return torch.device("cpu")
    if kind != "cuda" or not (number or "0").isdecimal():
        raise InputError(f"There is no device {name!r}. Choose cpu, cuda or cuda:N.")
    if int(number or 0) >= torch.cuda.device_count():
        lacking = "finds no such NVIDIA GPU" if torch.version.cuda else "was built without CUDA"
        raise InputError(f"{name} cannot be used: PyTorch {lacking}. Use --device cpu.")
    return torch.device("cuda", int(number or 0))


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


def repeatable(step: Step, device: torch.device) -> Step:
    """For a step that works in place on fixed tensors: on a GPU, replay it as one CUDA graph."""
    if device.type != "cuda":
        return step
    graph, calls = torch.cuda.CUDAGraph(), 0
    stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]

    def run() -> None:
        nonlocal calls
        calls += 1
        if calls <= _WARM_UP + 1:
            stream.wait_stream(torch.cuda.current_stream(device))
            with _recording, torch.cuda.stream(stream):
                if calls <= _WARM_UP:
                    step()
                else:
                    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                        step()
            stream.synchronize()
        if calls > _WARM_UP:
            graph.replay()

    return run
