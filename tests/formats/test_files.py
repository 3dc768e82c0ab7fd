import bz2
import gzip
import lzma
import os
import random
import threading

import ncompress
import pytest

from tercet.errors import InputError
from tercet.formats.files import open_binary, plain_name, read_text, write_atomically

PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "Z": ncompress.compress,
    "0z": ncompress.compress,
    "txt": bytes,
}
NOISE = random.Random(0).randbytes(200_000).hex().encode()


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_read_like_plain_ones_and_progress_adds_up(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(PACKERS[suffix](NOISE))
    steps = []
    with open_binary(path, steps.append) as stream:
        assert b"".join(iter(lambda: stream.read(1000), b"")) == NOISE
    assert sum(steps) == path.stat().st_size


def test_the_content_and_not_the_name_says_how_a_file_is_compressed(tmp_path):
    (tmp_path / "unpacked.gz").write_bytes(b"plain")
    (tmp_path / "packed.z").write_bytes(gzip.compress(b"plain"))
    assert read_text(tmp_path / "unpacked.gz") == read_text(tmp_path / "packed.z") == "plain"


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:999] + bytes(99) + b[1098:]])
def test_a_damaged_archive_is_refused(tmp_path, suffix, damage):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(damage(PACKERS[suffix](NOISE)))
    with pytest.raises(InputError, match=rf"a\.{suffix} is truncated or damaged"):
        read_text(path, "latin-1")


def test_damaged_unix_compress_is_refused(tmp_path):
    (tmp_path / "a.Z").write_bytes(b"\x1f\x9d\x90" + b"\xff" * 50)
    with pytest.raises(InputError, match="truncated or damaged"):
        read_text(tmp_path / "a.Z")


@pytest.mark.parametrize("encoding", ["utf-8", "UTF8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_and_crlf_are_harmless(tmp_path, encoding):
    (tmp_path / "a").write_bytes("\ufeffcafé\r\nthé\r\n".encode(encoding))
    assert read_text(tmp_path / "a", encoding) == "café\nthé\n"


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"tea\n" * 50_000 + "café\n".encode("cp1252"), 50_001),
        (gzip.compress("tea\ncafé\n".encode("cp1252")), 2),
        ("tea\ncafé".encode()[:-1], 2),
        ("tea\n".encode("utf-16"), 1),
        ("tea\n".encode("utf-16-le"), 1),
    ],
    ids=["late", "compressed", "cut", "utf-16", "unmarked"],
)
def test_undecodable_text_names_the_file_the_line_and_the_option(tmp_path, content, line):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=rf"a, line {line}: .*--encoding"):
        read_text(tmp_path / "a")


def test_wrong_paths_and_encodings_are_named(tmp_path):
    with pytest.raises(InputError, match="absent does not exist"):
        read_text(tmp_path / "absent")
    with pytest.raises(InputError, match=r"is a folder|cannot be read"):
        read_text(tmp_path)
    (tmp_path / "a").touch()
    for encoding in ("klingon", "hex"):
        with pytest.raises(InputError, match="no encoding called"):
            read_text(tmp_path / "a", encoding)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[gzip.compress(NOISE)])
    writer.start()
    assert read_text(pipe) == NOISE.decode()
    writer.join()


def test_plain_name():
    assert plain_name("a/Corpus.JSONL.gz") == "corpus.jsonl"
    assert plain_name("fr940104.0z") == "fr940104"


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(found, found.read_text()) for found in tmp_path.iterdir()] == [(path, "old")]


def test_writing_compresses_by_name_and_refuses_a_folder(tmp_path):
    with write_atomically(tmp_path / "new" / "a.gz") as file:
        file.write(b"text")
    assert gzip.decompress((tmp_path / "new" / "a.gz").read_bytes()) == b"text"
    with pytest.raises(InputError, match="cannot be written"), write_atomically(tmp_path):
        pass
