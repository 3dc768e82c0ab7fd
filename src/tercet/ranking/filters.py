"""Filters on metadata and on concepts, such as `year>=1999`. See docs/searching.md."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

import numpy as np

from tercet.arrays import Bools, Ints
from tercet.errors import InputError
from tercet.ranking.query import Query
from tercet.store.columns import Column
from tercet.store.loose import loose
from tercet.store.snapshot import Snapshot
from tercet.store.values import Date, date_in, number_in

CONCEPT = "concept"

_FILTER = re.compile(r"([^<>=~]*?)(>=|<=|!=|==|=|<|>|~)(.*)", re.DOTALL)
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_PEOPLE = re.compile(r"(?<![a-z])(author|creator|editor|inventor)s?(?![a-z])", re.IGNORECASE)
_CODE = re.compile(r"0\d+|\d{16,}")
"""Digits that would lose something as a number."""
_COMMONEST = 20
_MOSTLY = 0.8
"""A column of years is still one with an "n.d." here and there."""


def satisfying(snapshot: Snapshot, condition: object) -> Bools:
    """Which documents pass one filter, deleted ones included."""
    match = _FILTER.fullmatch(condition) if isinstance(condition, str) else None
    if match is None:
        raise InputError(
            f"{condition!r:.80} is not a filter. Write a field, one of = != < <= > >= ~, and a "
            "value, as in 'year>=1999'. In a shell, keep the quotes."
        )
    name, sign, value = _field_named(snapshot, _bare(match[1])), match[2], _bare(match[3])
    if sign in ("=", "==", "!="):
        if name is None:
            found = _mentioning(snapshot, value)
        elif value:
            column = snapshot.column(name)
            options = filter(None, {value, *map(_bare, value.split("|"))})
            found = column.documents(np.any([_equal(column, each) for each in options], axis=0))
            if sign == "=" and match[3][0] in "<>" and not found.any():
                meant = f"{name}{match[3][0]}={match[3][1:]}"
                raise InputError(f"No {name} is {value!r:.80}. To compare, write {meant!r:.80}.")
        else:
            column = snapshot.column(name)
            found = ~column.documents(column.counts > 0)
        return ~found if sign == "!=" else found
    if name is None:
        raise InputError(f"A concept takes = or !=, not {sign}.")
    column = snapshot.column(name)
    if sign == "~":
        wanted = loose(value)
        return column.documents(np.array([wanted in text for text in _loose(column)], np.bool_))
    return column.documents(_ordered(column, sign, value))


def _bare(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def _field_named(snapshot: Snapshot, name: str) -> str | None:
    """The field's own spelling, or None for the concept filter."""

    def folded(text: str) -> str:
        return re.sub(r"[-_\s]+", " ", loose(text))

    names = snapshot.field_names
    alike = [other for other in names if folded(other) == folded(name)]
    if alike:
        return name if name in alike else alike[0]
    if folded(name) == CONCEPT:
        return None
    choices = [*names, *([] if snapshot.knowledge is None else [CONCEPT])]
    listed = f"Its fields: {', '.join(choices[:100])}." if choices else "It has no metadata."
    raise InputError(f"The index has no field {name!r:.80}. {listed}")


def _loose(column: Column) -> list[str]:
    return loose(column.joined).split("\0")[1:]


def _equal(column: Column, value: str) -> Bools:
    wanted, is_code = loose(value), _CODE.fullmatch(value)
    if _PEOPLE.search(column.name):
        item = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")
    else:  # a spreadsheet keeps a list in one cell
        item = re.compile(rf"(?:^|[;|,]\s*){re.escape(wanted)}\s*(?:$|[;|,])")
    found = np.array(
        [wanted in text and item.search(text) is not None for text in _loose(column)], np.bool_
    )
    if not math.isnan(number_in(value)) and not is_code:
        found &= np.isnan(column.numbers)  # 1 is not an item of 1,000
    return found if is_code else found | _measured(column, "=", value)


def _ordered(column: Column, sign: str, value: str) -> Bools:
    is_measure = not math.isnan(number_in(value)) or date_in(value) is not None
    if is_measure and (column.dates.any() or not np.isnan(column.numbers).all()):
        return _measured(column, sign, value)
    kind = _kind(column)
    if kind != "text":
        example = "2020-03-31" if kind == "date" else "12.5"
        raise InputError(f"{column.name} holds {kind}s such as {example}, not {value!r:.80}.")
    if is_measure and len(column.counts):
        raise InputError(f"{column.name} holds no numbers or dates to compare with {value}.")
    wanted = loose(value)
    return np.array([_COMPARISONS[sign](text, wanted) for text in _loose(column)], np.bool_)


