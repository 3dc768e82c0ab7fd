"""Atomic writes: new files first, then the manifest that names them, in one rename."""

import errno
import os
import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tercet.arrays import Arrays
from tercet.errors import InputError, TercetError
from tercet.formats.files import INDEX_LOCK
from tercet.store.manifest import MANIFEST, Manifest, describe_file, read_manifest
from tercet.store.pack import write_pack

_CHECKPOINT = "checkpoint.pack"
_OUR_FILE = re.compile(r"[a-z]+-[0-9a-f]{16}\.(pack|sqlite|json)")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Transaction:
    """Files written here belong to no index until `commit` names them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checkpoint = folder / _CHECKPOINT
        """Outlasts an interrupted writer, until the next commit."""
        self._written: list[Path] = []
        self._described: dict[str, dict[str, int]] = {}

    def new_file(self, kind: str, suffix: str) -> Path:
        # Names are never reused, so a reader cannot take a new file for the one it wanted.
        self._written.append(self.folder / f"{kind}-{secrets.token_hex(8)}.{suffix}")
        return self._written[-1]

    def write(self, kind: str, arrays: Arrays) -> str:
        path = self.new_file(kind, "pack")
        self._described[path.name] = write_pack(path, arrays)
        return path.name

    def save_checkpoint(self, arrays: Arrays) -> None:
        draft = self.folder / self.write("checkpoint", arrays)
        _flush(draft)
        draft.replace(self.checkpoint)

    def commit(self, manifest: Manifest) -> None:
        manifest.files = {
            name: manifest.files.get(name) or self._seal(name) for name in manifest.file_names()
        }
        draft = self.new_file("manifest", "json")
        draft.write_text(manifest.dumps(), encoding="utf-8")
        _flush(draft)
        _flush(self.folder)
        # From here an interruption must leave the files: the manifest may already name them.
        self._written.clear()
        draft.replace(self.folder / MANIFEST)
        _flush(self.folder)
        self.sweep(manifest)
        _remove(self.checkpoint)

    def sweep(self, manifest: Manifest | None) -> None:
        """Remove what earlier commits and interrupted writers left behind."""
        wanted = manifest.files if manifest else {}
        for path in self.folder.iterdir():
            if _OUR_FILE.fullmatch(path.name) and path.name not in wanted:
                _remove(path)

    def abandon(self) -> None:
        for path in self._written:
            _remove(path)

    def _seal(self, name: str) -> dict[str, int]:
        _flush(self.folder / name)
        return self._described.get(name) or describe_file(self.folder / name)


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps files that a reader has open; a later sweep gets them
        path.unlink()


def _flush(path: Path) -> None:
    if path.is_dir() and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _locked(folder: Path) -> Iterator[Transaction]:
    lock = FileLock(folder / INDEX_LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TercetError(f"Another process is writing to {folder}. Wait for it.") from None
    transaction = Transaction(folder)
    try:
        yield transaction
    except (OSError, sqlite3.OperationalError) as error:
        if isinstance(error, OSError) and error.errno not in _NO_ROOM:
            raise
        raise TercetError(
            f"Writing to {folder} failed: {error}. Free some disk space, and run this again."
        ) from error
    finally:
        transaction.abandon()
        lock.release()


@contextmanager
def changing(folder: Path) -> Iterator[tuple[Transaction, Manifest]]:
    """The sole right to change an existing index, and its current manifest."""
    read_manifest(folder)  # leave no lock file in a folder that is not an index
    with _locked(folder) as transaction:
        manifest = read_manifest(folder)
        transaction.sweep(manifest)
        yield transaction, manifest


@contextmanager
def creating(folder: Path, *, overwrite: bool) -> Iterator[Transaction]:
    """The sole right to put a new index in a folder. An old one stays whole until the commit."""
    _require_vacant(folder, overwrite)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder) as transaction:
            _require_vacant(folder, overwrite)
            if not (folder / MANIFEST).exists():
                transaction.sweep(None)
            yield transaction
    finally:
        if is_new and {path.name for path in folder.iterdir()} <= {INDEX_LOCK}:
            _remove(folder / INDEX_LOCK)
            with suppress(OSError):
                folder.rmdir()


def _require_vacant(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new folder for the index.")
    names = {path.name for path in folder.iterdir()} if folder.exists() else set()
    ours = set(filter(_OUR_FILE.fullmatch, names))
    if MANIFEST in names and (ours or b"tercet_format" in (folder / MANIFEST).read_bytes()):
        if not overwrite:
            raise InputError(f"{folder} already holds an index. Replace it with --overwrite.")
    elif names - ours - ({INDEX_LOCK, _CHECKPOINT} if INDEX_LOCK in names else set()):
        raise InputError(f"{folder} is not an index and is not empty. Name a new folder.")
