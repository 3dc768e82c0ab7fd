"""The files that paths stand for, in folders and archives, and the ids that they take."""

import io
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO, Any
from zlib import crc32

from tercet.errors import InputError
from tercet.formats import limits
from tercet.formats.files import (
    STANDARD_INPUT,
    find_file,
    is_index,
    open_binary,
    parsing,
    plain_name,
    unpacked,
)
from tercet.formats.options import ReadOptions, ReadReport
from tercet.progress import Advance

_COMPANION = re.compile(r"read(me|chg|frcg).*|(licen[cs]e|qrels|topics|queries)([-_.].*)?")
_CLUTTER = (".", "~$", "__MACOSX")


@dataclass(frozen=True)
class File:
    path: Path
    name: str
    """The id that it has if it is one document. A pipe has none."""
    home: int
    """That document's `Document.home`."""
    size: int
    named: bool
    """Named by the user, so it must be read; one found in a folder may be skipped."""
    open: Callable[[Advance], AbstractContextManager[io.BufferedReader]]

    @property
    def is_archive(self) -> bool:
        return plain_name(self.path).endswith((".zip", ".tar", ".tgz")) and self.path.is_file()

    @property
    def is_companion(self) -> bool:
        """Whether it would be about a test collection beside it, and not a part of it."""
        name = plain_name(self.path)
        return not self.named and (
            self.path.parent.name == "qrels" or bool(_COMPANION.fullmatch(name))
        )


def files_at(paths: Sequence[Path], options: ReadOptions, report: ReadReport) -> list[File]:
    """Ids run from the name of the folder that was given, so they do not depend on where it is."""
    files, naming = [], _Naming(options)
    try:
        roots = {path: _absolute(path if path.is_dir() else path.parent) for path in paths}
        depths = _distinguishing_depths(set(roots.values()))
        for path in paths:
            if str(path) == STANDARD_INPUT:
                read = partial(open_binary, path)
                files.append(File(Path("standard input"), "", 0, 0, True, read))
                continue
            start = len(roots[path]) - depths[roots[path]]
            for found in _walk(path, report, set()) if path.is_dir() else [path]:
                name, home = naming(found, start) if found.is_file() else ("", 0)
                size, read = found.stat().st_size, partial(open_binary, found)
                files.append(File(found, name, home, size, found is path, read))
    except FileNotFoundError as error:
        raise InputError(f"{error.filename} does not exist. Check the path.") from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"{getattr(error, 'filename', 'A path')!s:.300} cannot be read: "
            f"{getattr(error, 'strerror', error)}. Check the path and its permissions."
        ) from error
    return files


def _absolute(path: Path) -> tuple[str, ...]:
    return Path(os.path.abspath(path)).parts[1:]  # noqa: PTH100 (a link keeps its own name)


def _distinguishing_depths(roots: set[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
    """How many of its last names set each folder apart: two for 2023/notes beside 2024/notes."""
    depths: dict[tuple[str, ...], int] = {}
    depth = 0
    while len(depths) < len(roots):
        depth += 1
        alike: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
        for root in roots - depths.keys():
            alike.setdefault(root[-depth:], []).append(root)
        depths |= {one: min(depth, len(one)) for one, *rivals in alike.values() if not rivals}
    return depths


class _Naming:
    """Gives a file its id and its home. It keeps the id that the index has for it, and a new one
    takes its id from the nearest folder around it that the index knows."""

    def __init__(self, options: ReadOptions) -> None:
        self._ids, self._folders = options.known_ids, options.known_folders
        self._home = cache(lambda parts: crc32(os.fsencode(os.path.realpath(Path(*parts)))))

    def __call__(self, file: Path, start: int) -> tuple[str, int]:
        parts = Path(os.path.abspath(file)).parts  # noqa: PTH100 (a link keeps its own name)

        def from_folder(end: int, name: str | None = None) -> tuple[str, int]:
            return _joined([name or parts[end - 1], *parts[end:]]), self._home(parts[:end])

        given = from_folder(start + 2)
        if not self._ids:
            return given
        names = {end: self._folders.get(self._home(parts[:end])) for end in range(2, len(parts))}
        known = [from_folder(end, name) for end, name in reversed(names.items()) if name]
        choices = [*known, *map(from_folder, range(2, start + 2)), given]
        return next((it for it in choices if it[0] in self._ids), [*known, given][0])


def _joined(parts: Iterable[str]) -> str:
    name = os.fsencode("/".join(parts)).decode(errors="backslashreplace")
    return unicodedata.normalize("NFC", name)  # macOS keeps accents apart from their letters


def _walk(folder: Path, report: ReadReport, visited: set[Path]) -> Iterator[Path]:
    """A folder's files in order of name, without hidden ones. BEIR's gives only its corpus."""
    visited.add(folder.resolve())
    corpus = find_file(folder, "corpus.jsonl")
    if corpus and (find_file(folder, "queries.jsonl") or (folder / "qrels").is_dir()):
        yield corpus
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith(_CLUTTER):
            continue
        if not os.access(path, os.R_OK) or not (path.is_file() or path.is_dir()):
            report.skipped.append((path, "it is a broken link, a device or not readable by you"))
        elif path.is_file():
            yield path
        elif is_index(path):
            report.skipped.append((path, "it is an index"))
        elif path.resolve() not in visited:
            yield from _walk(path, report, visited)


@contextmanager
def members(archive: File) -> Iterator[list[File]]:
    """The files of a zip or tar archive, as if it were a folder."""
    import tarfile
    import zipfile

    path = archive.path
    with parsing(path, "an archive"):
        opened: Any = zipfile.ZipFile(path) if path.suffix.lower() == ".zip" else tarfile.open(path)  # noqa: SIM115
    with opened:
        files, total = [], 0
        with parsing(path, "an archive"):
            if isinstance(opened, zipfile.ZipFile):
                entries = [it for it in opened.infolist() if not it.is_dir()]
                found: Any = (
                    (it.filename, it.file_size, partial(opened.open, it)) for it in entries
                )
            else:
                found = (
                    (it.name, it.size, partial(opened.extractfile, it))
                    for it in opened
                    if it.isfile()
                )
            for name, size, extract in found:
                limits.check_expansion(path, archive.size, total := total + size)
                parts = [part for part in name.split("/") if part not in ("", ".")]
                # A member with no name would stand for the archive itself, without end.
                if parts and not any(part.startswith(_CLUTTER) for part in parts):
                    inner = path.joinpath(*parts)
                    read = partial(_open_member, extract, inner)
                    name = f"{archive.name}/{_joined(parts)}"
                    files.append(File(inner, name, archive.home, size, False, read))
        yield files


@contextmanager
def _open_member(
    extract: Callable[[], IO[bytes]], path: Path, advance: Advance
) -> Iterator[io.BufferedReader]:
    with parsing(path, "part of an archive"), extract() as file, unpacked(file, path) as stream:
        yield stream
