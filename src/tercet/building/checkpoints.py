"""Saves training's state now and then, so that the same command, run again, goes on from there."""

import json
import logging
import time
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from hashlib import sha256
from typing import Any
from zlib import crc32

import numpy as np

from tercet.arrays import Array, Arrays
from tercet.embedding.corpus import Corpus
from tercet.embedding.settings import ModelSettings
from tercet.embedding.trainer import State
from tercet.store.pack import Pack
from tercet.store.transaction import Transaction

SECONDS_BETWEEN = 20.0
_TRAINING_PER_SAVING = 30
"""Large tables are saved less often, so that saving stays a small share of the time."""


def _checksum(arrays: Arrays) -> list[int]:
    return [
        crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        for array in arrays.values()
    ]


def _tables(state: State) -> dict[str, Array]:
    own = {} if state.inputs is state.outputs else {"inputs": state.inputs}
    return own | {"outputs": state.outputs, "documents": state.documents}


class SavedCheckpoints:
    """A checkpoint serves only the very corpus and settings that it was made for."""

    def __init__(self, transaction: Transaction, corpus: Corpus, settings: ModelSettings) -> None:
        self._transaction, self._corpus, self._settings = transaction, corpus, settings
        self._due = time.monotonic() + SECONDS_BETWEEN

    @cached_property
    def _fingerprint(self) -> str:
        corpus = self._corpus
        digest = sha256(json.dumps([asdict(self._settings), corpus.word_count]).encode())
        parts = [*corpus.shards, *([corpus.relations] if corpus.relations else [])]
        for array in [corpus.counts, *(array for part in parts for array in vars(part).values())]:
            digest.update(b"" if array is None else np.ascontiguousarray(array).ravel().data)
        return digest.hexdigest()

    def restore(self, state: State) -> list[Any] | None:
        with suppress(OSError, ValueError, LookupError, TypeError):  # none, or a damaged one
            arrays = dict(Pack(self._transaction.checkpoint))
            if arrays.pop("checksums").tolist() != _checksum(arrays):
                return None
            notes, tables = json.loads(arrays["notes"].tobytes()), _tables(state)
            fits = all(arrays[name].shape == table.shape for name, table in tables.items())
            if fits and notes["fingerprint"] == self._fingerprint:
                for name, table in tables.items():
                    table[:] = arrays[name]
                state.losses[:] = notes["losses"]
                logging.getLogger("tercet").info(
                    "Resuming from a checkpoint in epoch %d.", len(state.losses) + 1
                )
                return list(notes["place"])
        return None

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, state: State, place: list[Any]) -> None:
        started = time.monotonic()
        notes = {"fingerprint": self._fingerprint, "losses": state.losses, "place": place}
        arrays = _tables(state) | {"notes": np.frombuffer(json.dumps(notes).encode(), np.uint8)}
        self._transaction.save_checkpoint(arrays | {"checksums": np.array(_checksum(arrays))})
        now = time.monotonic()
        self._due = now + max(SECONDS_BETWEEN, _TRAINING_PER_SAVING * (now - started))
