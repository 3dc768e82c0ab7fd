"""Whole commands on a large index: changes, and searches with operators and filters."""

import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import arguments, passages, print_table

import tercet

TERCET = [sys.executable, "-m", "tercet"]


def timed(*words):
    """Seconds by the clock, and of processor time."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([*TERCET, *map(str, words)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, sum(after[:2]) - sum(before[:2])


def described(documents):
    """With made-up metadata, as text, as a spreadsheet would give it."""
    generator = random.Random(0)
    for document in documents:
        authors = [f"Name{generator.randrange(50_000)}, A." for _ in range(3)]
        yield document | {"year": str(generator.randrange(1950, 2025)), "authors": authors}


def seconds_to_stop(words, delay):
    child = subprocess.Popen([*TERCET, *map(str, words)], stderr=subprocess.PIPE, text=True)
    time.sleep(delay)
    started = time.perf_counter()
    child.send_signal(signal.SIGINT)
    assert "Traceback" not in child.communicate()[1] and child.returncode == 130
    return time.perf_counter() - started


def main():
    parser = arguments(__doc__)
    parser.add_argument("--keep", type=Path, help="build the index here once, and reuse it")
    given = parser.parse_args()
    documents = list(described(passages(given.data)))
    held_back, documents = documents[:400], documents[400:]
    with TemporaryDirectory() as scratch:
        built, folder = given.keep or Path(scratch, "built"), Path(scratch, "index")
        if not built.exists():
            tercet.Index.build(documents, built, epochs=1)  # no timing here depends on epochs
        shutil.copytree(built, folder)

        def add(turn):
            path = Path(scratch, "new.jsonl")
            path.write_text("\n".join(map(json.dumps, held_back[10 * turn :][:10])))
            return timed("add", folder, path)

        def search(*words):
            return lambda turn: timed("search", folder, *words)

        query = "causes of the civil war"
        commands = {
            "search": search(query),
            "search, `year>=1999` and `authors=Name7`": search(
                query, "--where", "year>=1999", "--where", "authors=Name7"
            ),
            "search, `concept=civil war`": search(query, "--where", "concept=civil war"),
            "search, a phrase, an exclusion and a prefix": search('"of the war" -spain caus*'),
            "search, two misspelt words": search("casuses of the civil warfair"),
            "add 10 documents": add,
            "delete one": lambda turn: timed("delete", folder, documents[turn]["id"]),
        }
        rows = [
            [name, *map(median, zip(*map(command, range(5)), strict=True))]
            for name, command in commands.items()
        ]
        index = tercet.Index.open(folder)
        for document in held_back[100:]:
            index.add([document])
        after = zip(*map(commands["search"], range(5)), strict=True)
        rows.append(
            [
                f"search after 300 more adds ({index.info()['segments']} segments)",
                *map(median, after),
            ]
        )
        print_table([f"On {len(documents):,} passages", "Seconds", "Processor seconds"], rows)
        slowest = max(seconds_to_stop(["train", folder], delay) for delay in (0.5, 1, 2, 4, 8, 12))
        print(f"\nCtrl-C stopped `train` within {slowest:.2f} s.")


if __name__ == "__main__":
    main()
