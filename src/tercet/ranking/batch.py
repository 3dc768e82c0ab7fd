"""BM25 for many queries in one compiled call, with exactly the results of one query at a time.

Terms are taken weightiest first. Once the rest could not lift an unseen document into the top k,
they are only looked up for the documents that still could get there (MaxScore).
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from tercet.arrays import Floats, Ints, locate, offsets_of, owners
from tercet.jit import kernel
from tercet.ranking.query import Allowed
from tercet.ranking.ranker import Ranking
from tercet.ranking.terms import Terms
from tercet.ranking.weighting import Weighting

DEEPEST = 4000
"""The largest k. Selecting among scores that are nearly equal takes time by its square."""
_SLACK = 1e-9
"""Keeps rounding from pruning a document that ties."""
_PROBE_COST = 24
"""A binary search costs about as much as reading this many postings."""
_BUCKETS_PER_HIT = 4


@kernel()
def _select(
    seen: Ints, count: int, sums: Floats, most: float, buckets: Ints, docs: Ints, scores: Floats
) -> None:
    """Write the best of those seen in order, then zeros. Ties go to the lower number.

    Counting scores into buckets leaves little to compare, where a heap would mispredict branches.
    """
    scores[:], buckets[:] = 0, 0
    top, wanted = len(buckets) - 1, len(docs)
    scale = top / max(most, 1e-300)
    for place in range(count):
        buckets[np.uint32(min(sums[seen[place]] * scale, top))] += 1
    lowest, taken = top + 1, 0
    while lowest > 0 and taken < min(wanted, count):
        lowest -= 1
        buckets[lowest], taken = taken, taken + buckets[lowest]
    for place in range(count):
        doc = seen[place]
        score = sums[doc]
        bucket = np.uint32(min(score * scale, top))
        if bucket >= lowest:
            slot = buckets[bucket]
            buckets[bucket] = min(slot + 1, wanted)
            # Before a bucket come better scores, or zeros in places that are not filled yet.
            while slot > 0 and (
                0 < scores[slot - 1] < score or (scores[slot - 1] == score and docs[slot - 1] > doc)
            ):
                if slot < wanted:
                    docs[slot], scores[slot] = docs[slot - 1], scores[slot - 1]
                slot -= 1
            if slot < wanted:
                docs[slot], scores[slot] = doc, score


@kernel()
def _saturate(docs: Ints, counts: Ints, norms: Floats, shares: Floats) -> float:
    """Fill in what each posting earns of its term's ceiling, and return the most."""
    most = 0.0
    for posting in range(len(docs)):
        doc, count = docs[posting], counts[posting]
        if not (0 <= doc < len(norms) and count > 0 and norms[doc] >= 0):
            raise ValueError("a posting is out of range")  # the loops below rely on this
        shares[posting] = count / (count + norms[doc])
        most = max(most, shares[posting])
    return most


@kernel()
def _add_all(
    docs: Ints, shares: Floats, ceiling: float, least: float, sums: Floats, seen: Ints, count: int
) -> int:
    """Add a term everywhere, but take on a new document only if it gains `least`."""
    for posting in range(len(docs)):
        doc, gain = np.uint32(docs[posting]), shares[posting] * ceiling
        before = sums[doc]
        is_new = (before == 0) & (gain > least)
        sums[doc] = before + gain * ((before > 0) | is_new)
        seen[np.uint32(count)] = doc
        count += is_new
    return count


@kernel()
def _add_to_seen(
    docs: Ints, shares: Floats, ceiling: float, sums: Floats, seen: Ints, count: int
) -> None:
    if count * _PROBE_COST > len(docs):
        for posting in range(len(docs)):
            doc = np.uint32(docs[posting])
            if sums[doc] > 0:
                sums[doc] += shares[posting] * ceiling
        return
    for place in range(count):
        doc, posting, width = seen[place], 0, len(docs)
        while width > 1:
            half = width >> 1
            posting += half * (docs[np.uint32(posting + half)] <= doc)
            width -= half
        if docs[posting] == doc:
            sums[doc] += shares[posting] * ceiling


