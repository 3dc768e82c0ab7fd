"""Princeton WordNet's database files, from a folder or an archive."""

import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from tercet.errors import InputError
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.english import comparisons, participles
from tercet.knowledge.graph import CASED, GENERAL, HIDDEN, PREFERRED, Relation
from tercet.knowledge.readers.options import SourceOptions

_PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_PART_OF_SENSE_KEY = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_REQUIRED = [f"{kind}.{name}" for kind in ("data", "index") for name in _PARTS.values()]
_WANTED = {*_REQUIRED, *(f"{name}.exc" for name in _PARTS.values()), "cntlist.rev"}
_RELATIONS: dict[str, Relation] = {
    **dict.fromkeys(["@", "@i"], "broader"),
    **dict.fromkeys(["#p", "#m", "#s"], "whole"),
    # Similar, see also, derived, pertains, attribute, verb group, entails, causes, verb, topic
    **dict.fromkeys(["&", "^", "+", "\\", "=", "$", "*", ">", "<", ";c"], "related"),
}
# A verb's count is spread over its forms, which lets the noun "building" beat the verb "build".
_BARE_VERB_SHARE = 0.4
_INFLECTED_SHARE = 0.25
_UNREADABLE = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


def find_installed() -> Path:
    """A copy that WordNet's own installer, Debian or NLTK has put in place."""
    places = [Path(home) for name in ("WNSEARCHDIR", "WNHOME") if (home := os.environ.get(name))]
    places += [Path("/usr/share/wordnet"), Path("/usr/local/WordNet-3.0")]
    nltk = [Path(folder) for folder in os.environ.get("NLTK_DATA", "").split(os.pathsep) if folder]
    homes = [Path.home(), os.environ.get("APPDATA"), sys.prefix]
    homes += [
        Path(root, kind) for root in (sys.prefix, "/usr", "/usr/local") for kind in ("share", "lib")
    ]
    nltk += [Path(home, "nltk_data") for home in homes if home]
    places += [folder / "corpora" / name for folder in nltk for name in ("wordnet", "wordnet.zip")]
    for place in places:
        if os.path.exists(place) and recognises(place):  # noqa: PTH110 (never raises)
            return place
    raise InputError(
        "No WordNet is installed. Get one with `sudo apt install wordnet-base` or "
        "`python -m nltk.downloader wordnet`, or give the path of a WordNet folder or archive."
    )


def recognises(path: Path) -> bool:
    if path.is_dir():
        return _database_folder(path) is not None
    try:
        if not zipfile.is_zipfile(path):
            return tarfile.is_tarfile(path)
        with zipfile.ZipFile(path) as zipped:
            return any(name.endswith("data.noun") for name in zipped.namelist())
    except _UNREADABLE:
        return False


def _database_folder(path: Path) -> Path | None:
    patterns = ("data.noun", "*/data.noun", "*/dict/data.noun")
    return next((file.parent for pattern in patterns for file in sorted(path.glob(pattern))), None)


def _contents(path: Path) -> Iterator[tuple[str, bytes]]:
    if folder := path.is_dir() and _database_folder(path):
        yield from (
            (file.name, file.read_bytes()) for file in folder.iterdir() if file.name in _WANTED
        )
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            for member in zipped.namelist():
                if (name := PurePosixPath(member).name) in _WANTED:
                    yield name, zipped.read(member)
    else:
        with tarfile.open(path) as archive:
            for entry in archive:
                name = PurePosixPath(entry.name).name
                if name in _WANTED and entry.isfile() and (file := archive.extractfile(entry)):
                    yield name, file.read()


