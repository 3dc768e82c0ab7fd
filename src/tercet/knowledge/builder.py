"""What readers stream into: concepts, names and links in any order, a few bytes each."""

from array import array
from itertools import compress

import numpy as np

from tercet.arrays import Bools, Ints
from tercet.knowledge.columns import StringColumn, run_starts, searchable, take
from tercet.knowledge.graph import (
    HIDDEN,
    LINKED,
    PREFERRED,
    RELATIONS,
    SHOUTED,
    WHISPERED,
    ConceptGraph,
    Names,
    Relation,
    renumbered,
    renumbering,
)
from tercet.strings import StringTable

_ENOUGH_TO_JUDGE_CAPITALS = 0.8
_HASH_BITS = 36
"""Enough to tell apart the names of one concept."""
_HASH_MASK = (1 << _HASH_BITS) - 1
_REDIRECT_DOUBLINGS = 4


class GraphBuilder:
    """Collects any number of sources. A concept that never gets a name is left out, links too."""

    def __init__(self) -> None:
        self._ids: list[str] = []
        self._numbers: dict[str, int] = {}
        self._shared_numbers: dict[str, int] = {}
        self._source_kinds = [0]
        self._sources = array("i")
        self._obsolete = array("i")
        self._aliases, self._originals = array("i"), array("i")
        self._names = StringColumn()
        self._name_keys, self._counts, self._flags = array("Q"), array("f"), array("B")
        self._least_anchor_count = 0
        self._definitions = StringColumn()
        self._definitions.append("")
        self._defined = array("i")
        self._links = {relation: (array("i"), array("i")) for relation in RELATIONS}

    @property
    def statements(self) -> int:
        links = sum(len(sources) for sources, _ in self._links.values())
        return len(self._flags) + len(self._defined) + links

    def begin_source(self, kind: int = 0) -> None:
        """Start a source with these `kinds` bits. Of earlier ids, only IRIs keep their meaning."""
        self._numbers = {}
        self._source_kinds.append(kind)

    def concept(self, identifier: str) -> int:
        """The number to use in the other calls. It is not the number in the finished graph."""
        numbers = self._shared_numbers if "://" in identifier else self._numbers
        number = numbers.get(identifier)
        if number is None:
            number = numbers[identifier] = len(self._ids)
            self._ids.append(identifier)
            self._sources.append(len(self._source_kinds) - 1)
        return number

    def identifier(self, concept: int) -> str:
        return self._ids[concept]

    def name(self, concept: int, text: str, flags: int = 0, count: float = 1) -> None:
        """Add a name; repeats add up. The label is the first preferred name, or else the first."""
        if text := text.strip():
            self._names.append(text)
            self._name_keys.append(concept << _HASH_BITS | hash(text) & _HASH_MASK)
            self._counts.append(count)
            self._flags.append(flags)

    def define(self, concept: int, text: str) -> None:
        """Give a definition; the first one counts."""
        if text := text.strip():
            self._definitions.append(text)
            self._defined.append(concept)

    def link(self, source: int, relation: Relation, target: int) -> None:
        sources, targets = self._links[relation]
        sources.append(source)
        targets.append(target)

    def retire(self, concept: int) -> None:
        """Leave out an obsolete concept."""
        self._obsolete.append(concept)

    def redirect(self, alias: int, original: int) -> None:
        """Hand all of a concept's names and links to another."""
        self._aliases.append(alias)
        self._originals.append(original)

    def drop_lone_hidden_names(self) -> None:
        """Leave out the hidden names that `LINKED` concepts were given only once."""
        self._least_anchor_count = 2

    def build(self) -> ConceptGraph:
        """Finish. The builder takes nothing more afterwards."""
        self._numbers.clear()
        self._shared_numbers.clear()
        size = len(self._ids)
        originals = self._follow_redirects()
        kept = np.zeros(size, np.bool_)
        kept[np.asarray(self._name_keys) >> _HASH_BITS] = True
        kept[np.asarray(self._obsolete)] = False
        numbers = renumbering(kept)
        column = StringColumn()
        for identifier in compress(self._ids, kept.tobytes()):
            column.append(identifier)
        self._ids.clear()
        ids = searchable(column.table())
        names = self._distinct_names(kept, numbers)
        standing = (names.flags & PREFERRED == 0).astype(np.int8) + (names.flags & HIDDEN != 0)
        order = np.lexsort((standing, names.concepts))
        labels = take(names.texts, order[run_starts(names.concepts[order])])
        del order
        definition_rows = np.zeros(size, np.int64)
        defined, firsts = np.unique(np.asarray(self._defined), return_index=True)
        definition_rows[defined] = firsts + 1
        definitions = take(self._definitions.table(), definition_rows[kept])
        del self._definitions
        links = {}
        for relation in RELATIONS:
            sources, targets = map(np.asarray, self._links.pop(relation))
            links[relation] = renumbered((sources, targets), numbers[originals])
        kinds = self._kinds(np.asarray(self._sources)[kept], labels)
        return ConceptGraph.assemble(ids, labels, definitions, kinds, names, links)

    def _follow_redirects(self) -> Ints:
        """The concept that each stands for. Names move there."""
        originals = np.arange(len(self._ids), dtype=np.int32)
        if self._aliases:
            itself = originals.copy()
            originals[np.asarray(self._aliases)] = self._originals
            for _ in range(_REDIRECT_DOUBLINGS):
                originals = originals[originals]
            originals = np.where(originals[originals] == originals, originals, itself)  # cycles
            keys = np.asarray(self._name_keys)
            moved = np.flatnonzero((originals != itself)[keys >> _HASH_BITS])
            heirs = originals[keys[moved] >> _HASH_BITS].astype(np.uint64)
            keys[moved] = heirs << _HASH_BITS | keys[moved] & _HASH_MASK
            np.asarray(self._flags)[moved] &= ~np.uint8(PREFERRED)
        return originals

    def _distinct_names(self, kept: Bools, numbers: Ints) -> Names:
        keys, counts, flags = map(np.asarray, (self._name_keys, self._counts, self._flags))
        texts = self._names.table()
        del self._name_keys, self._counts, self._flags, self._names
        order = np.argsort(keys).astype(np.int32)
        keys.sort()
        starts = np.flatnonzero(run_starts(keys)).astype(np.int32)
        concepts = (keys[starts] >> _HASH_BITS).astype(np.int32)
        del keys
        firsts = np.minimum.reduceat(order, starts)
        counts = np.add.reduceat(counts[order], starts)
        # A repeated name is preferred if it ever is, and restricted only if it always is.
        preferred = np.bitwise_or.reduceat(flags[order], starts) & PREFERRED
        flags = np.bitwise_and.reduceat(flags[order], starts) | preferred
        del order, starts
        linked = np.array(self._source_kinds)[np.asarray(self._sources)] & LINKED != 0
        lone = (counts < self._least_anchor_count) & (flags & HIDDEN != 0) & linked[concepts]
        rows = np.flatnonzero(kept[concepts] & ~lone)
        rows = rows[np.argsort(concepts[rows].astype(np.int64) << 32 | firsts[rows])]
        return Names(take(texts, firsts[rows]), numbers[concepts[rows]], counts[rows], flags[rows])

    def _kinds(self, sources: Ints, labels: StringTable) -> Ints:
        kinds = np.array(self._source_kinds, np.uint8)
        for source in range(len(kinds)):
            members = np.flatnonzero(sources == source)
            sample = take(labels, members[:: len(members) // 1000 + 1]).tolist()
            # Short labels in capitals may all be acronyms; long ones tell the house style.
            capitals = [label.isupper() for label in sample if len(label) > 6]
            if capitals and sum(capitals) > _ENOUGH_TO_JUDGE_CAPITALS * len(capitals):
                kinds[source] |= SHOUTED
            if not kinds[source] and all(label == label.lower() for label in sample):
                kinds[source] |= WHISPERED
        return kinds[sources]