def _measured(column: Column, sign: str, value: str) -> Bools:
    """The values that pass as numbers, or else as dates, at the precision that was typed."""
    compare, number, date = _COMPARISONS[sign], number_in(value), date_in(value)
    found: Bools = compare(column.numbers, number)
    if date is None:
        return found
    dated = np.isnan(column.numbers) | math.isnan(number)
    answers = []
    for reading in _readings(column, date):
        moments = _moments(column, reading)
        wanted = (date[reading] or date[1 - reading]) // date.unit
        answers.append(dated & (moments > 0) & compare(moments // date.unit, wanted))
    if (answers[0] != answers[-1])[column.counts > 0].any():
        raise InputError(
            f"In {column.name}{sign}{value}, a date such as 3/5/2020 could be in March or in May. "
            "Write dates as 2020-05-03, in the filter and in the documents."
        )
    return np.asarray(found | answers[0])


def _readings(column: Column, *typed: Date) -> list[int]:
    """Month first (0), day first (1), or both where no date settles it."""
    dates = column.dates[column.counts > 0]
    dates = np.concatenate([dates[dates.any(axis=1)], *([date[:2]] for date in typed)])
    return [reading for reading in (0, 1) if dates[:, reading].all()] or [0, 1]


def _moments(column: Column, reading: int) -> Ints:
    dates = column.dates
    return np.where(dates[:, reading] > 0, dates[:, reading], dates[:, 1 - reading])


def _mentioning(snapshot: Snapshot, name: str) -> Bools:
    graph = snapshot.graph
    if graph is None:
        raise InputError("The index has no concepts. Train it with --knowledge.")
    concepts = graph.ids.find([name])
    if concepts[0] < 0:
        concepts = snapshot.loose_labels.equal_to(name)
        # A thesaurus's concept takes the mentions of a mined term of the same name.
        query = Query(snapshot, name)
        if graph.mined[concepts].all() and query.mentions is not None:
            whole = query.mentions.lengths >= len(query.tokens.ids)
            concepts = np.append(concepts, query.mentions.concepts[whole])
    if not len(concepts):
        alike = snapshot.loose_labels.starting_with(name[:3])[:5000]
        alike = alike[~snapshot.forgotten(alike)]
        near = get_close_matches(name[:100], [graph.labels[concept] for concept in alike.tolist()])
        advice = f"Did you mean {' or '.join(map(repr, near))}?" if near else "Give an id or label."
        raise InputError(f"The index has no concept {name!r:.80}. {advice}")
    narrower = [graph.descendants(concept, len(graph)) for concept in concepts.tolist()]
    found = np.zeros(snapshot.size, np.bool_)
    found[snapshot.concepts.matches(np.unique(np.concatenate([concepts, *narrower]))).docs] = True
    return found


def _kind(column: Column) -> str:
    counts, is_number = column.counts, ~np.isnan(column.numbers)
    is_date, enough = column.dates.any(axis=1), max(_MOSTLY * counts.sum(), 1)
    if counts[is_date].sum() >= enough and counts[is_date & ~is_number].any():
        return "date"
    return "number" if counts[is_number].sum() >= enough else "text"


def describe_fields(snapshot: Snapshot) -> dict[str, dict[str, Any]]:
    described = {name: _describe(snapshot.column(name)) for name in snapshot.field_names}
    return {name: facts for name, facts in described.items() if facts["documents"]}


def _describe(column: Column) -> dict[str, Any]:
    kind, used = _kind(column), column.counts > 0
    facts = {"kind": kind, "documents": int((column.documents(used) & column.live).sum())}
    if kind == "number":
        ends = np.nanmin(column.numbers[used]).item(), np.nanmax(column.numbers[used]).item()
        low, high = (int(end) if end.is_integer() else end for end in ends)
        return facts | {"min": low, "max": high}
    if kind == "date":
        moments = _moments(column, _readings(column)[0])
        days = moments[used & (moments > 0)] // 10**6
        first, last = (
            f"{day // 10**4:04}-{day // 100 % 100:02}-{day % 100:02}"
            for day in (days.min(), days.max())
        )
        return facts | {"min": first, "max": last}
    counts: Counter[str] = Counter()
    for text, count in zip(column.joined.split("\0")[1:], column.counts.tolist(), strict=True):
        counts[text] += count
    counts = +counts
    return facts | {"distinct": len(counts), "values": dict(counts.most_common(_COMMONEST))}
