"""The concept graph: ids, names, definitions and links, all in flat arrays."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from tercet.arrays import Arrays, Bools, Floats, Ints, nest, offsets_of, owners, part
from tercet.knowledge.columns import adjacency, joined, searchable, take
from tercet.strings import StringTable

# Bits of `ConceptGraph.kinds`.
MINED = 1
"""Found in the corpus, not read from a source."""
GENERAL = 2
"""From a source about everything, which yields to a specialist one where both have a name."""
CASED = 4
"""From a source that capitalises proper names only, so that "Bush" is not "bush"."""
SHOUTED = 8
"""From a source written in capitals, which therefore do not mark an acronym."""
LINKED = 16
"""A page of an encyclopaedia, whose hidden names are the anchors of links to it."""
ASSIGNED = 32
"""Known only from the documents' annotations or subject headings."""
WHISPERED = 64
"""From a source that may write an acronym in small letters."""

# Bits of `Names.flags`.
PREFERRED = 1
HIDDEN = 2
"""Found in text but not listed as a synonym: an inflection, a misspelling, a link's anchor."""
SILENT = 4
"""Listed, but not looked for in text."""
STRICT = 8
"""An acronym that in small letters is an ordinary word."""
ANY_CASE = 16
"""Its first capital means nothing, although its source is `CASED`."""

Relation = Literal["broader", "whole", "related", "citing"]
"""From a concept to its class, to what it is part of, to an associate, to a page that links it."""
RELATIONS: tuple[Relation, ...] = get_args(Relation)
Links = tuple[Ints, Ints]


class Names(NamedTuple):
    """Every name of every concept, ordered by concept."""

    texts: StringTable
    concepts: Ints
    counts: Floats
    """How often the name means this concept."""
    flags: Ints

    def select(self, rows: Ints, numbers: Ints) -> "Names":
        """Some rows, with their concepts renumbered."""
        kept = (self.counts[rows], self.flags[rows])
        return Names(take(self.texts, rows), numbers[self.concepts[rows]], *kept)


