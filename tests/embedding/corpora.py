"""Small corpora with a known structure."""

import numpy as np

from tercet.arrays import offsets_of
from tercet.embedding.corpus import Corpus, Shard
from tercet.embedding.sampling import Passages, Sampler

TOPICS, WORDS, CONCEPTS = 4, 200, 40


def topical_shard(lengths, seed=0):
    """Document d, and every row r that it holds, have topic d % TOPICS == r % TOPICS."""
    random = np.random.default_rng(seed)
    topics = np.repeat(np.arange(len(lengths)) % TOPICS, lengths)
    words = random.integers(WORDS // TOPICS, size=len(topics)) * TOPICS + topics
    concepts = WORDS + random.integers(CONCEPTS // TOPICS, size=len(topics)) * TOPICS + topics
    chance = random.random(len(topics))
    words[chance < 0.1] = -1
    concepts[chance > 0.5] = -1
    return Shard(words.astype(np.int32), concepts.astype(np.int32), offsets_of(lengths))


def corpus_of(*shards, relations=None):
    rows = np.concatenate([part for shard in shards for part in (shard.words, shard.concepts)])
    counts = np.bincount(rows[rows >= 0], minlength=WORDS + CONCEPTS)
    return Corpus(shards, counts, WORDS, relations)


def topic_purity(vectors):
    """How often a vector's nearest neighbour has its topic."""
    centred = vectors - vectors.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    nearest = (centred @ centred.T - 2 * np.eye(len(vectors))).argmax(axis=1)
    return np.mean(nearest % TOPICS == np.arange(len(vectors)) % TOPICS)


def problem(lengths, settings, seed=0, scale=0.5):
    random = np.random.default_rng(seed)
    shard = topical_shard(lengths, seed)
    passages = Passages.cut(shard, range(len(shard)), 80)
    batch = Sampler.of(corpus_of(shard), settings, random).batch(shard, passages, random)
    sizes = (WORDS + CONCEPTS, WORDS + CONCEPTS, len(passages.documents))
    tables = [random.normal(0, scale, (size, settings.dimensions)) for size in sizes]
    return batch, [table.astype(np.float32).astype(float) for table in tables]
