"""A pack is one immutable file of named arrays, which are read by mapping it into memory.

Layout: the header's length (8 bytes, little-endian), a JSON header that gives each array's type,
shape and offset, then the arrays, each on a 64-byte boundary.
"""

import json
import math
import mmap
from collections.abc import Iterator, Mapping
from pathlib import Path
from zlib import crc32

import numpy as np

from tercet.arrays import Array, Arrays

_ALIGNMENT = 64


def _padded(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def write_pack(path: Path, arrays: Arrays) -> dict[str, int]:
    """Returns the file's entry in `Manifest.files`, which spares reading it again."""
    entries, offset = {}, 0
    for name, array in arrays.items():
        entries[name] = (array.dtype.str, array.shape, offset)
        offset += _padded(array.nbytes)
    header = json.dumps(entries).encode()
    header = header.ljust(_padded(8 + len(header)) - 8)
    header = len(header).to_bytes(8, "little") + header
    checksum = crc32(header)
    with path.open("xb") as file:
        file.write(header)
        for array in arrays.values():
            content = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            for block in (content, bytes(_padded(array.nbytes) - array.nbytes)):
                file.write(block)
                checksum = crc32(block, checksum)
        return {"size": file.tell(), "crc32": checksum}


class Pack(Mapping[str, Array]):
    """Read-only arrays. They stay readable after a writer has removed the file."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start = 8 + int.from_bytes(self._map[:8], "little")
        self._arrays = {
            name: np.frombuffer(self._map, dtype, math.prod(shape), start + offset).reshape(shape)
            for name, (dtype, shape, offset) in json.loads(self._map[8:start]).items()
        }

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def release(self) -> None:
        """Give back the pages read so far, so that a pass over a large index stays small."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)
