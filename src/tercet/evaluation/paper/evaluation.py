"""Trains the paper's models, names the systems of its Table 2, and reports on them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tercet.arrays import Floats
from tercet.building.options import BuildOptions
from tercet.errors import InputError
from tercet.evaluation.outcomes import TOP, Outcome, sign_of, significance_note
from tercet.evaluation.paper import projection
from tercet.evaluation.paper.claims import claims_table
from tercet.evaluation.paper.concepts import Split
from tercet.evaluation.paper.models import MODELS, epochs_for, train_models
from tercet.evaluation.paper.triplets import TRIPLETS, draw_triplets, error_rates, representations
from tercet.evaluation.report.content import Cell, Number, Section, Table
from tercet.evaluation.significance import compare
from tercet.evaluation.systems import GRIDS, System
from tercet.evaluation.tuning import Trial
from tercet.formats.topic_ids import match_topics
from tercet.index import Index
from tercet.ranking.expansion import fitting_mu

PAPER_MEASURES = ("AP", "R@1000")

_ROBUST04_ERRORS = {
    "TF-IDF": 7.2, "Averaged word vectors": 9.6, "PV": 7.9, "SD2V": 8.3, "SD2VR": 6.3,
}  # fmt: skip
_ROBUST04_RESULTS = {
    "LM-QE": (0.2110, 0.6593),
    "PV rerank": (0.2507, 0.6895),
    "SD2V rerank": (0.2379, 0.6834),
    "SD2VR rerank": (0.2384, 0.6841),
    "PV expand-words": (0.2460, 0.6804),
    "SD2V expand-words": (0.2443, 0.6891),
    "SD2V expand-concepts": (0.2497, 0.6897),
    "SD2V expand-both": (0.2461, 0.6894),
    "SD2VR expand-words": (0.2451, 0.6886),
    "SD2VR expand-concepts": (0.2516, 0.6892),
    "SD2VR expand-both": (0.2489, 0.6890),
}
"""As the paper prints them. A name is a model and a ranker."""

PAPER_NAMES = ("QL", *_ROBUST04_RESULTS)


class Paper:
    """Call `systems`, run them, and pass every outcome to `section`."""

    def __init__(
        self, index: Index, trial: Trial, epochs: int | None, threads: int | None, topic: str | None
    ) -> None:
        self.index, self.trial = index, trial
        self.epochs = epochs_for(index.snapshot) if epochs is None else epochs
        self.threads = 1 if threads is None else threads  # on one, training repeats exactly
        self.topic = None if topic is None else match_topics([topic], trial.topics).get(topic)
        self.mu = fitting_mu(index.snapshot.words)
        self.models: dict[str, Index] = {}
        # Whatever can be refused is refused before the long work.
        BuildOptions(overrides={"epochs": self.epochs, "seed": trial.seed}, threads=self.threads)
        projection.t_sne()
        if topic is not None and self.topic is None:
            raise InputError(f"There is no judged topic {topic!r} to draw. Name another.")
        if len(trial.topics) < 2:
            raise InputError(
                "The paper's evaluation needs two judged topics or more. There is one."
            )

    def systems(self, scratch: Path) -> list[System]:
        models = train_models(
            self.index.snapshot, scratch, self.epochs, self.trial.seed, self.threads
        )
        self.models = models
        systems = [System("QL", models["PV"], "ql", {"mu": [self.mu]})]
        for name in _ROBUST04_RESULTS:
            model, ranker = ("SD2V", "lm-qe") if name == "LM-QE" else name.split()
            systems.append(System(name, models[model], ranker, GRIDS[ranker]))
        return systems

    def section(self, outcomes: Mapping[str, Outcome]) -> Section:
        models, trial = self.models, self.trial
        errors, triplets = self._triplets(outcomes["bm25"])
        split = Split.of(models["SD2VR"], trial, outcomes["SD2VR rerank"], outcomes["PV rerank"])
        precisions = {name: outcome.values("AP") for name, outcome in outcomes.items()}
        topic = self.topic or projection.typical_topic(models["PV"], trial, outcomes["bm25"])
        return Section(
            "The paper's evaluation",
            [
                claims_table(errors, precisions, projection.nearness(models, trial), split, trial),
                triplets,
                self._effectiveness(outcomes),
                split.counts_table(),
                split.examples_table(),
                projection.figure(models, self.index, trial, topic),
            ],
            [self._description()],
        )

    def record(self) -> dict[str, Any]:
        return {name: self.models[name].snapshot.manifest.training for name in MODELS}

    def _description(self) -> str:
        full = self.models["SD2VR"]
        graph, space = full.snapshot.graph, full.collection.space
        source = "the index's thesaurus, without mined terms"
        if graph is None or graph.mined.all():
            source = "terms mined from the collection, since the index has no thesaurus"
        return (
            "After Nguyen, Tamine, Soulier and Souf's tri-partite neural document language model. "
            f"PV, SD2V and SD2VR were each trained for {self.epochs} epochs. Concepts come from "
            f"{source}. {len(space.words):,} words and {len(space.concepts):,} concepts have "
            "vectors. bm25, rm3 and tercet run on the index as it was given."
        )

    def _triplets(self, bm25: Outcome) -> tuple[dict[str, Floats], Table]:
        snapshot, trial = self.models["PV"].snapshot, self.trial
        ways = representations(self.models, self.index)
        retrieved = {topic: snapshot.find(ids) for topic, ids in bm25.leaders.items()}
        judged = {topic: trial.relevant(topic, snapshot) for topic in trial.topics}
        errors, fairer = (
            {name: error_rates(cosines, triplets) for name, cosines in ways.items()}
            for triplets in (draw_triplets(pools, trial.seed) for pools in (retrieved, judged))
        )

        def percent(rates: Mapping[str, Floats], name: str) -> Number | None:
            if not len(rates[name]):
                return None
            is_best = rates[name].mean() == min(values.mean() for values in rates.values())
            return Number(100 * float(rates[name].mean()), ".1f", bold=bool(is_best))

        rows: list[list[Cell]] = []
        for name, rates in errors.items():
            change = printed = None
            if rates.any() and name != "SD2VR":
                change = Number(100 * float(errors["SD2VR"].mean() / rates.mean() - 1), "+.1f")
            if name in _ROBUST04_ERRORS:
                printed = Number(_ROBUST04_ERRORS[name], ".1f")
            rows.append([name, percent(errors, name), change, percent(fairer, name), printed])
        return errors, Table(
            "table1",
            "Table 1: triplet error, in percent",
            f"Each query has {TRIPLETS} triplets: two of BM25's top {TOP}, and one from another "
            "query's. An error puts the third nearer the first than the second is. BM25's hits "
            "favour vectors of words, so another column draws from relevant documents instead.",
            ["Vectors", "Error", "SD2VR's change", "Among relevant", "Paper, on Robust04"],
            rows,
        )

    def _effectiveness(self, outcomes: Mapping[str, Outcome]) -> Table:
        results = {
            name: outcomes[name].evaluation for name in ("bm25", "rm3", "tercet", *PAPER_NAMES)
        }
        others = {name: result for name, result in results.items() if name != "LM-QE"}
        tests = compare(results["LM-QE"], others, self.trial.test)
        rows: list[list[Cell]] = []
        for name, result in results.items():
            measured = (
                Number(
                    result[measure],
                    bold=result[measure] == max(other[measure] for other in results.values()),
                    sign=sign_of(tests.get(name, {}).get(measure)),
                )
                for measure in PAPER_MEASURES
            )
            printed = _ROBUST04_RESULTS.get(name)
            rows.append([name, *measured, *(map(Number, printed) if printed else (None, None))])
        return Table(
            "table2",
            "Table 2: re-ranking and query expansion",
            "Re-ranking starts from bm25. LM-QE and the expansions start from QL, which is query "
            f"likelihood with mu {self.mu:g}. ↑ and ↓ mark a significant difference from LM-QE "
            f"({significance_note(self.trial)}). The paper's figures are on Robust04.",
            ["System", "MAP", "Recall at 1,000", "Paper's MAP", "Paper's recall"],
            rows,
        )
