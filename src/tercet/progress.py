"""Progress of long work. The library is silent unless a caller installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Protocol


class Advance(Protocol):
    def __call__(self, amount: float = 1, note: str | None = None) -> None:
        """Count work as done. A note, such as an epoch's loss, also reaches logs, once a second."""


Display = Callable[[str, float | None], AbstractContextManager[Advance]]


@contextmanager
def _silent(description: str, total: float | None) -> Iterator[Advance]:
    yield lambda amount=1, note=None: None


_display: ContextVar[Display] = ContextVar("display", default=_silent)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Report one stage of work: `with task("Training", tokens) as advance: ...`."""
    return _display.get()(description, total)


@contextmanager
def displayed_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
