"""Errors that name a cause and a remedy, so that they can be shown without a traceback."""

from importlib import import_module
from typing import Any


class TercetError(Exception):
    """Something the user can put right."""


class InputError(TercetError, ValueError):
    """A file, a query or an option that cannot be used as given."""


class DamagedIndexError(TercetError):
    """An index whose files are missing, altered or in a newer format."""


class MissingExtraError(TercetError, ImportError):
    """A feature whose optional dependencies are not installed."""


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'From a clone of Tercet, run: pip install ".[{extra}]"'
        ) from error