class ConceptGraph:
    """Concepts numbered from zero. Opening reads nothing, so the arrays may be memory maps."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.ids = StringTable(part("ids", arrays))
        self.labels = StringTable(part("labels", arrays))
        self.definitions = StringTable(part("definitions", arrays))
        self.kinds: Ints = arrays["kinds"]
        self._names = StringTable(part("names", arrays))

    @classmethod
    def assemble(
        cls,
        ids: StringTable,
        labels: StringTable,
        definitions: StringTable,
        kinds: Ints,
        names: Names,
        links: Mapping[Relation, Links],
    ) -> "ConceptGraph":
        size = len(ids)
        sources, targets = np.concatenate([links["related"], links["whole"]], axis=1)
        rows: dict[str, Links] = {
            **{relation: links[relation] for relation in RELATIONS},
            "narrower": links["broader"][::-1],
            "related": (np.concatenate([sources, targets]), np.concatenate([targets, sources])),
        }
        arrays = {
            **nest("ids", ids.arrays),
            **nest("labels", labels.arrays),
            **nest("definitions", definitions.arrays),
            **nest("names", names.texts.arrays),
            "kinds": kinds.astype(np.uint8),
            "name_offsets": offsets_of(np.bincount(names.concepts, minlength=size)),
            "name_counts": names.counts.astype(np.float32, copy=False),
            "name_flags": names.flags.astype(np.uint8, copy=False),
        }
        for relation, (sources, targets) in rows.items():
            arrays |= nest(relation, adjacency(sources, targets, size))
        return cls(arrays)

    @classmethod
    def concatenate(cls, graphs: Sequence["ConceptGraph"]) -> "ConceptGraph":
        """Graphs side by side, in the order given. A concept whose IRI the first has joins it."""
        kept = np.ones(sum(map(len, graphs)), np.bool_)
        later = [id_ for graph in graphs[1:] for id_ in graph.ids.tolist()]
        rows = np.flatnonzero(["://" in id_ for id_ in later])
        twins = graphs[0].ids.find([later[row] for row in rows.tolist()])
        joining = len(graphs[0]) + rows[twins >= 0]
        kept[joining] = False
        numbers, rows = renumbering(kept), np.flatnonzero(kept)
        numbers[joining] = twins[twins >= 0]
        renumber = np.split(numbers, offsets_of([len(graph) for graph in graphs])[1:-1])
        parts = [graph.names() for graph in graphs]
        names = Names(
            joined([some.texts for some in parts]),
            np.concatenate([new[some.concepts] for some, new in zip(parts, renumber, strict=True)]),
            np.concatenate([some.counts for some in parts]),
            np.concatenate([some.flags for some in parts]),
        )
        del parts
        if len(joining):
            order = np.argsort(names.concepts, kind="stable")
            names = names.select(order, np.arange(len(rows), dtype=np.int32))
        links = {}
        for relation in RELATIONS:
            pairs = [n[np.stack(g.pairs(relation))] for g, n in zip(graphs, renumber, strict=True)]
            sources, targets = np.concatenate(pairs, axis=1)
            links[relation] = (sources, targets)

        def column(tables: list[StringTable]) -> StringTable:
            return take(joined(tables), rows) if len(joining) else joined(tables)

        return cls.assemble(
            searchable(column([graph.ids for graph in graphs])),
            column([graph.labels for graph in graphs]),
            column([graph.definitions for graph in graphs]),
            np.concatenate([graph.kinds for graph in graphs])[rows],
            names,
            links,
        )

    def without_mined(self) -> "ConceptGraph":
        """Only what was read from sources."""
        wanted = self.kinds & (MINED | ASSIGNED) == 0
        kept, names = np.flatnonzero(wanted), self.names()
        numbers = renumbering(wanted)
        return self.assemble(
            searchable(take(self.ids, kept)),
            take(self.labels, kept),
            take(self.definitions, kept),
            self.kinds[kept],
            names.select(np.flatnonzero(wanted[names.concepts]), numbers),
            {relation: renumbered(self.pairs(relation), numbers) for relation in RELATIONS},
        )

    def __reduce__(self) -> tuple[type["ConceptGraph"], tuple[Arrays]]:
        return ConceptGraph, (dict(self.arrays),)

    def __len__(self) -> int:
        return len(self.kinds)

    @cached_property
    def mined(self) -> Bools:
        return np.asarray(self.kinds & MINED != 0)

    def is_mined(self, concept: int) -> bool:
        return bool(self.kinds[concept] & MINED)

    def names(self) -> Names:
        columns = (self.arrays[f"name_{column}"] for column in ("counts", "flags"))
        return Names(self._names, owners(self.arrays["name_offsets"]), *columns)

    def synonyms(self, concept: int) -> list[str]:
        """A concept's names other than its label."""
        rows = range(*self.arrays["name_offsets"][concept : concept + 2])
        flags, label = self.arrays["name_flags"], self.labels[concept]
        listed = (self._names[row] for row in rows if not flags[row] & HIDDEN)
        return [name for name in dict.fromkeys(listed) if name != label]

    def definition(self, concept: int) -> str:
        return self.definitions[concept]

    def broader(self, concept: int) -> Ints:
        return self._row("broader", concept)

    def narrower(self, concept: int) -> Ints:
        return self._row("narrower", concept)

    def wholes(self, concept: int) -> Ints:
        """What a concept is a part, a member or a substance of."""
        return self._row("whole", concept)

    def related(self, concept: int) -> Ints:
        """Associates, parts and wholes."""
        return self._row("related", concept)

    def descendants(self, concept: int, limit: int = 1000) -> Ints:
        """Narrower concepts at any depth, nearest first, never the concept itself."""
        found, seen = [int(concept)], {int(concept)}
        for parent in found:
            if len(found) > limit:
                break
            children = [child for child in self.narrower(parent).tolist() if child not in seen]
            seen.update(children)
            found += children
        return np.array(found[1 : limit + 1], np.int32)

    def pairs(self, relation: Relation) -> Links:
        """Every link of one relation, as sources and targets."""
        return owners(self.arrays[f"{relation}.offsets"]), self.arrays[f"{relation}.targets"]

    def links(self, *, related: bool = True) -> Ints:
        """One row a link: (narrower, broader), then each pair of related concepts once."""
        rows = [np.stack(self.pairs("broader"), axis=1)]
        if related:
            pairs = np.stack(self.pairs("related"), axis=1)
            rows.append(pairs[pairs[:, 0] < pairs[:, 1]])
        return np.concatenate(rows)

    def _row(self, relation: str, concept: int) -> Ints:
        offsets = self.arrays[f"{relation}.offsets"]
        return self.arrays[f"{relation}.targets"][offsets[concept] : offsets[concept + 1]]


def renumbering(kept: Bools) -> Ints:
    """Each kept concept's new number, and -1 for the others."""
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)


def renumbered(links: Links, numbers: Ints) -> Links:
    """The links whose ends are both kept."""
    sources, targets = numbers[links[0]], numbers[links[1]]
    kept = (sources >= 0) & (targets >= 0)
    return sources[kept], targets[kept]
