"""Fuzz the parsers side by side, and print how many inputs each one took.

python fuzz/run.py FOLDER [TARGET...] [--seconds 600]

FOLDER keeps each target's corpus, its log and any input that made it fail.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from seeds import AWKWARD
from targets import TARGETS

HANG_SECONDS = 60


def compiled_modules() -> list[str]:
    """Numba compiles a kernel from its bytecode, which must therefore stay as it is."""
    root = Path(find_spec("tercet").origin).parent
    paths = (path for path in root.rglob("*.py") if re.search(rb"numba|\.jit ", path.read_bytes()))
    return [".".join(path.relative_to(root.parent).with_suffix("").parts) for path in paths]


def dictionary(path: Path) -> Path:
    escaped = ("".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in AWKWARD)
    path.write_text("".join(f'"{piece}"\n' for piece in escaped))
    return path


def fuzz(name: str, folder: Path, seconds: int) -> None:
    import atheris

    target, corpus = TARGETS[name], folder / name
    corpus.mkdir(exist_ok=True)
    instrumented = atheris.instrument_imports(include=["tercet"], exclude=compiled_modules())
    with instrumented, tempfile.TemporaryDirectory(dir=folder, prefix="scratch-") as scratch:
        from tercet.errors import TercetError

        def take(data: bytes) -> None:
            with suppress(TercetError):
                target.parse(data, Path(scratch))

        for number, example in enumerate(target.examples()):
            (corpus / f"seed-{number}").write_bytes(example)
            target.parse(example, Path(scratch))
        flags = [f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}", "-print_final_stats=1"]
        pieces = dictionary(Path(f"{corpus}.dict"))
        flags.append(f"-dict={pieces}")
        atheris.Setup([name, str(corpus), f"-artifact_prefix={corpus}-", *flags], take)
        atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.worker:
        fuzz(given.targets[0], given.folder, given.seconds)
    given.folder.mkdir(parents=True, exist_ok=True)
    os.nice(19)
    workers = {}
    for name in given.targets or TARGETS:
        command = [sys.executable, __file__, given.folder, name, f"--seconds={given.seconds}"]
        with (given.folder / f"{name}.log").open("wb") as log:
            workers[name] = subprocess.Popen([*command, "--worker"], stdout=log, stderr=log)
    for name, worker in workers.items():
        log = given.folder / f"{name}.log"
        verdict = f"FAILED, see {log}" if worker.wait() else "no fault"
        found = re.search(rb"executed_units: +(\d+)", log.read_bytes())
        print(f"{name:12}{int(found[1]) if found else 0:>12,} inputs  {verdict}", flush=True)
    return int(any(worker.returncode for worker in workers.values()))


if __name__ == "__main__":
    sys.exit(main())
