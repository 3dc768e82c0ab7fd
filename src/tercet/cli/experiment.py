"""`tercet experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from tercet.cli.options import Encoding, IndexPath, Json
from tercet.cli.output import print_json, print_table
from tercet.display import say


def experiment(
    index: IndexPath,
    topics: Annotated[Path, typer.Argument(metavar="TOPICS", help="TREC or BEIR topics.")],
    qrels: Annotated[Path, typer.Argument(metavar="QRELS", help="TREC or BEIR judgements.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FOLDER", help="For the report and the runs.")
    ],
    ranker: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Such as rm3, bm25:k1=0.9:b=0.4 or, to be tuned, ql:mu=100,1000. "
            "By default: bm25, rm3 and tercet.",
        ),
    ] = None,
    run: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A TREC run from elsewhere.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        typer.Option("-m", "--measure", metavar="NAME", help="Settings are tuned on the first."),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default bm25, or else the first ranker.")
    ] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Cross-validate each ranker's usual settings.")
    ] = False,
    test: Annotated[
        str, typer.Option(metavar="NAME", help="The paired test: t or randomisation.")
    ] = "t",
    k: Annotated[int, typer.Option("-k", metavar="N", help="Hits for each topic.")] = 1000,
    seed: Annotated[int, typer.Option(metavar="N", help="For folds, training and triplets.")] = 0,
    topic_field: Annotated[
        str, typer.Option(metavar="NAME", help="Such as title, desc or title+desc.")
    ] = "title",
    encoding: Encoding = "utf-8",
    paper: Annotated[
        bool, typer.Option("--paper", help="Add the tri-partite paper's whole evaluation.")
    ] = False,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help="For the paper's models: 10 to 30, by size.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(metavar="N", help="To train them. One, the default, repeats.")
    ] = None,
    figure_topic: Annotated[
        str | None, typer.Option(metavar="ID", help="The topic of the paper's Figure 2.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier experiment in the folder.")
    ] = False,
    json: Json = False,
) -> None:
    """Compare rankers and runs, and write a report."""
    from tercet.evaluation import experiments
    from tercet.evaluation.report.content import Number

    done = experiments.experiment(
        index,
        topics,
        qrels,
        output,
        rankers=ranker or (),
        runs=run or (),
        measures=measure or (),
        baseline=baseline,
        tune=tune,
        test=test,
        k=k,
        seed=seed,
        topic_field=topic_field,
        encoding=encoding,
        paper=paper,
        epochs=epochs,
        threads=threads,
        figure_topic=figure_topic,
        overwrite=overwrite,
    )
    if json:
        from tercet.cli.evaluate import as_json

        print_json(as_json(done.results, done.comparisons, per_query=False))
    else:
        table, marks = done.tables["results"], {1: " +", 0: "", -1: " -"}
        rows = (
            [cell.text + marks[cell.sign] if isinstance(cell, Number) else cell for cell in row]
            for row in table.rows
        )
        print_table(table.header, rows)
        say(f"+ and - mark a significant difference from {done.baseline}.")
    say(f"The report is {done.report}.")