def read(path: Path, builder: GraphBuilder, options: SourceOptions) -> None:
    """Concept ids are a synset's offset and part of speech, such as 02084071-n."""
    try:
        files = dict(_contents(path))
    except _UNREADABLE as error:
        raise InputError(f"{path} cannot be read: {error}. Get a fresh copy.") from error
    if missing := [name for name in _REQUIRED if name not in files]:
        raise InputError(f"{path} lacks WordNet's {', '.join(missing)}. Give a whole WordNet.")

    def each_line(name: str, take: Callable[[str], None]) -> None:
        lines = files.pop(name, b"").decode("utf-8-sig", "replace").splitlines()
        for number, line in enumerate(lines, 1):
            try:
                if line and line[0] != " ":  # the licence is indented
                    take(line)
            except (ValueError, IndexError, KeyError) as error:
                raise InputError(
                    f"{path}, {name}, line {number}: a field is missing or malformed. "
                    "Get a fresh copy of WordNet."
                ) from error

    builder.begin_source(GENERAL | CASED)
    tagged: dict[tuple[str, str], list[int]] = defaultdict(list)

    def count(line: str) -> None:
        key, _, times = line.split()
        lemma, _, rest = key.partition("%")
        tagged[lemma, _PART_OF_SENSE_KEY[rest[0]]].append(int(times))

    each_line("cntlist.rev", count)
    for letter, name in _PARTS.items():
        part = _PartOfSpeech(letter, builder, tagged)
        each_line(f"{name}.exc", part.add_exception)
        each_line(f"index.{name}", part.add_lemma)
        each_line(f"data.{name}", part.add_synset)


class _PartOfSpeech:
    """Reads the three files of one part of speech, exceptions first and synsets last."""

    def __init__(
        self, letter: str, builder: GraphBuilder, tagged: dict[tuple[str, str], list[int]]
    ) -> None:
        self._letter, self._builder, self._tagged = letter, builder, tagged
        self._irregular: dict[str, list[str]] = defaultdict(list)
        self._counts: dict[tuple[str, str], float] = {}

    def add_exception(self, line: str) -> None:
        inflected, *bases = line.split()
        for base in bases:
            self._irregular[base].append(inflected)

    def add_lemma(self, line: str) -> None:
        fields = line.split()
        lemma = fields[0]
        # Senses are listed commonest first, which also orders the ones never seen in tagged text.
        times = sorted(self._tagged.get((lemma, self._letter), ()), reverse=True)
        for rank, offset in enumerate(fields[-int(fields[2]) :]):
            self._counts[lemma, offset] = (times[rank] if rank < len(times) else 0) + 1 / (rank + 1)

    def add_synset(self, line: str) -> None:
        builder = self._builder
        head, _, gloss = line.partition("|")
        fields = head.split()
        concept = builder.concept(f"{fields[0]}-{self._letter}")
        pointers = 4 + 2 * int(fields[3], 16)
        flags = PREFERRED
        for word in fields[4:pointers:2]:
            lemma = word.partition("(")[0]  # an adjective may say where it stands: "galore(ip)"
            count = self._counts.get((lemma.lower(), fields[0]), 0.1)
            share = _BARE_VERB_SHARE if self._letter == "v" else 1
            builder.name(concept, lemma.replace("_", " "), flags, count * share)
            for form in self._inflections(lemma):
                builder.name(concept, form.replace("_", " "), HIDDEN, count * _INFLECTED_SHARE)
            flags = 0
        for at in range(pointers + 1, pointers + 1 + 4 * int(fields[pointers]), 4):
            if relation := _RELATIONS.get(fields[at]):
                letter = fields[at + 2].replace("s", "a")
                builder.link(concept, relation, builder.concept(f"{fields[at + 1]}-{letter}"))
        builder.define(concept, gloss.partition('; "')[0])

    def _inflections(self, lemma: str) -> list[str]:
        """Forms other than the regular plural, which the linker works out for any source."""
        irregular = self._irregular.get(lemma, [])
        if self._letter == "v":
            verb, gap, rest = lemma.partition("_")
            forms = participles(verb, self._irregular.get(verb, []))
            return list(dict.fromkeys([*irregular, *(form + gap + rest for form in forms)]))
        if self._letter == "a":
            return irregular or comparisons(lemma)
        if self._letter == "n" and lemma.endswith("man") and len(lemma) > 5 and not irregular:
            return [lemma[:-2] + "en"]
        return irregular
