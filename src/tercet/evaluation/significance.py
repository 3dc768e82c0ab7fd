"""Paired tests of whether runs differ from a baseline by more than chance explains."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tercet.arrays import Floats
from tercet.errors import InputError
from tercet.evaluation.scoring import Evaluation

_ROUNDING = 1e-12
"""Differences smaller than this are floating-point noise."""
_EXACT_TOPICS = 17
_SAMPLES = 100_000
_SIGNS_PER_BATCH = 1 << 22


@dataclass(frozen=True)
class Comparison:
    """One run against the baseline, on one measure."""

    difference: float
    """The run's mean minus the baseline's."""
    better: int
    equal: int
    worse: int
    """Counts of topics."""
    p: float
    """Two-sided, for this run taken alone."""
    p_holm: float
    """Corrected for the number of runs that were compared on this measure."""


def paired_t(differences: Floats) -> float:
    """The p-value of Student's paired t-test."""
    from scipy.special import stdtr

    count = len(differences)
    if count < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / np.sqrt(count)
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / error)) if error else 0.0


def randomisation(differences: Floats) -> float:
    """The p-value of Fisher's sign-flipping test: exact for few topics, else seeded sampling."""
    differences = differences[differences != 0]
    count, total = len(differences), differences.sum()

    def as_extreme(flips: Floats) -> int:
        return int(np.count_nonzero(abs(total - 2 * (flips @ differences)) >= abs(total) - 1e-9))

    if count <= _EXACT_TOPICS:
        every_flip = (np.arange(1 << count)[:, None] >> np.arange(count)) & 1
        return as_extreme(every_flip.astype(np.float64)) / (1 << count)
    random = np.random.default_rng(0)
    batch = max(1, _SIGNS_PER_BATCH // count)
    sizes = (min(batch, _SAMPLES - done) for done in range(0, _SAMPLES, batch))
    samples = (random.integers(0, 2, (size, count), np.bool_) for size in sizes)
    # The observed signs count as one more sample, so p is never zero.
    return (1 + sum(as_extreme(flips.astype(np.float64)) for flips in samples)) / (1 + _SAMPLES)


TESTS: dict[str, Callable[[Floats], float]] = {
    "t": paired_t,
    "randomisation": randomisation,
    "randomization": randomisation,
}


def named_test(name: str) -> Callable[[Floats], float]:
    if name not in TESTS:
        raise InputError(f"There is no test {name!r}. Give --test t or --test randomisation.")
    return TESTS[name]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, which bounds the chance of any false finding among them."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, np.float64)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in corrected]


def compare(
    baseline: Evaluation, runs: Mapping[str, Evaluation], test: str = "t"
) -> dict[str, dict[str, Comparison]]:
    """Run name to measure to its comparison with the baseline."""
    p_value = named_test(test)
    comparisons: dict[str, dict[str, Comparison]] = {name: {} for name in runs}
    for measure in baseline.per_query:
        gains = {name: _differences(baseline, run, name, measure) for name, run in runs.items()}
        p_values = [p_value(gain) for gain in gains.values()]
        for (name, gain), p, p_holm in zip(gains.items(), p_values, holm(p_values), strict=True):
            better, equal, worse = (int(which.sum()) for which in (gain > 0, gain == 0, gain < 0))
            comparisons[name][measure] = Comparison(
                float(gain.mean()), better, equal, worse, p, p_holm
            )
    return comparisons


def _differences(baseline: Evaluation, run: Evaluation, name: str, measure: str) -> Floats:
    before, after = baseline.per_query[measure], run.per_query.get(measure, {})
    if before.keys() != after.keys():
        raise InputError(
            f"{name} and the baseline were not both scored on {measure} for the same topics. "
            "Evaluate them with the same qrels and measures."
        )
    differences = np.array([after[topic] - value for topic, value in before.items()])
    return np.where(abs(differences) < _ROUNDING, 0.0, differences)
