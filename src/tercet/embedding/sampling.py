"""Every random choice of training, made here so that any back end can consume the result."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tercet.arrays import Floats, Ints, offsets_of, owners
from tercet.embedding.corpus import Corpus, Shard
from tercet.embedding.settings import ModelSettings
from tercet.jit import kernel

NOISE_POWER = 0.75
# Knuth's 64-bit congruential generator, of which only the high bits are good.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_LOW_BITS = np.uint64(40)


@dataclass(frozen=True)
class Passages:
    """Stretches of a shard. Each is a whole document, or part of a very long one."""

    documents: Ints
    starts: Ints
    stops: Ints

    @classmethod
    def cut(cls, shard: Shard, documents: range, longest: int) -> "Passages":
        """Cut documents into equal parts of at most `longest` positions. Empty ones have none."""
        offsets = np.asarray(shard.offsets[documents.start : documents.stop + 1], np.int64)
        lengths = np.diff(offsets)
        counts = -(-lengths // longest)
        firsts = offsets_of(counts)
        owner = owners(firsts)
        part = np.arange(len(owner)) - firsts[owner]
        starts, stops = (
            offsets[owner] + lengths[owner] * edge // counts[owner] for edge in (part, part + 1)
        )
        return cls(owner + documents.start, starts, stops)

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def __getitem__(self, chosen: Ints | slice) -> "Passages":
        return Passages(self.documents[chosen], self.starts[chosen], self.stops[chosen])


@dataclass(frozen=True)
class Batch:
    """Passages after subsampling, with the noise to train them against."""

    rows: Ints
    """The targets in text order; at one position, the word comes before the concept."""
    starts: Ints
    """Where each position starts in `rows`, and where the last one ends."""
    passages: Ints
    """Where each passage starts in `starts`, and where the last one ends."""
    shares: Floats
    """How much of its document each passage is."""
    noise: Ints
    """The pools of word noise and of concept noise, each read as a ring."""
    cursors: Ints
    """Where to start reading each pool."""


def noise_pools(counts: Ints, word_count: int, at_least: int, random: Generator) -> Ints:
    """Shuffled rows of words and of concepts, each as often as the noise distribution says.

    Reading such a pool in order costs nothing, and tells the kernel which rows to prefetch.
    """
    size = 1 << (at_least - 1).bit_length()
    pools = np.zeros((2, size), np.int32)
    for pool, start, stop in zip(pools, (0, word_count), (word_count, len(counts)), strict=True):
        mass = np.cumsum(counts[start:stop] ** NOISE_POWER)
        if len(mass) and mass[-1]:
            ends = np.floor(mass / mass[-1] * size + 0.5).astype(np.int64)
            pool[:] = np.repeat(np.arange(start, stop, dtype=np.int32), np.diff(ends, prepend=0))
            random.shuffle(pool)
    return pools


def keep_chances(counts: Ints, total: int, subsample: float) -> Floats:
    """Word2vec's chance of keeping an occurrence of each row, then a 0 for row -1."""
    chances = np.ones(len(counts))
    if subsample and total:
        rarity = subsample * total / np.maximum(counts, 1)
        chances = np.sqrt(rarity) + rarity
    return np.append(chances, 0).astype(np.float32)


@kernel()
def _subsample(
    words: Ints,
    concepts: Ints,
    begins: Ints,
    ends: Ints,
    chances: Floats,
    state: np.uint64,
    rows: Ints,
    starts: Ints,
    passages: Ints,
) -> None:
    """Fill a batch's arrays. Every row is written, and overwritten unless kept: no branches."""
    count = position = 0
    for passage in range(len(begins)):
        passages[passage] = position
        for place in range(begins[passage], ends[passage]):
            starts[position] = first = count
            state = state * _MULTIPLIER + _INCREMENT
            rows[count] = words[place]
            count += int(int(state >> _LOW_BITS) < chances[words[place]] * 2.0**24)
            if len(concepts):
                state = state * _MULTIPLIER + _INCREMENT
                rows[count] = concepts[place]
                count += int(int(state >> _LOW_BITS) < chances[concepts[place]] * 2.0**24)
            position += count > first
    passages[len(begins)], starts[position] = position, count


