"""Kills writers, fills the disk and alters index files; fails if an index or a process breaks.

Each case runs in a fork of this process, so that no time goes to starting up. POSIX only.
"""

import argparse
import json
import logging
import os
import random
import resource
import shutil
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tercet import Index, TercetError, jit
from tercet.errors import InputError
from tercet.rankers import RANKERS
from tercet.store.pack import Pack

REFUSED, FAILED = 3, 4
QUERY = "documents and their vectors"
FILE_EVENTS = {"open", "os.rename", "os.remove", "sqlite3.connect"}
OPTIONS = {"threads": 1, "epochs": 2, "settings": {"dimensions": 16}}

TEXT = (Path(__file__).parents[1] / "ARCHITECTURE.md").read_text(encoding="utf-8")
DOCUMENTS = [
    {"id": str(number), "title": line[:20], "text": f"{line} {line}", "line": number, "by": "us"}
    for number, line in enumerate(line for line in TEXT.split("\n") if len(line) > 40)
]
NAMES = ["index", "documents", "vectors", "vectors", "live documents", "kernel", "mask", "search"]
THESAURUS = "format-version: 1.2\n" + "".join(
    f'\n[Term]\nid: T:{n}\nname: {name}\ndef: "Part of {NAMES[n - 1]}." []\nis_a: T:{n // 2}\n'
    for n, name in enumerate(NAMES)
)
WRITES = {
    "index": lambda folder: Index.build(DOCUMENTS, folder, **OPTIONS),
    "index --overwrite": lambda folder: Index.build(DOCUMENTS, folder, overwrite=True, **OPTIONS),
    "add": lambda folder: Index.open(folder).add(DOCUMENTS[-6:], threads=1),
    "delete": lambda folder: Index.open(folder).delete(["2", "3"]),
    "train": lambda folder: Index.open(folder).train(threads=1),
}


def start(work, *arguments):
    if child := os.fork():
        return child
    status = 0
    try:
        work(*arguments)
    except TercetError:
        status = REFUSED
    except BaseException:
        traceback.print_exc()
        status = FAILED
    os._exit(status)


