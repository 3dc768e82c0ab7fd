"""The equations against finite differences, and the kernel against the equations."""

from dataclasses import replace

import numpy as np
import pytest
from embedding import equations
from embedding.corpora import WORDS, problem
from hypothesis import given
from hypothesis import strategies as st

from tercet.embedding.kernel import ascend, pull_together
from tercet.embedding.layout import padded_table
from tercet.embedding.settings import ModelSettings

BOTH_TERMS = ModelSettings(dimensions=6, window=2, use_concepts=True, document_weight=0.5)


def kernel_step(batch, tables, settings, rate, frozen=False):
    """The loss, and each table's change per unit of learning rate."""
    size = settings.dimensions
    padded = [padded_table(len(table), size) for table in tables]
    for copy, table in zip(padded, tables, strict=True):
        copy[:, :size] = table
    loss = ascend(batch, *padded, WORDS, settings, rate, frozen=frozen)
    assert not any(copy[:, size:].any() for copy in padded)
    return loss, [(a[:, :size] - b) / rate for a, b in zip(padded, tables, strict=True)]


def assert_gradient(function, table, gradient):
    random = np.random.default_rng(1)
    for _ in range(5):
        nudge = random.normal(0, 1e-6, table.shape)
        difference = (function(table + nudge) - function(table - nudge)) / 2
        assert difference == pytest.approx((gradient * nudge).sum(), rel=1e-5)


@pytest.mark.parametrize("which", range(3), ids=["inputs", "outputs", "documents"])
def test_likelihood_gradient_matches_finite_differences(which):
    settings = replace(BOTH_TERMS, subsample=0)
    batch, tables = problem([12, 1, 40], settings)
    predictions = equations.predictions_of(batch, WORDS, settings)
    assert_gradient(
        lambda table: equations.likelihood(
            predictions, *tables[:which], table, *tables[which + 1 :]
        ),
        tables[which],
        equations.likelihood_gradient(predictions, *tables)[which],
    )


def test_penalty_and_relation_gradients_match_finite_differences():
    table, shares = np.random.default_rng(0).normal(size=(4, 5)), np.array([1, 0.5, 0.25, 1])
    pairs = [(0, 1), (1, 2), (3, 0)]
    gradient = equations.penalty_gradient(table, shares, 0.1)
    assert_gradient(lambda t: equations.penalty(t, shares, 0.1), table, gradient)
    gradient = equations.relatedness_gradient(table, pairs)
    assert_gradient(lambda t: equations.relatedness(t, pairs), table, gradient)


@given(
    lengths=st.lists(st.integers(0, 100), min_size=1, max_size=3),
    dimensions=st.sampled_from([1, 7, 16, 33, 128, 300]),
    window=st.sampled_from([1, 2, 8, 50]),
    negatives=st.sampled_from([1, 5, 12]),
    draws=st.sampled_from([1, 2, 5]),
    weights=st.sampled_from([(1, 0), (0, 1), (0.5, 2)]),
    use_concepts=st.booleans(),
    subsample=st.sampled_from([0, 0.003]),
    learning_rate=st.sampled_from([0.02, 0.1]),
    seed=st.integers(0, 100),
)
def test_a_small_step_follows_the_gradient(
    lengths,
    dimensions,
    window,
    negatives,
    draws,
    weights,
    use_concepts,
    subsample,
    learning_rate,
    seed,
):
    settings = ModelSettings(
        dimensions=dimensions,
        window=window,
        negatives=negatives,
        document_draws=draws,
        window_weight=weights[0],
        document_weight=weights[1],
        use_concepts=use_concepts,
        subsample=subsample,
        learning_rate=learning_rate,  # sets the size of the groups
        gamma=0,
    )
    batch, tables = problem(lengths, settings, seed, scale=dimensions**-0.25)
    predictions = equations.predictions_of(batch, WORDS, settings)
    expected = equations.likelihood_gradient(predictions, *tables, whole_error=True)
    # The step is small enough that updates barely see one another, yet large for float32.
    rate = 5e-4 / max(5, len(batch.rows) * negatives)
    loss, steps = kernel_step(batch, tables, settings, rate)
    assert loss == pytest.approx(-equations.likelihood(predictions, *tables), rel=5e-3)
    for step, gradient, table in zip(steps, expected, tables, strict=True):
        rounding = 5e-7 * np.linalg.norm(table[gradient != 0]) / rate
        assert np.linalg.norm(step - gradient) <= 0.01 * np.linalg.norm(gradient) + rounding