@kernel()
def _prune(seen: Ints, count: int, sums: Floats, least: float) -> int:
    kept = 0
    for place in range(count):
        doc = seen[place]
        seen[np.uint32(kept)] = doc
        stays = sums[doc] >= least
        kept += stays
        sums[doc] *= stays
    return kept


@kernel()
def _search(
    terms: tuple[Ints, Ints, Ints, Ints, Floats],
    postings: tuple[Ints, Ints, Floats, Floats, Floats],
    sums: Floats,
    seen: Ints,
    buckets: Ints,
    found: Ints,
    scores: Floats,
) -> None:
    offsets, places, starts, stops, ceilings = terms
    docs, counts, norms, shares, tops = postings
    for query in range(len(found)):
        best_docs, best_scores = found[query], scores[query]
        count, spent, rest, bar = 0, 0.0, 0.0, 0.0
        for term in range(offsets[query], offsets[query + 1]):
            where, place = slice(starts[term], stops[term]), places[term]
            if not tops[place]:
                tops[place] = _saturate(docs[where], counts[where], norms, shares[where])
            rest += ceilings[term] * tops[place]
        slack = rest * _SLACK
        for term in range(offsets[query], offsets[query + 1]):
            where, ceiling = slice(starts[term], stops[term]), ceilings[term]
            most = ceiling * tops[places[term]]
            # Raising the bar takes a pass over those seen, which a short list would not repay.
            if bar <= rest < 2 * spent and 8 * len(best_docs) <= count <= len(docs[where]):
                _select(seen, count, sums, spent, buckets, best_docs, best_scores)
                bar = best_scores[-1] - slack
            if bar <= rest:
                least = max(bar - (rest - most), 0.0)
                count = _add_all(docs[where], shares[where], ceiling, least, sums, seen, count)
            elif len(docs[where]):
                count = _prune(seen, count, sums, bar - rest)
                _add_to_seen(docs[where], shares[where], ceiling, sums, seen, count)
            spent, rest = spent + most, rest - most
        _select(seen, count, sums, spent, buckets, best_docs, best_scores)
        for place in range(count):
            sums[seen[place]] = 0


def is_worth_compiling(queries: int) -> bool:
    return _search.pays_off(100 * queries)


def bm25_batch(
    weighting: Weighting, queries: list[dict[int, float]], allowed: Allowed, k: int
) -> Iterator[Ranking]:
    field = weighting.field
    offsets = offsets_of(list(map(len, queries)))
    ids = np.fromiter(chain.from_iterable(queries), np.int64, offsets[-1])
    weights = np.fromiter(chain.from_iterable(map(dict.values, queries)), np.float64, len(ids))
    ceilings = weighting.ceilings(Terms(ids, weights))
    order = np.lexsort((-ceilings, owners(offsets)))
    ids, ceilings, parts = ids[order], ceilings[order], []
    for base, layer, memo in zip(field.bases.tolist(), field.layers, weighting.memos, strict=False):
        postings, span = layer.postings, slice(base, base + len(layer.lengths))
        norms = weighting.norms[span]
        if len(postings.docs) != len(postings.frequencies):
            raise ValueError("a segment's arrays disagree in length")
        # A sum that starts below zero is never added to, which leaves its document out.
        sums = np.zeros(len(norms)) if allowed is None else np.where(allowed[span], 0.0, -1.0)
        found = np.zeros((len(queries), min(k, len(norms))), np.int32)
        scores, seen = np.zeros(found.shape), np.zeros(len(norms) + 1, np.uint32)
        terms = offsets, locate(postings.terms, ids), *postings.bounds(ids), ceilings
        lists = postings.docs, postings.frequencies, norms, *memo
        buckets = np.zeros(_BUCKETS_PER_HIT * found.shape[1] + 64, np.int32)
        _search(terms, lists, sums, seen, buckets, found, scores)
        parts.append((found + base, scores))
    found, scores = (np.hstack(columns) for columns in zip(*parts, strict=True))
    if len(parts) > 1:
        order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        found, scores = np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)
    for docs, values, count in zip(found, scores, (scores > 0).sum(axis=1).tolist(), strict=True):
        yield Ranking(docs, values) if count == len(docs) else Ranking(docs[:count], values[:count])
