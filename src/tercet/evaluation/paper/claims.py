"""The paper's claims as tests, so that a report can say which of them held."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tercet.arrays import Floats
from tercet.evaluation.paper.concepts import Split
from tercet.evaluation.report.content import LEVEL, Cell, Number, Table
from tercet.evaluation.significance import holm, named_test
from tercet.evaluation.tuning import Trial

_LOWER_ERROR = [
    ("SD2VR", "TF-IDF"),
    ("SD2VR", "Averaged word vectors"),
    ("SD2VR", "PV"),
    ("SD2VR", "SD2V"),
    ("PV", "Averaged word vectors"),
]
_HIGHER_MAP = [
    ("SD2VR rerank", "LM-QE"),
    ("SD2VR rerank", "SD2V rerank"),
    ("PV rerank", "SD2VR rerank"),
    ("SD2VR expand-concepts", "LM-QE"),
    ("SD2VR expand-concepts", "SD2VR expand-words"),
    ("SD2VR expand-concepts", "PV expand-words"),
]
_CONTROLS = [("SD2VR rerank", "bm25"), ("SD2VR expand-concepts", "QL")]


class _Finding(NamedTuple):
    source: str
    claim: str
    effect: float | None
    """Positive where the claim points the right way; None where it cannot be tested."""
    p: float = 1.0


def claims_table(
    errors: Mapping[str, Floats],
    precisions: Mapping[str, Floats],
    nearness: Mapping[str, Floats],
    split: Split,
    trial: Trial,
) -> Table:
    """The three mappings hold a value for each topic."""

    def paired(source: str, claim: str, gains: Floats) -> _Finding:
        if len(gains) < 2:
            return _Finding(source, claim, None)
        return _Finding(source, claim, float(gains.mean()), named_test(trial.test)(gains))

    def higher(source: str, one: str, other: str) -> _Finding:
        return paired(source, f"{one} beats {other}", precisions[one] - precisions[other])

    findings = [
        *(
            paired("Table 1", f"{one} errs less than {other}", errors[other] - errors[one])
            for one, other in _LOWER_ERROR
        ),
        paired(
            "Figure 2",
            "SD2VR puts a query nearer its relevant documents than PV does",
            nearness["SD2VR"] - nearness["PV"],
        ),
        *(higher("Table 2", *pair) for pair in _HIGHER_MAP),
        _many_concepts_hurt(split),
        *(higher("Our control", *pair) for pair in _CONTROLS),
    ]
    rows: list[list[Cell]] = []
    for found, p in zip(findings, holm([found.p for found in findings]), strict=True):
        if found.effect is None:
            rows.append([found.source, found.claim, None, None, "too few topics"])
        else:
            verdict = "not shown" if p >= LEVEL else "held" if found.effect > 0 else "reversed"
            effect = Number(found.effect, "+.4f", bold=p < LEVEL)
            rows.append([found.source, found.claim, effect, Number(p, "p"), verdict])
    return Table(
        "claims",
        "Which of the paper's claims held",
        "A positive effect agrees with the claim. It is a difference in error rate (Table 1), in "
        "the share of pairs put in order (Figure 2) or in MAP, or a rank correlation (Table 3). "
        f"Holm's correction is over this table. Held and reversed mean p under {LEVEL}. The tests "
        "are over topics, for one training of each model.",
        ["From", "Claim", "Effect", "p (Holm)", "Verdict"],
        rows,
    )


def _many_concepts_hurt(split: Split) -> _Finding:
    from scipy.stats import spearmanr

    about = "Table 3", "SD2VR loses more to PV where relevant documents have more concepts"
    known = ~np.isnan(split.in_relevant)
    counts, losses = split.in_relevant[known], -split.gains[known]
    if len(counts) < 3:
        return _Finding(*about, None)
    if not (np.ptp(counts) and np.ptp(losses)):
        return _Finding(*about, 0.0)
    result = spearmanr(counts, losses)
    return _Finding(*about, float(result.statistic), float(result.pvalue))
