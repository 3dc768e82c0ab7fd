"""What readers stream into: concepts, names and links in any order, a few bytes each."""

from array import array
from itertools import compress

import numpy as np

from tercet.arrays import Bools, Ints
from tercet.knowledge.columns import StringColumn, run_starts, take
from tercet.knowledge.graph import (
    HIDDEN,
    PREFERRED,
    RELATIONS,
    SHOUTED,
    ConceptGraph,
    Names,
    Relation,
    renumbered,
    renumbering,
)
from tercet.strings import StringTable

_ENOUGH_TO_JUDGE_CAPITALS = 0.8


class GraphBuilder:
    """Collects any number of sources. A concept that never gets a name is left out, links too."""

    def __init__(self) -> None:
        self._ids: list[str] = []
        self._numbers: dict[str, int] = {}
        self._shared_numbers: dict[str, int] = {}
        self._source_kinds = [0]
        self._sources = array("i")
        self._obsolete = array("i")
        self._names = StringColumn()
        self._named, self._name_hashes = array("i"), array("q")
        self._counts, self._chances, self._flags = array("f"), array("f"), array("B")
        self._definitions = StringColumn()
        self._definitions.append("")
        self._defined = array("i")
        self._links = {relation: (array("i"), array("i")) for relation in RELATIONS}

    def begin_source(self, kind: int = 0) -> None:
        """Start a source with these `kinds` bits. Of earlier ids, only IRIs keep their meaning."""
        self._numbers = {}
        self._source_kinds.append(kind)

    def concept(self, identifier: str) -> int:
        """The number to use in the other calls. It is not the number in the finished graph."""
        numbers = self._shared_numbers if "://" in identifier else self._numbers
        number = numbers.setdefault(identifier, len(self._ids))
        if number == len(self._ids):
            self._ids.append(identifier)
            self._sources.append(len(self._source_kinds) - 1)
        return number

    def name(
        self, concept: int, text: str, flags: int = 0, count: float = 1, chance: float = 1
    ) -> None:
        """Add a name; repeats add up. The label is the first preferred name, or else the first."""
        if text := text.strip():
            self._names.append(text)
            self._named.append(concept)
            self._name_hashes.append(hash(text))
            self._counts.append(count)
            self._chances.append(chance)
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

    def build(self) -> ConceptGraph:
        """Finish. The builder takes nothing more afterwards."""
        self._numbers.clear()
        self._shared_numbers.clear()
        kept = np.zeros(len(self._ids), np.bool_)
        kept[np.asarray(self._named)] = True
        kept[np.asarray(self._obsolete)] = False
        numbers = renumbering(kept)
        ids = StringTable.build(compress(self._ids, kept.tolist()))
        self._ids.clear()
        names = self._distinct_names(kept, numbers)
        standing = (names.flags & PREFERRED == 0).astype(np.int8) + (names.flags & HIDDEN != 0)
        order = np.lexsort((standing, names.concepts))
        labels = take(names.texts, order[run_starts(names.concepts[order])])
        definition_rows = np.zeros(len(kept), np.int64)
        defined, firsts = np.unique(np.asarray(self._defined), return_index=True)
        definition_rows[defined] = firsts + 1
        links = {
            relation: renumbered((np.asarray(sources), np.asarray(targets)), numbers)
            for relation, (sources, targets) in self._links.items()
        }
        definitions = take(self._definitions.table(), definition_rows[kept])
        kinds = self._kinds(np.asarray(self._sources)[kept], labels)
        return ConceptGraph.assemble(ids, labels, definitions, kinds, names, links)

    def _distinct_names(self, kept: Bools, numbers: Ints) -> Names:
        concepts, hashes = np.asarray(self._named), np.asarray(self._name_hashes)
        order = np.lexsort((hashes, concepts))
        starts = np.flatnonzero(run_starts(concepts[order], hashes[order]))
        firsts = order[starts]
        counts, chances, flags = map(np.asarray, (self._counts, self._chances, self._flags))
        counts[firsts] = np.add.reduceat(counts[order], starts)
        chances[firsts] = np.maximum.reduceat(chances[order], starts)
        # A repeated name is preferred if it ever is, and restricted only if it always is.
        preferred = np.bitwise_or.reduceat(flags[order], starts) & PREFERRED
        flags[firsts] = np.bitwise_and.reduceat(flags[order], starts) | preferred
        rows = np.sort(firsts[kept[concepts[firsts]]])
        rows = rows[np.argsort(concepts[rows], kind="stable")]
        return Names(self._names.table(), concepts, counts, chances, flags).select(rows, numbers)

    def _kinds(self, sources: Ints, labels: StringTable) -> Ints:
        kinds = np.array(self._source_kinds, np.uint8)
        for source in range(len(kinds)):
            members = np.flatnonzero(sources == source)
            sample = take(labels, members[:: len(members) // 1000 + 1]).tolist()
            # Short labels in capitals may all be acronyms; long ones tell the house style.
            capitals = [label.isupper() for label in sample if len(label) > 6]
            if capitals and sum(capitals) > _ENOUGH_TO_JUDGE_CAPITALS * len(capitals):
                kinds[source] |= SHOUTED
        return kinds[sources]
