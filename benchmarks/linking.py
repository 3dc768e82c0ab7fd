"""The linker's accuracy and speed, and the memory that a DBpedia-sized dump takes."""

import gzip
import lzma
import resource
import tarfile
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from common import arguments, articles, print_table

import tercet
from tercet.arrays import offsets_of
from tercet.building.workers import in_order
from tercet.knowledge.linker import Linker
from tercet.knowledge.sources import read_knowledge
from tercet.knowledge.voting import Ballot, build_signatures, vote
from tercet.text.analyzer import Analyzer

ENGLISH = Analyzer()
MESH, WORDNET = "knowledge/mesh/descriptors.tsv.xz", "knowledge/wordnet-3.0.tar.xz"
PARTS_OF_SPEECH = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


def cdr_mentions(data):
    """The abstracts, the gold mentions whose id the table has, and the predictions that count."""
    with lzma.open(data / MESH, "rt", encoding="utf-8") as lines:
        trees = {row[0]: row[3].split("|") for row in (line.split("\t") for line in lines)}
    texts, gold = defaultdict(list), set()
    with gzip.open(data / "gold/CDR_DevelopmentSet.PubTator.txt.gz", "rt") as lines:
        for line in lines:
            cells, passage = line.rstrip("\n").split("\t"), line.rstrip("\n").split("|", 2)
            if passage[0].isdigit():
                texts[passage[0]].append(passage[2])
            elif len(cells) > 5 and cells[5] in trees:
                gold.add((cells[0], int(cells[1]), int(cells[2]), cells[5]))
    texts = {id: " ".join(parts) for id, parts in texts.items()}
    predicted = {
        (id, mention.start, mention.end, mention.concept)
        for id, mentions in zip(texts, tercet.link(texts.values(), data / MESH), strict=True)
        for mention in mentions
        if any(tree.startswith(("C", "D", "F03")) for tree in trees[mention.concept])
    }
    return texts, gold, predicted


def cdr(data, _):
    _, gold, predicted = cdr_mentions(data)
    right = len(gold & predicted)
    scores = right / len(predicted), right / len(gold), 2 * right / (len(gold) + len(predicted))
    print_table(["Set", "Precision", "Recall", "F1"], [["CDR", *scores]])


def senses(data, _):
    """The gold lemma and part of speech choose the candidates; the linker's vote does the rest."""
    graph = read_knowledge([data / WORDNET], ENGLISH)
    signatures, numbers = (
        build_signatures(graph),
        {id: n for n, id in enumerate(graph.ids.tolist())},
    )
    with tarfile.open(data / WORDNET) as archive:
        member = next(entry for entry in archive if entry.name.endswith("index.sense"))
        lines = archive.extractfile(member).read().decode().splitlines()
    concept_of, candidates = {}, defaultdict(list)
    for key, offset, rank, count in map(str.split, lines):
        lemma, _, kind = key.partition("%")
        letter = " nvara"[int(kind[0])]
        concept_of[key] = numbers[f"{offset}-{letter}"]
        candidates[lemma, letter].append((int(rank), int(count) + 1 / int(rank), concept_of[key]))
    results = {}
    for name in ("senseval2", "semeval2007"):
        keys = map(str.split, (data / f"gold/{name}.gold.key.txt").read_text().splitlines())
        gold = {id: {concept_of[key] for key in right} for id, *right in keys}
        results[name] = []
        with gzip.open(data / f"gold/{name}.data.xml.gz") as file:
            for text in ElementTree.parse(file).getroot():
                words = {
                    w: (w.get("lemma"), PARTS_OF_SPEECH.get(w.get("pos"))) for w in text.iter()
                }
                names = {
                    key: sorted(candidates[key]) for key in words.values() if key in candidates
                }
                chosen = dict(zip(names, choose(list(names.values()), signatures), strict=True))
                results[name] += [
                    (names[key][0][2] in gold[word.get("id")], chosen[key] in gold[word.get("id")])
                    for word, key in words.items()
                    if word.tag == "instance"
                ]
    results["both"] = [*results["senseval2"], *results["semeval2007"]]
    rows = [[name, len(hits), *np.mean(hits, axis=0)] for name, hits in results.items()]
    print_table(["Set", "Words", "First sense", "Tercet"], rows)


