"""Opening files, plain or compressed, so that every fault names the file and a remedy."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from tercet.errors import InputError, TercetError
from tercet.formats import limits
from tercet.progress import Advance

FilePath = str | os.PathLike[str]

DEFAULT_ENCODING = "utf-8"
INDEX_LOCK = "tercet.lock"
STANDARD_INPUT = "-"
_BUFFER = 1 << 16
_DOUBTFUL_EXPANSION = 20
_INDEX_FILE = re.compile(r"(?i)manifest\.json|.*\.(pack|sqlite)")
_COMPRESSED_SUFFIX = re.compile(r"\.(gz|bz2|xz|\d?z)$", re.IGNORECASE)


class _Counted(io.RawIOBase):
    """A file's bytes as they lie on disk. Each read is full, even from a pipe."""

    def __init__(self, file: Any, advance: Advance | None) -> None:
        self._file, self._advance = file, advance
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self.count += count
        if self._advance and count:
            self._advance(count)
        return count


class _Spool(io.RawIOBase):
    """Takes what a decompressor pushes out, as far as the limit on expansion."""

    def __init__(self, file: IO[bytes], path: FilePath, packed: _Counted) -> None:
        self._file, self._path, self._packed = file, path, packed

    def write(self, data: Any) -> int:
        limits.check_expansion(self._path, self._packed.count, self._file.tell())
        return self._file.write(data)


@contextmanager
def _unix_compressed(file: IO[bytes], path: FilePath, packed: _Counted) -> Iterator[IO[bytes]]:
    import tempfile

    import ncompress

    with tempfile.TemporaryFile() as unpacked:
        ncompress.decompress(file, _Spool(unpacked, path, packed))
        unpacked.seek(0)
        yield unpacked


