"""`tercet eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tercet.cli.options import Encoding, Json
from tercet.cli.output import print_json, print_table
from tercet.display import say


def evaluate(
    qrels: Annotated[Path, typer.Argument(metavar="QRELS", help="TREC or BEIR judgements.")],
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="TREC runs.")],
    measure: Annotated[
        list[str] | None, typer.Option("-m", "--measure", metavar="NAME", help="Such as nDCG@10.")
    ] = None,
    per_query: Annotated[bool, typer.Option("--per-query", help="Show each topic too.")] = False,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Score runs against relevance judgements."""
    from tercet.evaluation import scoring
    from tercet.evaluation.measures import DEFAULT_MEASURES

    measures = measure or DEFAULT_MEASURES
    results = {str(run): scoring.evaluate(qrels, run, measures, encoding=encoding) for run in runs}
    for name, result in results.items():
        if result.unanswered:
            say(f"{name} leaves {len(result.unanswered)} topics unanswered; they count as zero.")
        if not result.judged_hits:
            say(f"No hit in {name} is judged. Check that its document ids are the qrels' own.")
    if json:
        content: dict[str, Any] = {name: dict(result.means) for name, result in results.items()}
        for name, result in results.items() if per_query else ():
            content[name]["per_query"] = result.per_query
        print_json(content)
        return
    names, rows = list(next(iter(results.values())).means), []
    for name, result in results.items():
        for topic in result.per_query[names[0]] if per_query else ():
            rows.append([name, topic, *(result.per_query[m][topic] for m in names)])
        rows.append([name, "all", *result.means.values()])
    print_table(["Run", "Topic", *names], rows)
