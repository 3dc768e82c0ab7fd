"""`tercet eval`: score runs against relevance judgements."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tercet.cli.options import Json
from tercet.cli.output import plain, print_json, print_table

if TYPE_CHECKING:
    from tercet.evaluation.scoring import Evaluation
    from tercet.evaluation.significance import Comparison

Results = dict[str, "Evaluation"]
Comparisons = dict[str, dict[str, "Comparison"]]


def evaluate(
    qrels: Annotated[
        str, typer.Argument(metavar="QRELS", help="TREC or BEIR judgements, or a BEIR folder.")
    ],
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="Runs in TREC form.")],
    measures: Annotated[
        list[str] | None,
        typer.Option(
            "--measure",
            "-m",
            help="Such as AP, nDCG@10, P@10, R@1000, RR or 'AP(rel=2)'. Repeat for several.",
        ),
    ] = None,
    per_query: Annotated[
        bool, typer.Option("--per-query", "-q", help="Show each topic's values too.")
    ] = False,
    baseline: Annotated[
        str | None, typer.Option(metavar="RUN", help="Test the other runs against this one.")
    ] = None,
    test: Annotated[str, typer.Option(help="The paired test: t or randomisation.")] = "t",
    encoding: Annotated[str, typer.Option(help="The encoding of the files.")] = "utf-8",
    json: Json = False,
) -> None:
    """Score runs against relevance judgements, and test their differences."""
    from tercet.evaluation import scoring, significance
    from tercet.evaluation.measures import DEFAULT_MEASURES
    from tercet.formats.qrels import read_qrels

    if baseline is not None:
        # The baseline may also be among the runs, under another spelling of its path.
        place = Path(baseline).resolve()
        baseline = next((run for run in runs if Path(run).resolve() == place), baseline)
        runs = [baseline, *runs]
    judgements = read_qrels(qrels, encoding)
    results = {
        run: scoring.evaluate(judgements, run, measures or DEFAULT_MEASURES, encoding=encoding)
        for run in dict.fromkeys(runs)
    }
    comparisons: Comparisons = {}
    if baseline is not None:
        others = {run: result for run, result in results.items() if run != baseline}
        comparisons = significance.compare(results[baseline], others, test)

    for run, result in results.items():
        for caveat in result.caveats():
            print(plain(f"{run}: {caveat}"), file=sys.stderr)
    if json:
        print_json(as_json(results, comparisons, per_query))
        return
    _print_values(results, per_query)
    if comparisons:
        print()
        print(plain(f"Against {baseline}, by a two-sided paired {test} test:"))
        _print_comparisons(comparisons)


def as_json(results: Results, comparisons: Comparisons, per_query: bool) -> dict[str, Any]:
    report: dict[str, dict[str, Any]] = {run: dict(result.means) for run, result in results.items()}
    if per_query:
        for run, result in results.items():
            report[run]["per_query"] = result.per_query
    for run, by_measure in comparisons.items():
        report[run]["against_baseline"] = {name: asdict(it) for name, it in by_measure.items()}
    return report


def _print_values(results: Results, per_query: bool) -> None:
    first = next(iter(results.values()))
    if per_query:
        rows = (
            [run, topic, *(values[topic] for values in result.per_query.values())]
            for run, result in results.items()
            for topic in result.topics
        )
        print_table(["run", "topic", *first.means], rows)
        print()
    means = ([run, len(result.topics), *result.means.values()] for run, result in results.items())
    print_table(["run", "topics", *first.means], means)


def _print_comparisons(comparisons: Comparisons) -> None:
    headers = ["run", "measure", "difference", "better", "equal", "worse", "p", "p (Holm)"]
    rows = (
        [run, name, f"{it.difference:+.4f}", it.better, it.equal, it.worse, _p(it.p), _p(it.p_holm)]
        for run, by_measure in comparisons.items()
        for name, it in by_measure.items()
    )
    print_table(headers, rows)


def _p(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"
