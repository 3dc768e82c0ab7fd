"""The `tercet` command. Commands import the library when they run, so that help is instant."""

import gc
import io
import os
import re
import sys

from tercet.display import say, show_progress
from tercet.errors import TercetError

_EXCLUSION = re.compile(r"-(?!-|h$|k=?\d*$)")


def _arguments() -> list[str]:
    """In a search, a leading space keeps "-heat" from being taken for the options -h, -e..."""
    words = sys.argv[1:]
    if words[:1] != ["search"]:
        return words
    return [f" {word}" if _EXCLUSION.match(word) else word for word in words]


def main() -> None:
    from tercet.cli.interrupts import INTERRUPTED, watch_for_interrupt

    # Imports make many objects and little garbage, so collecting often only slows start-up.
    gc.set_threshold(200_000)
    interrupted = watch_for_interrupt()
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception:
        # An import or a compilation that Ctrl-C cuts short may fail in some other way.
        if interrupted.wait(0.1):
            sys.exit(INTERRUPTED)
        raise
    finally:
        gc.freeze()  # and a last collection only slows the exit


def _run() -> None:
    from tercet.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for consoles without Unicode
    try:
        with show_progress():
            app(_arguments())
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (TercetError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
