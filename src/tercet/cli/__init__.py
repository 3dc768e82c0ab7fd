"""The `tercet` command. Commands import the library when they run, so that help is instant."""

import io
import os
import sys

from tercet.display import say, show_progress
from tercet.errors import TercetError


def main() -> None:
    from tercet.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for consoles without Unicode
    try:
        with show_progress():
            app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (TercetError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
