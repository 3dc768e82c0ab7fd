"""What the systems of an experiment scored, and the report's sections on it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tercet.arrays import Floats
from tercet.evaluation.report import charts
from tercet.evaluation.report.content import LEVEL, Cell, Figure, Number, Section, Table
from tercet.evaluation.scoring import Evaluation
from tercet.evaluation.significance import Comparison
from tercet.evaluation.tuning import Trial

Comparisons = Mapping[str, Mapping[str, Comparison]]

TOP = 10
_MOST_TOPICS_SHOWN = 2000


@dataclass(frozen=True)
class Outcome:
    evaluation: Evaluation
    leaders: dict[str, list[str]]
    """Each topic's first hits."""
    file: str
    """Its run, within the experiment's folder."""
    settings: list[dict[str, Any]] = field(default_factory=list)
    """The ranker's, on each fold. A run from elsewhere has none."""
    tuned: list[str] = field(default_factory=list)

    def values(self, measure: str) -> Floats:
        return np.array(list(self.evaluation.per_query[measure].values()))


def sign_of(comparison: Comparison | None) -> int:
    if comparison is None or comparison.p_holm >= LEVEL:
        return 0
    return 1 if comparison.difference > 0 else -1


def significance_note(trial: Trial) -> str:
    name = "t-test" if trial.test == "t" else "randomisation test"
    return f"two-sided paired {name} with Holm's correction, at the {LEVEL} level"


def means_table(
    outcomes: Mapping[str, Outcome], comparisons: Comparisons, baseline: str, trial: Trial
) -> Table:
    best = {m: max(o.evaluation[m] for o in outcomes.values()) for m in trial.measures}

    def cell(name: str, measure: str) -> Number:
        value, sign = outcomes[name].evaluation[measure], 0
        if name in comparisons:
            sign = sign_of(comparisons[name][measure])
        return Number(value, bold=value == best[measure], sign=sign)

    return Table(
        "results",
        "Effectiveness",
        f"Means over {len(trial.topics):,} topics; the best is bold. ↑ and ↓ mark a significant "
        f"difference from {baseline} ({significance_note(trial)}).",
        ["System", *trial.measures],
        [[name, *(cell(name, measure) for measure in trial.measures)] for name in outcomes],
    )


def comparison_items(
    outcomes: Mapping[str, Outcome], comparisons: Comparisons, baseline: str, trial: Trial
) -> list[Table | Figure]:
    from scipy.special import stdtrit

    if not comparisons:
        return []
    measure, count = trial.measures[0], len(trial.topics)
    base = outcomes[baseline].values(measure)
    gains = {name: outcomes[name].values(measure) - base for name in comparisons}
    intervals = {
        name: charts.Interval(
            float(gain.mean()),
            float(stdtrit(count - 1, 0.975) * gain.std(ddof=1) / count**0.5) if count > 1 else 0.0,
            sign_of(comparisons[name][measure]),
        )
        for name, gain in gains.items()
    }
    axis = f"{measure} minus that of {baseline}"
    rows: list[list[Cell]] = [
        [name, on, Number(it.difference, "+.4f", sign=sign_of(it)), it.better, it.equal, it.worse,
         Number(it.p, "p"), Number(it.p_holm, "p")]
        for on in trial.measures
        for name, it in ((name, by_measure[on]) for name, by_measure in comparisons.items())
    ]  # fmt: skip
    return [
        Figure(
            "differences",
            f"Difference in {measure} from {baseline}",
            "Bars are 95% intervals, each taken alone. A filled dot is significant after "
            "correction.",
            charts.intervals(intervals, axis),
        ),
        Figure(
            "topics",
            "Gains and losses by topic",
            f"{axis}, for each topic, from the largest gain to the largest loss.",
            charts.sorted_bars(gains, axis),
        ),
        Table(
            "significance",
            f"Tests against {baseline}",
            f"A {significance_note(trial)}. Each measure is corrected for its {len(comparisons)} "
            "comparisons. Better, equal and worse count topics.",
            ["System", "Measure", "Difference", "Better", "Equal", "Worse", "p", "p (Holm)"],
            rows,
            is_folded=len(rows) > 25,
        ),
    ]


def per_query_table(outcomes: Mapping[str, Outcome], trial: Trial) -> Table:
    """Every measure of every system on every topic, for a spreadsheet."""
    folds = {topic: number for number, fold in enumerate(trial.folds, 1) for topic in fold}
    rows: list[list[Cell]] = [
        [name, topic, folds[topic], *(Number(v[topic]) for v in it.evaluation.per_query.values())]
        for name, it in outcomes.items()
        for topic in trial.topics
    ]
    return Table("per-query", "", "", ["System", "Topic", "Fold", *trial.measures], rows)


def topics_section(outcomes: Mapping[str, Outcome], trial: Trial) -> Section:
    measure = trial.measures[0]
    rows: list[list[Cell]] = []
    for topic, text in list(trial.topics.items())[:_MOST_TOPICS_SHOWN]:
        values = [outcome.evaluation.per_query[measure][topic] for outcome in outcomes.values()]
        marked = (Number(v, ".3f", bold=min(values) < v == max(values)) for v in values)
        rows.append([topic, text if len(text) <= 120 else f"{text[:119]}…", *marked])
    caption = "The best of each row is bold. per-query.csv has every measure on every topic."
    header = ["Topic", "Query", *outcomes]
    return Section("Topics", [Table("", f"{measure} by topic", caption, header, rows, True)])


def settings_table(outcomes: Mapping[str, Outcome], trial: Trial) -> Table:
    def written(settings: Mapping[str, Any], names: Iterable[str]) -> str:
        return ", ".join(f"{name}={settings[name]}" for name in names)

    rows: list[list[Cell]] = []
    for name, outcome in outcomes.items():
        if outcome.settings:
            fixed = [key for key in outcome.settings[0] if key not in outcome.tuned]
            chosen = (written(fold, outcome.tuned) for fold in outcome.settings)
            rows.append([name, *chosen, written(outcome.settings[0], fixed)])
    return Table(
        "settings",
        "Rankers' settings",
        f"Each fold is answered with the values that gave the best {trial.measures[0]} on the "
        "other fold.",
        ["System", "Tuned, fold 1", "Tuned, fold 2", "Fixed"],
        rows,
    )
