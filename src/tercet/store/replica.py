"""A copy of a snapshot that can travel to a machine with no access to its folder."""

from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import numpy as np

from tercet.arrays import Array
from tercet.store.manifest import MANIFEST
from tercet.store.snapshot import Snapshot

_unpacking = Lock()


class Replica:
    def __init__(self, files: dict[str, Array]) -> None:
        self._files = files
        self._snapshot: Snapshot | None = None

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Replica":
        manifest = snapshot.manifest
        files: dict[str, Array] = {
            name: np.asarray(np.memmap(snapshot.folder / name, mode="r")) for name in manifest.files
        }
        return cls(files | {MANIFEST: np.frombuffer(manifest.dumps().encode(), np.uint8)})

    def __reduce__(self) -> tuple[type["Replica"], tuple[dict[str, Array]]]:
        return Replica, (self._files,)

    def open(self) -> Snapshot:
        """Unpacked once in each process, into a folder that goes when the replica does."""
        with _unpacking:
            if self._snapshot is None:
                self._folder = TemporaryDirectory(prefix="tercet-", ignore_cleanup_errors=True)
                for name, content in self._files.items():
                    content.tofile(Path(self._folder.name, name))
                self._snapshot = Snapshot.open(Path(self._folder.name))
            return self._snapshot
