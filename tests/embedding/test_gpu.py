"""The GPU's kernel against the equations. Without a GPU, Triton's interpreter runs it."""

import os
from dataclasses import replace

import numpy as np
import pytest
from embedding import equations
from embedding.corpora import CONCEPTS, WORDS, corpus_of, problem, topic_purity, topical_shard
from samples import topical_documents

import tercet
from tercet.embedding.corpus import Corpus, Shard
from tercet.embedding.layout import padded_table
from tercet.embedding.settings import MODELS, ModelSettings, model_settings
from tercet.embedding.state import State
from tercet.embedding.trainer import train

pytest.importorskip("triton")
torch = pytest.importorskip("torch")

from tercet.embedding.gpu import Gpu  # noqa: E402

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
DEVICE = "cpu" if INTERPRETED else "cuda"
pytestmark = pytest.mark.skipif(
    not (INTERPRETED or torch.cuda.is_available()), reason="PyTorch finds no GPU"
)
needs_gpu = pytest.mark.skipif(INTERPRETED, reason="no GPU")

PAPER = ModelSettings(use_concepts=True, gamma=0, subsample=0)
BOTH_TERMS = replace(PAPER, dimensions=128, window_weight=0.2, document_weight=1, document_draws=2)
TWO_LANES = np.array([4096] * 2)


def changes(tables, settings, work, noise=None, loads=0.0):
    """What `work(gpu, state)` returns, and how it changes each table."""
    size = settings.dimensions
    padded = [padded_table(len(table), size) for table in tables[:2]]
    for copy, table in zip(padded, tables, strict=False):
        copy[:, :size] = table
    state = State(*padded, tables[2].astype(np.float32))
    noise = np.zeros((2, 1), np.int32) if noise is None else noise
    gpu = Gpu(DEVICE, settings, WORDS, noise, np.full(WORDS + CONCEPTS, loads, np.float32))
    gpu.begin(state, TWO_LANES, 1)
    result = work(gpu, state)
    gpu.settle(state)
    assert not any(copy[:, size:].any() for copy in padded)
    after = [*padded, state.documents]
    return result, [a[:, :size] - b for a, b in zip(after, tables, strict=True)]


def step(batch, tables, settings, rate, loads=0.0):
    def work(gpu, state):
        return gpu.ascend(state, batch, np.arange(len(batch.shares)), rate)

    loss, moved = changes(tables, settings, work, batch.noise, loads)
    return loss, [change / rate for change in moved]


@pytest.mark.parametrize(
    "settings",
    [
        replace(PAPER, use_concepts=False),
        replace(PAPER, subsample=0.003),
        replace(PAPER, window=24, negatives=3),
        BOTH_TERMS,
        replace(BOTH_TERMS, dimensions=7, window_weight=0, document_draws=5),
    ],
    ids=["pv", "sd2v", "wide window", "both terms", "document term"],
)
def test_a_small_step_follows_the_gradient(settings):
    batch, tables = problem([70, 1, 0, 9], settings, scale=settings.dimensions**-0.25)
    predictions = equations.gpu_predictions_of(batch, WORDS, settings)
    expected = equations.likelihood_gradient(predictions, *tables, whole_error=True)
    loss, steps = step(batch, tables, settings, 2e-5)
    assert loss == pytest.approx(-equations.likelihood(predictions, *tables), rel=5e-3)
    for found, gradient in zip(steps, expected, strict=True):
        assert np.linalg.norm(found - gradient) <= 0.01 * np.linalg.norm(gradient)


def test_the_penalty_is_spread_over_a_document_whatever_its_length():
    settings = replace(PAPER, gamma=2.0, use_concepts=False)
    batch, (inputs, outputs, documents) = problem([3, 100], settings)
    _, steps = step(batch, [inputs * 0, outputs * 0, documents], settings, 1e-4)
    expected = equations.penalty_gradient(documents, batch.shares, 2.0)
    np.testing.assert_allclose(steps[2], expected, rtol=0.01, atol=0.01)


def test_crowded_rows_take_smaller_steps_in_the_same_direction():
    batch, tables = problem([30], BOTH_TERMS, scale=0.3)
    free, crowded, packed = (step(batch, tables, BOTH_TERMS, 1e-4, n)[1] for n in (0, 4e3, 8e3))
    for table in range(2):
        share = np.linalg.norm(crowded[table]) / np.linalg.norm(free[table])
        assert share < 0.6
        np.testing.assert_allclose(crowded[table], free[table] * share, atol=0.02)
        np.testing.assert_allclose(packed[table], crowded[table] / 2, atol=0.02)
    np.testing.assert_allclose(packed[2], free[2], atol=0.1)


def test_related_rows_climb_their_cosine():
    _, tables = problem([1], PAPER)
    tables[0][5] = tables[1][5] = 0
    pairs = [(0, 1), (1, 2), (3, 0)]
    given = np.array([*pairs, (4, 5)], np.int32)
    _, moved = changes(tables, PAPER, lambda gpu, state: gpu.pull_together(state, given, 1e-3))
    for table, change in zip(tables[:2], moved, strict=False):
        expected = equations.relatedness_gradient(table, pairs) * (table**2).sum(1, keepdims=True)
        np.testing.assert_allclose(change / 1e-3, expected, rtol=0.01, atol=0.002)


@needs_gpu
@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_what_it_does_on_the_cpu(name):
    corpus = corpus_of(topical_shard([100] * 2000), topical_shard([0, 3000, 40]))
    settings = model_settings(name, documents=2003, tokens=200_000)
    ours, theirs = (train(corpus, settings, threads=2, device=d) for d in ("cuda", "cpu"))
    assert topic_purity(ours.outputs) == topic_purity(ours.documents[:2000]) == 1
    assert ours.losses[-1] == pytest.approx(theirs.losses[-1], rel=0.05)


@needs_gpu
@pytest.mark.parametrize("lengths", [[9, 200_000], [200] * 1000], ids=["one", "many"])
@pytest.mark.parametrize("name", ["pv", "tercet"])
def test_a_text_of_two_words_stays_finite(name, lengths):
    words = np.arange(sum(lengths), dtype=np.int32) % 2
    corpus = Corpus([Shard(words, None, np.cumsum([0, *lengths]))], np.bincount(words), 2)
    settings = model_settings(name, documents=1, tokens=1, epochs=3, document_draws=2)
    vectors = train(corpus, settings, threads=2, device="cuda")
    assert np.abs(vectors.outputs).max() < 100


@needs_gpu
def test_an_index_trained_on_a_gpu_ranks_by_subject(tmp_path, topical):
    index = tercet.Index.build(topical_documents(), tmp_path / "index", device="cuda")
    query = next(iter(topical_documents()))["text"]
    size = len(index) // 3
    ours, theirs = (set(i.search(query, size, "semantic").ids) for i in (index, topical))
    assert len(ours & theirs) >= 0.9 * size
