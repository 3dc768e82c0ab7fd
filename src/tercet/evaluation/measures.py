"""Effectiveness measures, defined as in trec_eval and named as in ir_measures."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from tercet.arrays import Floats, Ints
from tercet.errors import InputError

DEFAULT_MEASURES = ("AP", "nDCG@10", "P@10", "R@1000", "RR")

UNJUDGED = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Graded:
    """One topic's ranking, reduced to what measures need."""

    ranked: Ints
    """Each hit's grade, best hit first; negative where it has none."""
    ideal: Ints
    """The grade of every judged document, highest first."""

    @classmethod
    def of(cls, ranking: Collection[str], grades: Mapping[str, int]) -> "Graded":
        ranked = np.fromiter(map(grades.get, ranking, repeat(UNJUDGED)), np.int64, len(ranking))
        return cls(ranked, -np.sort(-np.fromiter(grades.values(), np.int64, len(grades))))

    def relevant_ranks(self, cutoff: int | None, level: int) -> Ints:
        return np.flatnonzero(self.ranked[:cutoff] >= level) + 1

    def relevant_count(self, level: int) -> int:
        return int(np.count_nonzero(self.ideal >= level))

    def judged_count(self, cutoff: int | None = None) -> int:
        return int(np.count_nonzero(self.ranked[:cutoff] != UNJUDGED))


def _ratio(part: float, whole: float | None) -> float:
    return float(part / whole) if whole else 0.0


def _average_precision(topic: Graded, cutoff: int | None, level: int) -> float:
    ranks = topic.relevant_ranks(cutoff, level)
    return _ratio((np.arange(1, len(ranks) + 1) / ranks).sum(), topic.relevant_count(level))


def _precision(topic: Graded, cutoff: int | None, level: int) -> float:
    return _ratio(len(topic.relevant_ranks(cutoff, level)), cutoff)


def _recall(topic: Graded, cutoff: int | None, level: int) -> float:
    return _ratio(len(topic.relevant_ranks(cutoff, level)), topic.relevant_count(level))


def _r_precision(topic: Graded, cutoff: int | None, level: int) -> float:
    return _precision(topic, topic.relevant_count(level), level)


def _reciprocal_rank(topic: Graded, cutoff: int | None, level: int) -> float:
    ranks = topic.relevant_ranks(cutoff, level)
    return 1 / int(ranks[0]) if len(ranks) else 0.0


def _success(topic: Graded, cutoff: int | None, level: int) -> float:
    return float(len(topic.relevant_ranks(cutoff, level)) > 0)


def _discounted_gain(grades: Ints) -> float:
    places = np.flatnonzero(grades > 0)
    return float((grades[places] / np.log2(places + 2)).sum())


def _ndcg(topic: Graded, cutoff: int | None, level: int) -> float:
    return _ratio(_discounted_gain(topic.ranked[:cutoff]), _discounted_gain(topic.ideal[:cutoff]))


def _bpref(topic: Graded, cutoff: int | None, level: int) -> float:
    relevant = topic.relevant_count(level)
    most = min(relevant, topic.relevant_count(0) - relevant)
    is_relevant = topic.ranked[topic.ranked >= 0] >= level
    passed: Floats = np.minimum(np.cumsum(~is_relevant)[is_relevant], most) / max(most, 1)
    return _ratio((1 - passed).sum(), relevant)


def _judged(topic: Graded, cutoff: int | None, level: int) -> float:
    return _ratio(topic.judged_count(cutoff), len(topic.ranked[:cutoff]))


@dataclass(frozen=True)
class _Family:
    formula: Callable[[Graded, int | None, int], float]
    aliases: tuple[str, ...] = ()
    needs_cutoff: bool = False
    takes_cutoff: bool = True
    takes_level: bool = True


_FAMILIES = {
    "AP": _Family(_average_precision, ("map", "map_cut")),
    "nDCG": _Family(_ndcg, ("ndcg_cut",), takes_level=False),
    "P": _Family(_precision, ("precision",), needs_cutoff=True),
    "R": _Family(_recall, ("recall",)),
    "RR": _Family(_reciprocal_rank, ("mrr", "recip_rank")),
    "Rprec": _Family(_r_precision, takes_cutoff=False),
    "Bpref": _Family(_bpref, takes_cutoff=False),
    "Success": _Family(_success, needs_cutoff=True),
    "Judged": _Family(_judged, takes_level=False),
}
_BY_NAME = {
    alias: family for name, family in _FAMILIES.items() for alias in (name.lower(), *family.aliases)
}
_LEVEL = re.compile(r"\(rel=([1-9]\d{0,5})\)")
_NAME = re.compile(r"([a-z_]+?)(?:[@_.]([1-9]\d{0,8}))?")


@dataclass(frozen=True)
class Measure:
    name: str
    formula: Callable[[Graded, int | None, int], float]
    cutoff: int | None
    level: int
    """The lowest grade that counts as relevant."""

    @classmethod
    def parse(cls, name: str) -> "Measure":
        """A name such as AP, nDCG@10 or P(rel=2)@10, or trec_eval's, such as ndcg_cut_10."""
        typed = "".join(name.lower().split())
        level = _LEVEL.search(typed)
        parts = _NAME.fullmatch(_LEVEL.sub("", typed, count=1))
        if not parts or parts[1] not in _BY_NAME:
            raise InputError(
                f"There is no measure {name!r}. Choose from {', '.join(_FAMILIES)}, with a "
                "cut-off as in nDCG@10 and a relevance level as in AP(rel=2)."
            )
        family, cutoff = _BY_NAME[parts[1]], int(parts[2]) if parts[2] else None
        if family.needs_cutoff and not cutoff:
            raise InputError(f"The measure {name!r} needs a cut-off, as in {name}@10.")
        if cutoff and not family.takes_cutoff:
            raise InputError(f"The measure {name!r} takes no cut-off. Leave it out.")
        if level and not family.takes_level:
            raise InputError(f"The measure {name!r} uses every grade. Leave out {level[0]}.")
        return cls(name.strip(), family.formula, cutoff, int(level[1]) if level else 1)

    def __call__(self, topic: Graded) -> float:
        return self.formula(topic, self.cutoff, self.level)
