"""What the columns of a thesaurus table mean, told by their headings or by their content."""

import csv
import re
from typing import NamedTuple

from tercet.knowledge.readers.options import SourceOptions
from tercet.text.analyzer import LANGUAGES, language_named

Row = tuple[int, list[str]]

_SPELLINGS = {
    "id": "id, identifier, uid, ui, code, uri, iri, concept id, term id, class id, descriptor ui,"
    "descriptor id, mesh id, key uid, unique id",
    "term": "term, preferred term, preferred label, preferred name, pref label, label, name,"
    "concept, concept name, term name, descriptor, descriptor name, heading, main heading,"
    "mesh heading, key descriptor, keyword, word, subject",
    "synonym": "synonym, uf, used for, use for, alt label, alternative label, alternative name,"
    "alternative term, alternate name, alternate term, entry term, non preferred term, alias,"
    "aliase, aka, also known a, also called, other name, variant, abbreviation, acronym",
    "use": "use, use instead, see",
    "broader": "broader, bt, btg, bti, broader term, broader concept, broader id, parent,"
    "parent id, parent term, is a, subclass of, hypernym, category",
    "narrower": "narrower, nt, ntg, nti, narrower term, narrower concept, narrower id, child,"
    "children, hyponym",
    "whole": "part of, btp, whole",
    "part": "has part, ntp",
    "related": "related, rt, related term, related concept, see also",
    "tree": "tree, tree number, tree no",
    "definition": "definition, def, description, scope note, sn, gloss, meaning",
    "obsolete": "obsolete, is obsolete, deprecated, status",
    "language": "language, lang",
}
_RELATIONS = {"synonym", "use", "broader", "narrower", "whole", "part", "related", "definition"}
_TAGGED = re.compile(r"(.{1,80}?)[\s_@:.(\[-]+([A-Za-z]{2,}(?:-[A-Za-z]{2})?)[)\]]?")
_OTHER = re.compile(r"(?i)^(related|object|target|other|to)(\b|_)|2$")
_TREE_NUMBERS = re.compile(r"[A-Z]\d\d(\.\d+)*(\s*[|;,]\s*[A-Z]\d\d(\.\d+)*)*")


def _key(heading: str) -> str:
    bare = heading.lower().replace("(s)", "").removeprefix("skos:")
    return re.sub(r"[\W_]", "", bare).removesuffix("s")


_ROLES = {_key(name): role for role, names in _SPELLINGS.items() for name in names.split(",")}


def role_of(heading: str) -> str | None:
    return _ROLES.get(_key(heading))


class Column(NamedTuple):
    place: int
    role: str
    language: str | None = None


class Layout(NamedTuple):
    """A glossary's columns; or a relation list's, with "relation", "other" and "other id"."""

    columns: list[Column]
    header: list[str]
    rows: list[Row]

    def places(self, role: str, options: SourceOptions) -> list[int]:
        return [c.place for c in self.columns if c.role == role and options.speaks(c.language)]


def _columns(header: list[str]) -> list[Column]:
    columns = []
    for place, heading in enumerate(header):
        tagged = _TAGGED.fullmatch(heading)
        # "Synonym 2", and "Synonyms (separated by semicolons)"
        if role := role_of(heading) or role_of(heading.rstrip("0123456789")):
            columns.append(Column(place, role))
        elif language_named(heading) in LANGUAGES:
            columns.append(Column(place, "term", heading))
        elif (
            tagged
            and (role := role_of(tagged[1]))
            and language_named(tagged[2].partition("-")[0]) in LANGUAGES
        ):
            columns.append(Column(place, role, tagged[2]))
        elif role := role_of(heading.partition("(")[0]):
            columns.append(Column(place, role))
    return columns


def find_layout(rows: list[Row]) -> Layout | None:
    """Rows must not be empty. Titles above the header are passed over."""
    if all(len(cells) == 1 for _, cells in rows[:20]) and "," in rows[0][1][0]:
        # A CSV file that was opened as one column and saved again has each line in quotes.
        inner = [(line, [c.strip() for c in next(csv.reader(cells[:1]))]) for line, cells in rows]
        layout = _relation_list(inner) or _headed(inner)
        if layout and len(layout.columns) > 1:
            return layout
    return _relation_list(rows) or _headed(rows) or _headless(rows)


def _headed(rows: list[Row]) -> Layout | None:
    best: Layout | None = None
    for at, (_, cells) in enumerate(rows[:20]):
        columns = _columns(cells)
        has_term = any(column.role == "term" for column in columns)
        # Far down a plain list, "name" or "English" is a term like any other.
        plausible = at == 0 or len(columns) > 1 or len(cells) > len(rows[at - 1][1])
        if has_term and plausible and (best is None or len(columns) > len(best.columns)):
            best = Layout(columns, cells, rows[at + 1 :])
        if best and len(best.columns) > 1:
            break
    return best


def _relation_list(rows: list[Row]) -> Layout | None:
    def is_relation(cells: list[str], place: int) -> bool:
        return place < len(cells) and role_of(cells[place]) in _RELATIONS

    sample = rows[:200]
    counts = [sum(is_relation(cells, place) for _, cells in sample) for place in range(8)]
    if not max(counts):
        return None
    place = counts.index(max(counts))
    start = next(at for at, (_, cells) in enumerate(sample) if is_relation(cells, place))
    first = sample[start][1]
    if 2 * max(counts) <= len(sample) - start or len(_columns(first)) > 1 == max(counts):
        return None  # a glossary's header
    header = sample[start - 1][1] if start and len(sample[start - 1][1]) > 2 else []
    places = [p for p in range(len(header or first)) if p != place]
    others = [p for p in places if header and _OTHER.search(header[p])]
    others = others or [p for p in places if p > place] or places[len(places) // 2 :]

    def side(some: list[int], term: str, identifier: str) -> list[Column]:
        if header:
            ids = [p for p in some if re.search(r"(?i)(\b|_)(u?id|code)$", header[p])]
        else:
            ids = some[:1] if len(places) == 4 == 2 * len(some) else []
        terms = [p for p in some if p not in ids]
        return [Column(p, identifier) for p in ids[:1]] + [Column(p, term) for p in terms[:1]]

    columns = side([p for p in places if p not in others], "term", "id")
    columns += [Column(place, "relation"), *side(others, "other", "other id")]
    if not {"term", "other"} <= {column.role for column in columns}:
        return None
    return Layout(columns, header, rows[start:])


def _headless(rows: list[Row]) -> Layout | None:
    """A plain list of terms, or MeSH's id, name, entry terms and tree numbers."""
    if all(len(cells) == 1 for _, cells in rows):
        return Layout([Column(0, "term")], [], rows)
    trees = [len(cells) > 3 and _TREE_NUMBERS.fullmatch(cells[3]) for _, cells in rows[:200]]
    if 2 * sum(map(bool, trees)) < len(trees):
        return None
    columns = [Column(*pair) for pair in enumerate(["id", "term", "synonym", "tree"])]
    has_header = len(rows[0][1]) > 3 and not trees[0]
    return Layout(columns, [], rows[has_header:])