def choose(names, signatures):
    concepts = np.array([concept for name in names for _, _, concept in name], np.int32)
    shares = [count / sum(sense[1] for sense in name) for name in names for _, count, _ in name]
    offsets = offsets_of(list(map(len, names)))
    ballot = Ballot(np.array([0, len(names)]), offsets, concepts, np.array(shares, np.float32))
    return concepts[vote(ballot, signatures).winners].tolist()


def speed(data, _):
    """From tokens to mentions, as a build does it."""
    tokens = ENGLISH.tokenize([article["text"] for article in articles(data)])
    rows = []
    for name, source in (("MeSH", MESH), ("WordNet", WORDNET)):
        linker = Linker.build(read_knowledge([data / source], ENGLISH), ENGLISH)
        linker.link(tokens.select(np.arange(50)))  # compiles
        for threads in (1, 2):
            wall, processor = time.perf_counter(), time.process_time()
            linker.link(tokens, mapper=partial(in_order, threads=threads))
            seconds = time.perf_counter() - wall, time.process_time() - processor
            rows.append([name, threads, *(f"{len(tokens.ids) / s / 1e6:.1f}" for s in seconds)])
    print_table(["Source", "Threads", "M words/s", "M words per processor second"], rows)


def write_dump(folder, labels):
    """Titles of two or three words out of a million. Popular pages get most of the anchors.

    Two anchors in three repeat the title, and the others are its first word or in small letters.
    """
    random = np.random.default_rng(0)
    letters = random.integers(97, 123, (max(labels // 5, 1000), 7), np.uint8)
    letters[:, 0] -= 32

    def rows(count, *parts):
        """Columns of bytes side by side. Zeros are padding."""
        texts = [
            np.tile(np.frombuffer(p, "u1"), (count, 1)) if type(p) is bytes else p for p in parts
        ]
        return np.concatenate(texts, axis=1)

    def titles(pages, space):
        size, count = len(letters), len(pages)
        first, second = letters[pages % size], letters[(pages * 7919 + pages // size) % size]
        third = rows(count, space, letters[pages * 31 % size]) * (pages % 3 == 0)[:, None]
        return rows(count, first, space, second, third)

    def lines(pages, predicate, forms):
        texts = titles(pages, b" ")
        texts[forms == 4, 7:] = 0
        texts[forms == 5] |= (texts[forms == 5] > 0) * np.uint8(32)
        subjects = b"<http://dbpedia.org/resource/", titles(pages, b"_")
        block = rows(len(pages), *subjects, b'> <%s> "' % predicate, texts, b'"@en .\n')
        return block[block > 0].tobytes()

    with (folder / "labels_en.ttl").open("wb") as file:
        for pages in np.array_split(np.arange(labels), 100):
            file.write(lines(pages, b"http://www.w3.org/2000/01/rdf-schema#label", 0 * pages))
    with (folder / "anchor_text_en.ttl").open("wb") as file:
        for _ in range(400):
            pages = (labels * random.random(labels // 100) ** 2).astype(np.int64)
            forms = random.integers(0, 6, len(pages))
            file.write(lines(pages, b"http://dbpedia.org/ontology/wikiPageWikiLinkText", forms))
    return titles(np.array([1]), b" ").tobytes().decode().rstrip("\0")


def dump(_, options):
    """A whole build, which reads the dump, makes its linker and stores both."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "dump")
        source.mkdir()
        title = write_dump(source, options.labels)
        started = time.process_time()
        documents = [{"id": str(n), "text": f"Mined terms about {title}."} for n in range(3)]
        index = tercet.Index.build(documents, Path(folder, "index"), knowledge=source, model="none")
        assert [mention.label for mention in tercet.link(title, index)] == [title]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    row = [options.labels, 4 * options.labels, round(time.process_time() - started), f"{peak:.2f}"]
    print_table(["Labels", "Anchor lines", "Processor seconds", "Peak GB"], [row])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cdr, senses, speed, dump)}
    parser = arguments(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--labels", type=int, default=5_000_000, help="the size of the dump")
    options = parser.parse_args()
    parts[options.part](options.data, options)
