"""Whole commands, start-up included, and the first run's compilation."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import arguments, passages, print_table

import tercet


def seconds(*words, **environment):
    started = time.perf_counter()
    line = [sys.executable, "-m", "tercet", *map(str, words)]
    subprocess.run(line, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - started


def main():
    data = arguments(__doc__).parse_args().data
    with TemporaryDirectory() as scratch:
        scifact, large = Path(scratch, "scifact"), Path(scratch, "passages")
        build = ["index", data / "collections" / "scifact", "-o", scifact, "--overwrite"]
        cold, warm = (seconds(*build, NUMBA_CACHE_DIR=scratch) for _ in range(2))
        size = len(tercet.Index.build(passages(data), large))
        commands = {
            "`tercet --help`": ["--help"],
            "`tercet search`, SciFact": ["search", scifact, "vitamin D and bone fractures"],
            f"`tercet search`, {size:,} passages": ["search", large, "causes of the civil war"],
        }
        rows = [[name, median(seconds(*c) for _ in range(9))] for name, c in commands.items()]
    rows += [["`tercet index`, SciFact", warm], ["Compilation on the first run", cold - warm]]
    print_table(["Command", "Seconds"], rows)


if __name__ == "__main__":
    main()
