from collections import Counter

import numpy as np
import pytest
from embedding.corpora import corpus_of, topical_shard
from hypothesis import given
from hypothesis import strategies as st

from tercet.embedding.corpus import Corpus, Relations
from tercet.embedding.sampling import PairSampler, Passages, Sampler, noise_pools
from tercet.embedding.schedule import plan_jobs
from tercet.embedding.settings import ModelSettings


def test_noise_follows_each_kinds_counts_to_the_three_quarters():
    counts = np.array([10_000, 81, 0, 1, 16, 0, 1])
    pools = noise_pools(counts, 4, 50_000, np.random.default_rng(0))
    for pool, weights in zip(
        pools, ([1000, 27, 0, 1, 0, 0, 0], [0, 0, 0, 0, 8, 0, 1]), strict=True
    ):
        expected = np.array(weights) / sum(weights) * len(pool)
        assert np.abs(np.bincount(pool, minlength=7) - expected).max() < 1


@given(st.lists(st.integers(0, 30), min_size=1, max_size=6), st.booleans())
def test_without_subsampling_a_batch_is_the_text(lengths, use_concepts):
    shard, random = topical_shard(lengths), np.random.default_rng(0)
    settings = ModelSettings(subsample=0, use_concepts=use_concepts)
    passages = Passages.cut(shard, range(len(shard)), 12)[::-1]
    batch = Sampler.of(corpus_of(shard), settings, random).batch(shard, passages, random)
    positions = [part.tolist() for part in np.split(batch.rows, batch.starts[1:-1])]
    columns = [shard.words, shard.concepts][: 1 + use_concepts]
    for number, span in enumerate(zip(passages.starts, passages.stops, strict=True)):
        text = [[column[t] for column in columns if column[t] >= 0] for t in range(*span)]
        held = positions[batch.passages[number] : batch.passages[number + 1]]
        assert held == [rows for rows in text if rows]


def test_subsampling_keeps_word2vecs_share():
    shard, random = topical_shard([100_000]), np.random.default_rng(0)
    corpus = corpus_of(shard)
    sampler = Sampler.of(corpus, ModelSettings(subsample=0.002), random)
    batch = sampler.batch(shard, Passages.cut(shard, range(1), 10**6), random)
    # Fifty equally frequent words are each ten times as frequent as the threshold.
    assert len(batch.rows) / (shard.words >= 0).sum() == pytest.approx(0.1**0.5 + 0.1, abs=0.01)


@given(st.lists(st.sampled_from([0, 1, 50, 3000, 70_000]), max_size=6), st.integers(1, 16))
def test_jobs_cover_each_position_once_at_a_falling_rate(lengths, threads):
    shard, settings = topical_shard(lengths), ModelSettings(epochs=4)
    jobs = plan_jobs(shard, (1, 2), settings, threads, np.random.default_rng(0))
    owner = np.repeat(np.arange(len(shard)), np.diff(shard.offsets))
    visits = np.zeros(len(owner), int)
    for part in (job.passages for job in jobs):
        for document, start, stop in zip(part.documents, part.starts, part.stops, strict=True):
            assert (owner[start:stop] == document).all()
            visits[start:stop] += 1
    assert (visits == 1).all()
    rates = [0.015, *(job.rate for job in jobs), 0.01]
    assert rates == sorted(rates, reverse=True)
    assert sum(job.epochs for job in jobs) == pytest.approx(1 if sum(lengths) else 0)


@pytest.mark.parametrize("relate_concepts", [False, True])
def test_pairs_are_exactly_those_of_equation_7(relate_concepts):
    members = [[0, 1, 2], [3], [], [4, 5]]
    counts = np.array([5, 5, 5, 5, 5, 0, 5, 5, 5, 0])
    links = [(0, 1), (1, 2), (2, 3)]
    relations = Relations(np.array([0, 3, 4, 4, 6]), np.arange(6), np.array(links))
    settings = ModelSettings(
        use_concepts=True, relation_strength=1, relate_concepts=relate_concepts
    )
    sampler = PairSampler.of(Corpus([], counts, 6, relations), settings)
    drawn = Counter(map(frozenset, sampler.pairs(500, np.random.default_rng(0)).tolist()))
    rows = [words + [6 + c] * relate_concepts for c, words in enumerate(members)]
    assert set(drawn) == {
        frozenset((a, b))
        for one, other in links + [(c, c) for c in range(4)]
        for a in rows[one]
        for b in rows[other]
        if a != b and counts[a] and counts[b]
    }