_UNIX_COMPRESS = b"\x1f\x9d"
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_COMPRESSORS: dict[str, Callable[[IO[bytes], str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@contextmanager
def _reading(path: FilePath) -> Iterator[None]:
    """Turn the system's and the decompressors' errors into ones a user can act on."""
    try:
        yield
    except TercetError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except IsADirectoryError as error:
        raise InputError(f"{path} is a folder. Name a file in it.") from error
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(
                f"{path} cannot be read: {error.strerror}. Check the path and its permissions."
            ) from error
        raise InputError(
            f"{path} is truncated or damaged ({error}). Copy or download it again."
        ) from error


@contextmanager
def parsing(path: FilePath, kind: str) -> Iterator[None]:
    """Around another library's parser, which may fail in any way on a damaged file."""
    try:
        yield
    except TercetError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as {kind} ({str(error) or type(error).__name__:.200}). "
            "If it opens elsewhere, save it again; if not, copy it again."
        ) from error


class _Content(io.RawIOBase):
    """A file's decompressed bytes."""

    def __init__(self, path: FilePath, packed: _Counted, stream: Any) -> None:
        self._path, self._packed, self._stream = path, packed, stream
        self._count = 0
        self._ahead: deque[bytes] = deque()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._ahead:
            self._unpack()
            # Unpacking is far quicker than parsing, so a file past the limit is refused at once.
            while _DOUBTFUL_EXPANSION * self._packed.count < self._count <= limits.UNCHECKED_BYTES:
                if not self._unpack():
                    break
        piece = self._ahead.popleft()
        if len(piece) > len(buffer):
            self._ahead.appendleft(piece[len(buffer) :])
            piece = piece[: len(buffer)]
        buffer[: len(piece)] = piece
        return len(piece)

    def _unpack(self) -> bool:
        with _reading(self._path):
            piece = self._stream.read(_BUFFER)
        self._ahead.append(piece)
        self._count += len(piece)
        limits.check_expansion(self._path, self._packed.count, self._count)
        return bool(piece)


@contextmanager
def open_binary(path: FilePath, advance: Advance | None = None) -> Iterator[io.BufferedReader]:
    """A file's bytes, decompressed if it is gzip, bzip2, xz or Unix compress, whatever its name.

    The path "-" is standard input. `advance` is told of the bytes read from disk.
    """
    with ExitStack() as stack:
        with _reading(path):
            piped = os.fspath(path) == STANDARD_INPUT
            file = sys.stdin.buffer if piped else stack.enter_context(Path(path).open("rb"))
        yield stack.enter_context(unpacked(file, path, advance))


@contextmanager
def unpacked(
    file: IO[bytes], path: FilePath, advance: Advance | None = None
) -> Iterator[io.BufferedReader]:
    """`open_binary` for a file that is already open, such as a member of an archive."""
    packed = _Counted(file, advance)
    with ExitStack() as stack:
        with _reading(path):
            stream: Any = io.BufferedReader(packed, _BUFFER)
            start = stream.peek()
            if start.startswith(_UNIX_COMPRESS):
                stream = stack.enter_context(_unix_compressed(stream, path, packed))
            for signature, decompress in _DECOMPRESSORS.items():
                if re.match(signature, start):
                    stream = stack.enter_context(decompress(stream))
        yield stack.enter_context(io.BufferedReader(_Content(path, packed, stream), _BUFFER))


def read_whole(stream: io.BufferedReader, path: FilePath) -> bytes:
    """All of a stream, for a parser that cannot take it in pieces."""
    whole = io.BytesIO()
    while piece := stream.read(16 * _BUFFER):
        whole.write(piece)
        limits.check_whole(path, whole.tell())
    return whole.getvalue()


def read_zip(stream: io.BufferedReader, path: FilePath, kind: str) -> io.BytesIO:
    """An Office file, which is a zip archive, once its unpacked size is known to be in bounds."""
    import zipfile

    content = read_whole(stream, path)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{path} is in Office's old format, or has a password. Save it as .{kind}, with none."
        )
    with parsing(path, kind), zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check_expansion(path, len(content), size)
    limits.check_whole(path, size)
    return io.BytesIO(content)


@contextmanager
def open_text(
    path: FilePath, encoding: str = DEFAULT_ENCODING, *, newline: str | None = None
) -> Iterator[io.TextIOWrapper]:
    """A file's text, with no byte-order mark and, unless `newline` is given, LF line ends."""
    with open_binary(path) as stream, as_text(stream, path, encoding, newline=newline) as text:
        yield text


def read_text(path: FilePath, encoding: str = DEFAULT_ENCODING) -> str:
    with open_text(path, encoding) as text:
        return whole_text(text, path)


def whole_text(text: IO[str], path: FilePath) -> str:
    pieces, size = [], 0
    while piece := text.read(16 * _BUFFER):
        pieces.append(piece)
        limits.check_whole(path, size := size + len(piece))
    return "".join(pieces)


def lines_of(text: IO[str], path: FilePath) -> Iterator[str]:
    """A file's lines. One that is too long is refused before the rest of it is read."""
    longest = limits.LINE_CHARACTERS
    for number, line in enumerate(iter(partial(text.readline, longest), ""), 1):
        if len(line) == longest:
            raise limits.document_too_long(f"{path}, line {number}")
        yield line


@contextmanager
def as_text(
    stream: io.BufferedReader, path: FilePath, encoding: str, *, newline: str | None = None
) -> Iterator[io.TextIOWrapper]:
    """`open_text` for a stream that `open_binary` has opened and nothing has read from."""
    codec = text_codec(encoding)
    start = stream.peek()
    # UTF-16 with no byte-order mark is often valid UTF-8, with every other character NUL.
    if "\0" in start[:4].decode(codec, "ignore"):
        raise _undecodable(f"{path}, line 1", encoding)
    mark = "\ufeff".encode(codec) if codec.endswith(("-le", "-be")) else b""
    if start.startswith(mark):
        stream.read(len(mark))
    try:
        with io.TextIOWrapper(stream, codec, newline=newline) as text:
            text._CHUNK_SIZE = _BUFFER  # type: ignore[attr-defined]
            yield text
    except UnicodeError as error:
        if isinstance(error, UnicodeEncodeError):
            raise
        raise _undecodable(_first_undecodable_line(path, codec), encoding) from error


def text_codec(encoding: str) -> str:
    """The codec that reads an encoding; UTF-8's drops a byte-order mark."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"There is no encoding called {encoding!r}. "
            "Give --encoding a name such as utf-8, windows-1252, latin-1 or utf-16."
        ) from error
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name


def _undecodable(place: str, encoding: str) -> InputError:
    return InputError(
        f"{place}: this is not {encoding} text. Save the file as UTF-8, or name its encoding, "
        "such as --encoding windows-1252 or --encoding utf-16. That holds for every file "
        "given, so give such a file apart from UTF-8 ones."
    )


def _first_undecodable_line(path: FilePath, codec: str) -> str:
    if not Path(path).is_file():  # a pipe cannot be read twice
        return str(path)
    decoder = codecs.getincrementaldecoder(codec)()
    line = 1
    with open_binary(path) as stream:
        try:
            for piece in stream:
                line += decoder.decode(piece).count("\n")
        except UnicodeError:
            pass
    return f"{path}, line {line}"


def plain_name(path: FilePath) -> str:
    """A file's name in lower case without its compression suffix: corpus.jsonl for its .gz."""
    return _COMPRESSED_SUFFIX.sub("", Path(path).name.lower())


def find_file(folder: Path, name: str) -> Path | None:
    """The file of this name in a folder, or else its compressed form."""
    found = (path for path in sorted(folder.glob(f"{name}*")) if plain_name(path) == name)
    return next(found, None)


def is_index(folder: Path) -> bool:
    """Whole, or still being built."""
    return (folder / INDEX_LOCK).is_file() or (
        (folder / "manifest.json").is_file() and any(folder.glob("*.pack"))
    )


@contextmanager
def write_atomically(path: FilePath) -> Iterator[IO[bytes]]:
    """Replace a file once all of it is written. A name in .gz, .bz2 or .xz is compressed."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device
            with target.open("wb") as file:
                yield file
            return
        if _INDEX_FILE.fullmatch(target.resolve().name) and is_index(target.resolve().parent):
            raise InputError(f"{path} belongs to an index. Choose another name.")
        compress = _COMPRESSORS.get(target.suffix.lower())
        with _replacing(target.resolve()) as draft, ExitStack() as stack:
            yield stack.enter_context(compress(draft, "wb")) if compress else draft
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another place for it."
        ) from error


@contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