def finish(child):
    _, status, usage = os.wait4(child, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_maxrss


def state(folder):
    try:
        index = Index.open(folder)
    except InputError:
        return None
    index.check()
    return index.info(), index.search(QUERY, 99).todict()


class Scene:
    """An index with every kind of file, and what each write makes of it."""

    def __init__(self, scratch):
        self.original, self.folder = Path(scratch, "original"), Path(scratch, "index")
        Path(scratch, "terms.obo").write_text(THESAURUS)
        knowledge = Path(scratch, "terms.obo")
        index = Index.build(DOCUMENTS[:-8], self.original, knowledge=knowledge, **OPTIONS)
        index.add(DOCUMENTS[-8:-6], threads=1)
        index.delete("1")
        self.states = {}
        for name, write in WRITES.items():
            old = state(self.reset(name))
            write(self.folder)
            self.states[name] = old, state(self.folder)

    def reset(self, name=None):
        shutil.rmtree(self.folder, ignore_errors=True)
        return self.folder if name == "index" else shutil.copytree(self.original, self.folder)

    def judge(self, name):
        """The old index or the new, whole; and after the old, the write succeeds and tidies up."""
        old, new = self.states[name]
        if (found := state(self.folder)) == new:
            return name, "new"
        assert found == old, f"{name} left neither index"
        WRITES[name](self.folder)
        assert state(self.folder) == new, f"{name} could not be repeated"
        files = Index.open(self.folder).snapshot.manifest.files
        assert len(list(self.folder.iterdir())) == len(files) + 2, f"{name} left files behind"
        return name, "old"


def kills(scene, cases, generator):
    """SIGKILL at random moments. A writer that finishes first does not count."""
    seconds = {}
    for name, write in WRITES.items():
        folder, started = scene.reset(name), time.monotonic()
        finish(start(write, folder))
        seconds[name] = time.monotonic() - started
    while cases:
        name = generator.choice(list(WRITES))
        child = start(WRITES[name], scene.reset(name))
        time.sleep(generator.uniform(0, 1.2 * seconds[name]))
        os.kill(child, signal.SIGKILL)
        if finish(child)[0] == -signal.SIGKILL:
            cases -= 1
            yield scene.judge(name)


def steps(scene, cases, generator):
    """SIGKILL before each file operation in turn, or before an even share of them."""

    def write_until(name, step):
        events = count()

        def hook(event, arguments):
            if event in FILE_EVENTS and "/index" in str(arguments[0]) and next(events) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(hook)
        WRITES[name](scene.folder)

    for name in WRITES:
        for step in count(0, max(500 // cases, 1)):
            scene.reset(name)
            status, _ = finish(start(write_until, name, step))
            if status != -signal.SIGKILL:
                assert status == 0
                break
            yield scene.judge(name)


def full(scene, cases, generator):
    """The system refuses to let any file grow past a random size."""

    def write_within(name, size):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        WRITES[name](scene.folder)

    for _ in range(cases):
        name = generator.choice(list(WRITES))
        before = set(scene.reset(name).glob("*"))
        status, _ = finish(start(write_within, name, int(2 ** generator.uniform(10, 17))))
        assert status == 0 or (status == REFUSED and set(scene.folder.glob("*")) == before), name
        yield scene.judge(name)


def _alter(path, generator):
    content = bytearray(path.read_bytes())
    start, stop, style = 0, len(content), generator.choice(["cut", "bit", "noise", *["number"] * 5])
    if path.suffix == ".pack" and generator.random() < 0.9:  # small arrays matter as much as large
        header = 8 + int.from_bytes(content[:8], "little")
        name, (_, _, offset) = generator.choice(list(json.loads(content[8:header]).items()))
        start, stop = header + offset, header + offset + Pack(path)[name].nbytes
    for _ in range(generator.choice([1, 4, 40]) if stop > start else 0):
        place = generator.randrange(start, stop)
        if style == "bit":
            content[place] ^= 1 << generator.randrange(8)
        elif style == "noise":
            size = min(64, stop - place)
            content[place : place + size] = generator.randbytes(size)
        elif style == "number" and (place := place // 4 * 4) + 4 <= len(content):
            number = generator.choice([0, -1, -9, 999, 10**6, 2**31 - 1, -(2**31)])
            content[place : place + 4] = np.int32(number).tobytes()
    path.write_bytes(content[: generator.randrange(len(content))] if style == "cut" else content)


def use(folder):
    """Everything must work, or be refused with a message."""
    index = Index.open(folder)
    queries = [QUERY, 'stored "live documents" seg* -kernel vectr']
    uses = [
        *(lambda r=r: index.search(queries[0], 3, r).todict(explain=True) for r in RANKERS),
        lambda: index.search(queries[1], where=["line>2", "by=us"]).todict(),
        lambda: [hits.ids for hits in index.search_many([QUERY, "the index"] * 40, 5, "bm25")],
        lambda: (index.info(), index.fields(), index.complete("do"), index.document("4")),
        lambda: (index.related(QUERY), index.related(doc="5"), index.synthesize(QUERY).todict()),
        lambda: index.delete("6"),
        lambda: index.add([{"id": "7", "text": TEXT[:2000]}], threads=1),
    ]
    for each in uses:
        try:
            each()
        except TercetError as error:
            cause = error.__context__
            while cause is not None and not isinstance(cause, MemoryError):
                cause = cause.__context__
            if cause is not None:  # without our limit, the system might have granted it
                raise cause from None


def damage(scene, cases, generator):
    """A file is cut short or altered. No use may crash, hang, show a traceback or eat memory."""

    def use_within(seconds):
        signal.setitimer(signal.ITIMER_PROF, seconds)
        resource.setrlimit(resource.RLIMIT_DATA, (usual * 1024 + 2**30,) * 2)
        use(scene.folder)

    use(scene.reset())
    usual = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for case in range(cases):
        path = generator.choice(sorted(p for p in scene.reset().iterdir() if p.suffix != ".lock"))
        _alter(path, generator)
        status, memory = finish(start(use_within, 20))
        kind = path.stem.split("-")[0]
        if status not in (0, REFUSED) or memory > usual + 500_000:
            print(f"Case {case}, {kind}: status {status}, {memory:,} kB", file=sys.stderr)
            yield kind, "BROKEN"
        else:
            yield kind, "refused on opening" if status else "survived"


def main():
    trials = {trial.__name__: trial for trial in (kills, steps, full, damage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="+", choices=trials)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given, broken = parser.parse_args(), False
    warnings.simplefilter("ignore")  # NumPy remarks on the arithmetic of damaged numbers
    logging.disable()
    jit._WORTH_COMPILING = 0  # only compiled code can crash, and so small an index would get none
    with TemporaryDirectory() as scratch:
        scene = Scene(scratch)
        for name in given.trials:
            outcomes = Counter(trials[name](scene, given.cases, random.Random(given.seed)))
            listed = "; ".join(f"{a}, {b}: {n}" for (a, b), n in sorted(outcomes.items()))
            print(f"{name}, {outcomes.total()} cases. {listed}", flush=True)
            broken |= any(outcome == "BROKEN" for _, outcome in outcomes)
    sys.exit(broken)


if __name__ == "__main__":
    main()
