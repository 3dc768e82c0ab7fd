"""An experiment's folder, which gains its files only when the whole experiment has succeeded."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tercet.errors import InputError

SETTINGS = "settings.json"
REPORT = "report.html"
_OURS = re.compile(r"(runs/|tables/|figures/)?\w[\w.-]*\.(run|csv|tex|svg|html|json)", re.ASCII)


class Draft:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        """For work that is thrown away."""
        self.root = scratch / "results"
        for name in ("runs", "tables", "figures"):
            (self.root / name).mkdir(parents=True)

    def new_run(self, name: str) -> str:
        """A file name that is safe on every system, and not yet taken."""
        letters = unicodedata.normalize("NFKD", name).lower().removesuffix(".run")
        stem = re.sub(r"[^a-z0-9.]+", "-", letters)[-80:].strip("-.") or "run"
        file, number = f"runs/{stem}.run", 1
        while (self.root / file).exists():
            number += 1
            file = f"runs/{stem}-{number}.run"
        return file

    def files(self) -> list[str]:
        paths = filter(Path.is_file, self.root.rglob("*"))
        return sorted(path.relative_to(self.root).as_posix() for path in paths)


@contextmanager
def drafting(folder: Path, inputs: Iterable[Path], *, overwrite: bool) -> Iterator[Draft]:
    """Only the files that an earlier experiment wrote are ever replaced."""
    earlier = _earlier_files(folder, overwrite)
    if needed := {path.resolve() for path in inputs} & {path.resolve() for path in earlier}:
        raise InputError(f"{needed.pop()} is an input, and would be replaced. Name a new folder.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".draft-", dir=folder, ignore_cleanup_errors=True) as place:
            draft = Draft(Path(place))
            yield draft
            for path in earlier:
                path.unlink(missing_ok=True)
            for name in draft.files():
                (folder / name).parent.mkdir(exist_ok=True)
                (draft.root / name).replace(folder / name)
    finally:
        with suppress(OSError):  # it is not empty, unless the experiment failed
            if is_new:
                folder.rmdir()


def _earlier_files(folder: Path, overwrite: bool) -> set[Path]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the experiment.")
    earlier: set[Path] = set()
    with suppress(OSError, ValueError, LookupError, TypeError):
        names = json.loads((folder / SETTINGS).read_bytes())["tercet_files"]
        earlier = {folder / name for name in names if _OURS.fullmatch(name)}
    if earlier and not overwrite:
        raise InputError(f"{folder} already holds an experiment. Replace it with --overwrite.")
    kinds = ("runs/*.run", "tables/*.csv", "tables/*.tex", "figures/*.svg", REPORT, SETTINGS)
    if others := {path for kind in kinds for path in folder.glob(kind)} - earlier:
        raise InputError(f"{min(others)} is in the way, and is not ours. Name a new folder.")
    return earlier