@pytest.mark.parametrize("weights", [(1, 0), (0, 1)], ids=["window", "document"])
def test_every_row_takes_the_right_step(weights):
    settings = replace(
        BOTH_TERMS, window_weight=weights[0], document_weight=weights[1], subsample=0, gamma=0
    )
    batch, tables = problem([70, 1, 9], settings)
    predictions = equations.predictions_of(batch, WORDS, settings)
    expected = equations.likelihood_gradient(predictions, *tables, whole_error=True)
    for step, gradient in zip(kernel_step(batch, tables, settings, 2e-5)[1], expected, strict=True):
        np.testing.assert_allclose(step, gradient, rtol=0.01, atol=0.06)


@pytest.mark.parametrize("scale", [0.01, 1, 3])
def test_the_loss_is_exact_even_when_scores_saturate(scale):
    batch, tables = problem([50, 20], BOTH_TERMS, scale=scale)
    predictions = equations.predictions_of(batch, WORDS, BOTH_TERMS)
    loss, _ = kernel_step(batch, tables, BOTH_TERMS, 1e-12)
    assert loss == pytest.approx(-equations.likelihood(predictions, *tables), rel=1e-4)


def test_the_penalty_is_spread_over_a_document_whatever_its_length():
    settings = replace(BOTH_TERMS, gamma=2.0, subsample=0)
    batch, (inputs, outputs, documents) = problem([3, 70, 200], settings)
    assert batch.shares.sum() == pytest.approx(3)
    _, steps = kernel_step(batch, [inputs, outputs * 0, documents], settings, 1e-3, frozen=True)
    expected = equations.penalty_gradient(documents, batch.shares, 2.0)
    np.testing.assert_allclose(steps[2], expected, rtol=0.005)


def test_frozen_tables_stay_while_documents_take_the_same_step():
    batch, tables = problem([70, 9], BOTH_TERMS)
    _, free = kernel_step(batch, tables, BOTH_TERMS, 1e-4)
    _, frozen = kernel_step(batch, tables, BOTH_TERMS, 1e-4, frozen=True)
    assert not frozen[0].any() and not frozen[1].any()
    np.testing.assert_allclose(frozen[2], free[2], atol=0.05)


def test_related_rows_climb_their_cosine():
    table = np.random.default_rng(0).normal(size=(6, 20)) * [[0.1], [1], [5], [1], [1], [0]]
    table = table.astype(np.float32)
    pairs = [(0, 1), (1, 2), (3, 0)]
    moved = table.copy()
    pull_together(moved, np.array([*pairs, (4, 5)], np.int32), 1e-3)
    squared_lengths = (table**2).sum(axis=1, keepdims=True)
    expected = equations.relatedness_gradient(table.astype(float), pairs) * squared_lengths
    np.testing.assert_allclose((moved - table) / 1e-3, expected, rtol=0.01, atol=0.02)


def test_a_row_with_thousands_of_relatives_keeps_its_length():
    table = np.random.default_rng(0).normal(size=(3000, 20)).astype(np.float32)
    lengths = np.linalg.norm(table, axis=1)
    pull_together(table, np.array([(0, row) for row in range(1, 3000)], np.int32), 0.08)
    np.testing.assert_allclose(np.linalg.norm(table, axis=1), lengths, rtol=1e-3)
