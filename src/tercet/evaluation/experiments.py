"""`tercet.experiment`: runs, tunes, tests and reports on several systems at once."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from tercet.errors import InputError
from tercet.evaluation import outcomes as sections
from tercet.evaluation.folder import REPORT, SETTINGS, Draft, drafting
from tercet.evaluation.measures import DEFAULT_MEASURES, Measure
from tercet.evaluation.outcomes import TOP, Outcome
from tercet.evaluation.paper.evaluation import PAPER_MEASURES, PAPER_NAMES, Paper
from tercet.evaluation.provenance import location, record
from tercet.evaluation.report.content import Figure, Section, Table
from tercet.evaluation.report.page import page
from tercet.evaluation.report.tables import write_as_csv, write_as_latex
from tercet.evaluation.scoring import Evaluation, evaluate
from tercet.evaluation.significance import Comparison, compare, named_test
from tercet.evaluation.systems import System, loaded, named_runs
from tercet.evaluation.tuning import Trial, cross_validated
from tercet.formats.files import DEFAULT_ENCODING, FilePath
from tercet.formats.qrels import read_qrels
from tercet.formats.records import Qrels, Run, Topics
from tercet.formats.runs import ranked_scores, write_run
from tercet.formats.topic_ids import match_topics, some_topics
from tercet.formats.topics import read_topics
from tercet.index import Index

_log = logging.getLogger("tercet")

STANDARD_RANKERS = ("bm25", "rm3", "tercet")


@dataclass(frozen=True)
class Experiment:
    results: dict[str, Evaluation]
    """By system."""
    baseline: str
    comparisons: dict[str, dict[str, Comparison]]
    """System to measure to its test against the baseline."""
    tables: dict[str, Table]
    """By the names of their files."""
    report: Path

    def __getitem__(self, system: str) -> Evaluation:
        return self.results[system]


def experiment(
    index: Index | FilePath,
    topics: FilePath | Topics,
    qrels: FilePath | Qrels,
    output: FilePath,
    *,
    rankers: str | Iterable[str] = (),
    runs: FilePath | Iterable[FilePath] | Mapping[str, FilePath | Run] = (),
    measures: str | Iterable[str] = (),
    baseline: str | None = None,
    tune: bool = False,
    test: str = "t",
    k: int = 1000,
    seed: int = 0,
    topic_field: str = "title",
    encoding: str = DEFAULT_ENCODING,
    paper: bool = False,
    epochs: int | None = None,
    threads: int | None = None,
    figure_topic: str | None = None,
    overwrite: bool = False,
) -> Experiment:
    """Compare rankers and runs, and write a report, tables and runs into the folder `output`.

    A ranker is a name, with any settings after colons: "bm25:k1=0.9:b=0.4". Several values, as in
    "ql:mu=100,1000", are tuned on the first measure by two-fold cross-validation; `tune` does that
    with each ranker's usual values. `paper` adds the first paper's whole evaluation, to which
    `epochs`, `threads` and `figure_topic` belong.
    """
    if not paper and (epochs, threads, figure_topic) != (None, None, None):
        raise InputError("--epochs, --threads and --figure-topic belong to --paper. Give it too.")
    opened = index if isinstance(index, Index) else Index.open(index)
    rankers, measures = _distinct(rankers), _distinct(measures) or list(DEFAULT_MEASURES)
    if paper:
        measures = _distinct([*PAPER_MEASURES, *measures])
    if paper or not rankers:
        rankers = _distinct([*STANDARD_RANKERS, *rankers])
    systems = [System.parse(text, opened, tune=tune) for text in rankers]
    own_names = [*rankers, *(PAPER_NAMES if paper else ())]
    outside = named_runs(runs, own_names)
    baseline = _baseline(baseline, own_names, outside)
    notes: list[str] = []
    judged = _judged(opened, topics, qrels, topic_field, encoding, notes)
    trial = _checked(Trial(*judged, measures, k, test, seed))
    study = Paper(opened, trial, epochs, threads, figure_topic) if paper else None

    paths = {name: location(run) for name, run in outside.items()}
    arguments = {
        "index": location(index), "topics": location(topics), "qrels": location(qrels),
        "rankers": rankers, "runs": paths if isinstance(runs, Mapping) else list(paths.values()),
        "measures": measures, "baseline": baseline, "tune": tune, "test": test, "k": k,
        "seed": seed, "topic_field": topic_field, "encoding": encoding, "paper": paper,
        "epochs": epochs, "threads": threads, "figure_topic": figure_topic,
    }  # fmt: skip
    folder = Path(output).expanduser()
    with drafting(folder, map(Path, filter(None, paths.values())), overwrite=overwrite) as draft:
        # Runs from elsewhere come first, so that a faulty file is refused before the long work.
        given = {n: _outside(n, loaded(run, encoding), trial, draft) for n, run in outside.items()}
        outcomes = {system.name: _answered(system, trial, draft) for system in systems}
        for system in study.systems(draft.scratch) if study else ():
            outcomes[system.name] = _answered(system, trial, draft)
        outcomes |= given
        results = {name: outcome.evaluation for name, outcome in outcomes.items()}
        notes += [f"{name}: {caveat}" for name, it in results.items() for caveat in it.caveats()]
        others = {name: result for name, result in results.items() if name != baseline}
        comparisons = compare(results[baseline], others, test)

        compared = outcomes, comparisons, baseline, trial
        items = [sections.means_table(*compared), *sections.comparison_items(*compared)]
        parts = [
            Section("Results", items, notes),
            *([study.section(outcomes)] if study else []),
            sections.topics_section(outcomes, trial),
            Section("Settings", [sections.settings_table(outcomes, trial)]),
        ]
        settings = record(arguments, opened, trial, outcomes)
        if study:
            settings["paper"] = study.record()
        tables = _write(draft, parts, sections.per_query_table(outcomes, trial), settings)
    for note in notes:
        _log.warning("%s", note)
    return Experiment(results, baseline, comparisons, tables, folder / REPORT)


def _distinct(names: str | Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(str.strip, [names] if isinstance(names, str) else names)))


def _baseline(wanted: str | None, names: list[str], runs: Mapping[str, FilePath | Run]) -> str:
    if wanted is None:
        return "bm25" if "bm25" in names else names[0]
    if wanted in names or wanted in runs:
        return wanted
    for name, run in runs.items():
        if (path := location(run)) and Path(path).resolve() == Path(wanted).resolve():
            return name
    choices = ", ".join([*names, *runs])
    raise InputError(f"The baseline {wanted!r} is not being compared. Choose from: {choices}.")


def _judged(
    index: Index,
    topics: FilePath | Topics,
    qrels: FilePath | Qrels,
    field: str,
    encoding: str,
    notes: list[str],
) -> tuple[Topics, Qrels]:
    """The topics that have both a query and judgements, under the queries' ids."""
    topics = topics if isinstance(topics, Mapping) else read_topics(topics, field, encoding)
    qrels = qrels if isinstance(qrels, Mapping) else read_qrels(qrels, encoding)
    partners = match_topics(topics, qrels)
    if not partners:
        raise InputError(
            f"No topic is judged: the queries are for {some_topics(topics)}, and the qrels for "
            f"{some_topics(qrels)}. Check that both come from the same topics."
        )
    if len(topics) > len(partners):
        notes.append(f"Topics without judgements, left out: {len(topics) - len(partners):,}.")
    if len(qrels) > len(partners):
        notes.append(f"Judged topics without a query, left out: {len(qrels) - len(partners):,}.")
    kept = [topic for topic in topics if topic in partners]
    grades = {str(t): {str(id): int(g) for id, g in qrels[partners[t]].items()} for t in kept}
    if not any((index.snapshot.find(list(judged)) >= 0).any() for judged in grades.values()):
        raise InputError(
            "No judged document is in the index. Check that the qrels use its documents' ids."
        )
    return {str(topic): topics[topic] for topic in kept}, grades


