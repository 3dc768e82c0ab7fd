"""Shows progress and messages on standard error: bars in a terminal, plain lines in a log."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from tercet.progress import Advance, displayed_by

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_NOTES = 1


def plain(text: str) -> str:
    """Text on one line, with a space for each character that could steer a terminal."""
    return _CONTROLS.sub(" ", text)


def say(message: str) -> None:
    print("\n".join(map(plain, message.split("\n"))), file=sys.stderr, flush=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def show_progress() -> Iterator[None]:
    """Within this block, long work reports its progress, time left and loss per epoch."""
    logger, handler = logging.getLogger("tercet"), _Messages()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with displayed_by(_bar if sys.stderr.isatty() else _lines):
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description:<20}", markup=False),
        progress.BarColumn(24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        redirect_stdout=False,
    ) as bars:
        task = bars.add_task(plain(description), total=total, note="")

        def advance(amount: float = 1, note: str | None = None) -> None:
            bars.advance(task, amount)
            if note:
                bars.update(task, note=plain(note))

        yield advance
        bars.update(task, total=total or 1, completed=total or 1)


@contextmanager
def _lines(description: str, total: float | None) -> Iterator[Advance]:
    started = spoke = time.monotonic()
    done = first = 0.0
    unsaid: str | None = None

    def advance(amount: float = 1, note: str | None = None) -> None:
        nonlocal done, first, started, spoke, unsaid
        done, now, unsaid = done + amount, time.monotonic(), note or unsaid
        if not first:  # The first step may include compiling, so it does not show the pace.
            first, started = done, now
        if now - spoke > (_SECONDS_BETWEEN_NOTES if note else _SECONDS_BETWEEN_LINES):
            facts = [unsaid] if unsaid else []
            spoke, unsaid = now, None
            if total and first < done < total:
                left = timedelta(seconds=round((now - started) * (total - done) / (done - first)))
                facts.append(f"{done / total:.0%}, {left} left")
            elif total:
                facts.append(f"{min(done / total, 1):.0%}")
            say(f"{description}: {'; '.join(facts) or 'working'}")

    yield advance
    if unsaid:
        say(f"{description}: {unsaid}")