@dataclass(frozen=True)
class Sampler:
    """Turns passages into batches."""

    chances: Floats
    noise: Ints
    use_concepts: bool

    @classmethod
    def of(cls, corpus: Corpus, settings: ModelSettings, random: Generator) -> "Sampler":
        counts, word_count = corpus.counts, corpus.word_count
        return cls(
            keep_chances(counts, int(counts[:word_count].sum()), settings.subsample),
            noise_pools(counts, word_count, max(1 << 16, 8 * len(counts)), random),
            settings.use_concepts,
        )

    def batch(self, shard: Shard, passages: Passages, random: Generator) -> Batch:
        concepts = shard.concepts if self.use_concepts else None
        size = int(passages.lengths.sum())
        rows = np.empty(size * (1 if concepts is None else 2), np.int32)
        starts = np.empty(size + 1, np.int32)
        firsts = np.empty(len(passages.documents) + 1, np.int64)
        _subsample(
            shard.words,
            shard.words[:0] if concepts is None else concepts,
            passages.starts,
            passages.stops,
            self.chances,
            random.integers(2**64, dtype=np.uint64),
            rows,
            starts,
            firsts,
        )
        whole = shard.offsets[passages.documents + 1] - shard.offsets[passages.documents]
        return Batch(
            rows=rows[: starts[firsts[-1]]],
            starts=starts[: firsts[-1] + 1],
            passages=firsts,
            shares=passages.lengths / whole,
            noise=self.noise,
            cursors=random.integers(self.noise.shape[1], size=2),
        )


@dataclass(frozen=True)
class PairSampler:
    """Draws the pairs of equation 7: first a concept or a link, then a member at each end."""

    offsets: Ints
    members: Ints
    edges: Ints
    """Pairs of concepts that have members; a concept is paired with itself for its synonyms."""

    @classmethod
    def of(cls, corpus: Corpus, settings: ModelSettings) -> "PairSampler | None":
        relations = corpus.relations
        if relations is None or not settings.relation_strength:
            return None
        concepts = np.arange(len(corpus.counts) - corpus.word_count)
        members = relations.members[relations.member_offsets[0] : relations.member_offsets[-1]]
        named = owners(relations.member_offsets)
        if settings.relate_concepts and settings.use_concepts:
            members = np.concatenate([members, concepts + corpus.word_count])
            named = np.concatenate([named, concepts])
        seen = corpus.counts[members] > 0
        members, named = members[seen], named[seen]
        sizes = np.bincount(named, minlength=len(concepts))
        links = relations.links.reshape(-1, 2)
        # A concept of n members takes n - 1 steps, enough to join them all.
        synonyms = np.repeat(concepts, np.maximum(sizes - 1, 0))
        edges = np.concatenate([np.stack([synonyms] * 2, 1), links[(sizes[links] > 0).all(1)]])
        members = members[np.argsort(named, kind="stable")].astype(np.int32)
        return cls(offsets_of(sizes), members, edges) if len(edges) else None

    def pairs(self, epochs: float, random: Generator) -> Ints:
        """Pairs of distinct rows for this much of an epoch, which visits each edge about once."""
        count = int(epochs * len(self.edges) + random.random())
        edges = self.edges[random.integers(len(self.edges), size=count)]
        starts = self.offsets[edges]
        sizes = self.offsets[edges + 1] - starts
        same = edges[:, 0] == edges[:, 1]
        picks = (random.random((count, 2)) * (sizes - np.outer(same, [0, 1]))).astype(np.int64)
        picks[:, 1] = (picks[:, 1] + same * (picks[:, 0] + 1)) % sizes[:, 1]
        pairs = self.members[starts + picks]
        return np.ascontiguousarray(pairs[pairs[:, 0] != pairs[:, 1]])