def _checked(trial: Trial) -> Trial:
    for measure in trial.measures:
        Measure.parse(measure)
    named_test(trial.test)
    for name, value, least in (("k", trial.k, 1), ("The seed", trial.seed, 0)):
        if not isinstance(value, int) or value < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return trial


def _outside(name: str, run: Run, trial: Trial, draft: Draft) -> Outcome:
    """Cut to the same topics and depth as the rankers' runs."""
    partners = match_topics(trial.topics, run)
    if not partners:
        raise InputError(
            f"{name} has {some_topics(run)}, and the experiment has {some_topics(trial.topics)}. "
            "Give a run of the same topics."
        )
    for topic, partner in partners.items():
        ranked_scores(topic, run[partner])  # a cut is only right if the best come first
    cut = {
        topic: dict(islice(run[partners[topic]].items(), trial.k)) if topic in partners else {}
        for topic in trial.topics
    }
    return Outcome(*_scored(name, cut, trial, draft))


def _answered(system: System, trial: Trial, draft: Draft) -> Outcome:
    run, chosen = cross_validated(system, trial)
    return Outcome(*_scored(system.name, run, trial, draft), [*map(asdict, chosen)], system.tuned)


def _scored(
    name: str, run: Run, trial: Trial, draft: Draft
) -> tuple[Evaluation, dict[str, list[str]], str]:
    file = draft.new_run(name)
    write_run(run, draft.root / file, Path(file).stem)
    leaders = {topic: list(islice(hits, TOP)) for topic, hits in run.items()}
    return evaluate(trial.qrels, run, trial.measures), leaders, file


def _write(
    draft: Draft, parts: list[Section], per_query: Table, settings: dict[str, Any]
) -> dict[str, Table]:
    tables = {per_query.name: per_query}
    write_as_csv(per_query, draft.root / "tables")
    for item in (item for part in parts for item in part.items if item.name):
        if isinstance(item, Figure):
            (draft.root / "figures" / f"{item.name}.svg").write_text(item.svg, "utf-8")
        else:
            tables[item.name] = item
            write_as_csv(item, draft.root / "tables")
            write_as_latex(item, draft.root / "tables")
    title = f"Experiment on {Path(settings['arguments']['index']).resolve().name}"
    summary = (
        f"Documents: {settings['index']['documents']:,}. "
        f"Topics: {sum(map(len, settings['folds'])):,}. Systems: {len(settings['systems'])}. "
        f"Made with Tercet {settings['versions']['tercet']}."
    )
    (draft.root / REPORT).write_text(page(title, [summary], parts, settings["command"]), "utf-8")
    settings["tercet_files"] = [*draft.files(), SETTINGS]
    (draft.root / SETTINGS).write_text(json.dumps(settings, indent=1) + "\n", "utf-8")
    return tables
