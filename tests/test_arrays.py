import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tercet.arrays import best, distinct


@given(
    st.integers(0, 999), st.sampled_from([0, 5, 20_000]), st.integers(0, 300), st.integers(1, 9999)
)
def test_best_equals_a_stable_sort(seed, size, count, levels):
    scores = np.random.default_rng(seed).integers(0, levels, size)
    assert best(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()
    assert distinct(scores).tolist() == np.unique(scores).tolist()
