"""BM25 for many queries in one compiled call, with exactly the results of one query at a time.

Terms are taken weightiest first. Once the rest could not lift an unseen document into the top k,
they are only looked up for the documents that still could get there (MaxScore).
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from tercet.arrays import Floats, Ints, offsets_of, owners
from tercet.jit import kernel
from tercet.ranking.query import Allowed
from tercet.ranking.ranker import Ranking
from tercet.ranking.terms import Terms
from tercet.ranking.weighting import Weighting

_SLACK = 1e-9
"""Keeps rounding from pruning a document that ties."""
_PROBE_COST = 24
"""A binary search costs about as much as reading this many postings."""


@kernel()
def _select(candidates: Ints, count: int, sums: Floats, docs: Ints, scores: Floats) -> None:
    """Keep the best candidates in a heap whose root is the worst. Ties go to the lower number."""
    scores[:] = 0
    for place in range(count):
        doc = candidates[place]
        score = sums[doc]
        if score > scores[0] or (score == scores[0] and doc < docs[0]):
            _sift(docs, scores, len(docs), doc, score)


@kernel()
def _sift(docs: Ints, scores: Floats, size: int, doc: int, score: float) -> None:
    """Put an entry in place of the root."""
    slot, child = 0, 1
    while child < size:
        right = min(child + 1, size - 1)
        tied = (scores[right] == scores[child]) & (docs[right] > docs[child])
        child += (scores[right] < scores[child]) | tied
        if score < scores[child] or (score == scores[child] and doc > docs[child]):
            break
        docs[slot], scores[slot] = docs[child], scores[child]
        slot, child = child, 2 * child + 1
    docs[slot], scores[slot] = doc, score


@kernel()
def _add_all(
    docs: Ints, counts: Ints, ceiling: float, norms: Floats, sums: Floats, seen: Ints, count: int
) -> int:
    for posting in range(len(docs)):
        doc = np.uint32(docs[posting])
        if doc < len(sums) and count < len(seen):  # stored numbers may be damaged
            before = sums[doc]
            sums[doc] = before + counts[posting] / (counts[posting] + norms[doc]) * ceiling
            seen[count] = doc
            count += (before == 0) & (sums[doc] != 0)
    return count


@kernel()
def _add_to_seen(
    docs: Ints, counts: Ints, ceiling: float, norms: Floats, sums: Floats, seen: Ints, count: int
) -> None:
    if count * _PROBE_COST > len(docs):
        for posting in range(len(docs)):
            doc = np.uint32(docs[posting])
            if doc < len(sums) and sums[doc] > 0:
                sums[doc] += counts[posting] / (counts[posting] + norms[doc]) * ceiling
        return
    for place in range(count):
        doc, posting, width = seen[place], 0, len(docs)
        while width > 1:
            half = width >> 1
            posting += half * (docs[posting + half] <= doc)
            width -= half
        if docs[posting] == doc:
            sums[doc] += counts[posting] / (counts[posting] + norms[doc]) * ceiling


@kernel()
def _prune(seen: Ints, count: int, sums: Floats, least: float) -> int:
    kept = 0
    for place in range(count):
        doc = seen[place]
        seen[kept] = doc
        stays = sums[doc] >= least
        kept += stays
        sums[doc] = sums[doc] if stays else 0.0
    return kept


@kernel()
def _search(
    offsets: Ints,
    starts: Ints,
    stops: Ints,
    ceilings: Floats,
    docs: Ints,
    counts: Ints,
    norms: Floats,
    sums: Floats,
    seen: Ints,
    found: Ints,
    scores: Floats,
) -> None:
    for query in range(len(found)):
        best_docs, best_scores = found[query], scores[query]
        count, spent, rest, bar = 0, 0.0, 0.0, 0.0
        for term in range(offsets[query], offsets[query + 1]):
            rest += ceilings[term]
        slack = rest * _SLACK
        for term in range(offsets[query], offsets[query + 1]):
            where, ceiling = slice(starts[term], stops[term]), ceilings[term]
            if bar <= rest + slack < spent and count >= len(best_docs):
                _select(seen, count, sums, best_docs, best_scores)
                bar = best_scores[0]
            if bar <= rest + slack:
                count = _add_all(docs[where], counts[where], ceiling, norms, sums, seen, count)
            elif len(docs[where]):
                count = _prune(seen, count, sums, bar - rest - slack)
                _add_to_seen(docs[where], counts[where], ceiling, norms, sums, seen, count)
            spent, rest = spent + ceiling, rest - ceiling
        _select(seen, count, sums, best_docs, best_scores)
        _prune(seen, count, sums, np.inf)
        for size in range(len(best_docs) - 1, 0, -1):
            doc, score = best_docs[size], best_scores[size]
            best_docs[size], best_scores[size] = best_docs[0], best_scores[0]
            _sift(best_docs, best_scores, size, doc, score)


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
    # An endless norm earns nothing, which leaves a document out.
    norms = weighting.norms if allowed is None else np.where(allowed, weighting.norms, np.inf)
    parts = []
    for base, layer in zip(field.bases.tolist(), field.layers, strict=False):
        postings, size = layer.postings, len(layer.lengths)
        found = np.zeros((len(queries), min(k, size)), np.int32)
        scores = np.zeros(found.shape)
        terms = offsets, *postings.bounds(ids[order]), ceilings[order]
        index = postings.docs, postings.frequencies, norms[base : base + size]
        if len(postings.docs) != len(postings.frequencies) or len(index[2]) != size:
            raise ValueError("a segment's arrays disagree in length")
        _search(*terms, *index, np.zeros(size), np.zeros(size + 1, np.int32), found, scores)
        parts.append((found + base, scores))
    found, scores = (np.hstack(columns) for columns in zip(*parts, strict=True))
    if len(parts) > 1:
        order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        found, scores = np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)
    for docs, values, count in zip(found, scores, (scores > 0).sum(axis=1).tolist(), strict=True):
        yield Ranking(docs, values) if count == len(docs) else Ranking(docs[:count], values[:count])
