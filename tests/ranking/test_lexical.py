"""The lexical rankers against scorers written straight from their formulas."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tercet.building import segments
from tercet.errors import InputError
from tercet.ranking.batch import bm25_batch
from tercet.ranking.lexical import Bm25
from tercet.ranking.query import Query, known_words

WORDS = st.sampled_from(["ant", "bee", "cat", "dog", "elk", "fox", "the"])
TEXTS = st.lists(st.lists(WORDS, max_size=12).map(" ".join), min_size=1, max_size=12)
QUERIES = st.lists(WORDS.filter(lambda word: word != "the"), min_size=1, max_size=4)


def bags(texts):
    return [Counter(word for word in text.split() if word != "the") for text in texts]


def naive_bm25(texts, weights, k1=1.2, b=0.75):
    documents = bags(texts)
    average = sum(bag.total() for bag in documents) / len(documents)
    scores = Counter()
    for word, weight in weights.items():
        holders = sum(word in bag for bag in documents)
        idf = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
        for number, bag in enumerate(documents):
            if word in bag:
                norm = k1 * (1 - b + b * bag.total() / average)
                scores[str(number)] += weight * idf * bag[word] * (k1 + 1) / (bag[word] + norm)
    return dict(scores)


def scores_of(hits):
    assert hits.scores == sorted(hits.scores, reverse=True)
    return {hit.id: hit.score for hit in hits}


@given(TEXTS, QUERIES, st.floats(0, 3), st.floats(0, 1), st.booleans())
def test_bm25_equals_a_naive_scorer(lexical, texts, query, k1, b, many_segments):
    with pytest.MonkeyPatch.context() as patch:
        if many_segments:
            patch.setattr(segments, "BATCH_CHARACTERS", 1)
            patch.setattr(segments, "SEGMENT_TOKENS", 10)
        index = lexical(texts)
    hits = index.search(" ".join(query), k=99, ranker="bm25", k1=k1, b=b)
    assert scores_of(hits) == pytest.approx(naive_bm25(texts, Counter(query), k1, b))
    assert index.search_many([" ".join(query)], 3, "bm25", k1=k1, b=b) == [hits[:3]]


@given(TEXTS, QUERIES, st.floats(1, 3000))
def test_query_likelihood_equals_a_naive_scorer(lexical, texts, query, mu):
    documents = bags(texts)
    everything = sum(documents, Counter())
    expected = {
        str(number): sum(
            math.log((bag[word] + mu * everything[word] / everything.total()) / (bag.total() + mu))
            for word in query
            if word in everything
        )
        for number, bag in enumerate(documents)
        if any(word in bag for word in query)
    }
    hits = lexical(texts).search(" ".join(query), k=99, ranker="ql", mu=mu)
    assert scores_of(hits) == pytest.approx(expected, abs=1e-9)


@given(TEXTS, QUERIES)
def test_rm3_equals_a_naive_relevance_model(lexical, texts, query):
    documents = bags(texts)
    typed = Counter(word for word in query if any(word in bag for bag in documents))
    model = Counter()
    for number, score in naive_bm25(texts, typed).items():
        bag = documents[int(number)]
        model.update({word: score * count / bag.total() for word, count in bag.items()})
    weights = {w: (typed[w] / typed.total() + model[w] / model.total()) / 2 for w in model}
    hits = lexical(texts).search(" ".join(query), k=99, ranker="rm3", feedback_documents=99)
    assert scores_of(hits) == pytest.approx(naive_bm25(texts, weights))


def test_a_query_of_stop_words_alone_still_searches(lexical):
    index = lexical(["to be or not to be", "bees", "not bees"])
    assert index.search("to be or not to be", ranker="bm25").ids == ["0", "2"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ranker": "bm26"}, "Choose from"),
        ({"ranker": "bm25", "b": 2}, "from 0 to 1"),
        ({"ranker": "bm25", "k1": "nan"}, "k1 must be"),
        ({"ranker": "bm25", "mu": 5}, "It has: k1, b"),
        ({"ranker": "semantic"}, "--model none"),
        ({"k": 0}, "at least 1"),
    ],
)
def test_mistakes_are_named(lexical, options, cause):
    with pytest.raises(InputError, match=cause):
        lexical(["ant"]).search("ant", **options)


@given(st.integers(0, 99), st.sampled_from([1, 3, 10, 500]), st.booleans())
def test_the_batch_kernel_equals_single_searches_bit_for_bit(zipfian, seed, k, masked):
    generator = np.random.default_rng(seed)
    texts = [zipf_text(generator, generator.integers(0, 8)) for _ in range(10)]
    snapshot, ranker = zipfian.snapshot, Bm25()
    allowed = generator.random(snapshot.size) < 0.5 if masked else None
    words = known_words(snapshot, snapshot.analyzer.tokenize(texts))
    batch = bm25_batch(zipfian.collection.words(), words, allowed, k)
    for text, found in zip(texts, batch, strict=True):
        single = ranker.rank(zipfian.collection, Query(snapshot, text, allowed), k)
        assert found.docs.tolist() == single.docs.tolist()
        assert found.scores.tolist() == single.scores.tolist()


def zipf_text(generator, length):
    return " ".join(f"w{rank}" for rank in generator.zipf(1.3, length) % 3000)


@pytest.fixture(scope="module")
def zipfian(lexical):
    generator = np.random.default_rng(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segments, "BATCH_CHARACTERS", 50_000)
        patch.setattr(segments, "SEGMENT_TOKENS", 30_000)
        return lexical([zipf_text(generator, generator.integers(0, 20)) for _ in range(8000)])
