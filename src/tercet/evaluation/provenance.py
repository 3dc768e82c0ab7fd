"""The record of an experiment: what it was given, and how to repeat it."""

import json
import os
import platform
import shlex
from collections.abc import Mapping
from hashlib import sha256
from importlib.metadata import version
from typing import Any

from tercet.evaluation.outcomes import Outcome
from tercet.evaluation.tuning import Trial
from tercet.index import Index

_POSITIONAL = ("index", "topics", "qrels")
_REPEATED = {"rankers": "--ranker", "runs": "--run", "measures": "--measure"}


def location(given: object) -> str | None:
    """A path as it was given, or None for data that came from memory."""
    if isinstance(given, Index):
        return str(given.snapshot.folder)
    return str(given) if isinstance(given, str | os.PathLike) else None


def command_line(arguments: Mapping[str, Any]) -> str:
    """The command that repeats an experiment, or nothing where no command can."""
    if isinstance(arguments["runs"], dict) or None in map(arguments.get, _POSITIONAL):
        return ""
    words = ["tercet", "experiment", *map(arguments.get, _POSITIONAL), "-o", "FOLDER"]
    for name, value in arguments.items():
        option = _REPEATED.get(name) or ("-k" if name == "k" else f"--{name.replace('_', '-')}")
        if name in _POSITIONAL or value is None or value is False:
            continue
        for each in value if name in _REPEATED else [value]:
            words += [option] if each is True else [option, each]
    return shlex.join(map(str, words))


def record(
    arguments: Mapping[str, Any], index: Index, trial: Trial, outcomes: Mapping[str, Outcome]
) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("numpy", "numba", "scipy", "PyStemmer")}
    return {
        "command": command_line(arguments),
        "arguments": arguments,
        "versions": {"tercet": version("tercet"), "python": platform.python_version(), **libraries},
        "index": index.info(),
        "sha256": {"topics": _digest(trial.topics), "qrels": _digest(trial.qrels)},
        "folds": trial.folds,
        "systems": {
            name: {"run": outcome.file, "tuned": outcome.tuned, "folds": outcome.settings}
            for name, outcome in outcomes.items()
        },
    }


def _digest(content: Mapping[str, object]) -> str:
    """Of what was read, so that a file's format and order do not count."""
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
