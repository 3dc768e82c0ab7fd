import numpy as np
import pytest
from scipy import stats

from tercet.errors import InputError
from tercet.evaluation.scoring import evaluate
from tercet.evaluation.significance import compare, holm, paired_t, randomisation


def differences(count):
    return np.random.default_rng(count).normal(0.2, 1, count)


@pytest.mark.parametrize("count", [2, 12, 250])
def test_the_t_test_equals_scipys(count):
    expected = stats.ttest_1samp(differences(count), 0).pvalue
    assert paired_t(differences(count)) == pytest.approx(expected)


@pytest.mark.parametrize(("count", "tolerance"), [(10, 1e-12), (40, 0.015)])
def test_the_randomisation_test_equals_scipys(count, tolerance):
    expected = stats.permutation_test(
        [differences(count)],
        np.mean,
        permutation_type="samples",
        n_resamples=50_000,
        random_state=0,
    )
    assert randomisation(differences(count)) == pytest.approx(expected.pvalue, abs=tolerance)


@pytest.mark.parametrize("test", [paired_t, randomisation])
def test_no_difference_or_one_topic_is_no_evidence(test):
    assert test(np.zeros(30)) == test(np.ones(1)) == 1


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


def scored(*ranks):
    run = {str(topic): [*"abcd"[: rank - 1], "hit"] for topic, rank in enumerate(ranks)}
    return evaluate({topic: {"hit": 1} for topic in run}, run, "RR")


def test_runs_are_compared_topic_by_topic_and_corrected_together():
    baseline = scored(2, 2, 4, 4, 1)
    found = compare(baseline, {"new": scored(1, 2, 1, 1, 2), "same": baseline})
    new = found["new"]["RR"]
    assert (new.better, new.equal, new.worse, new.difference) == (3, 1, 1, pytest.approx(0.3))
    expected = stats.ttest_rel([1, 0.5, 1, 1, 0.5], [0.5, 0.5, 0.25, 0.25, 1]).pvalue
    assert (new.p, new.p_holm) == pytest.approx((expected, 2 * expected))
    assert found["same"]["RR"].p_holm == 1


def test_runs_on_other_topics_are_not_compared():
    with pytest.raises(InputError, match="same topics"):
        compare(scored(1, 2), {"short": scored(1)})
