"""`tercet search` and `tercet run`."""

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tercet.cli.options import (
    ClusterAddress,
    Count,
    Encoding,
    IndexPath,
    Json,
    RankerName,
    RankerSettings,
    Where,
    ranker_settings,
)
from tercet.cli.output import print_json
from tercet.display import plain, say
from tercet.errors import InputError

if TYPE_CHECKING:
    from tercet.ranking.hits import Hit, Hits


def search(
    index: IndexPath,
    query: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUERY", help='Words, a "phrase", +required, -excluded, prefix*.'),
    ] = None,
    k: Count = 10,
    ranker: RankerName = "tercet",
    where: Where = None,
    settings: RankerSettings = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the expanded query and each score's parts.")
    ] = False,
    relevant: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Expand from this document.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="TERM", help="Take out a word or a concept's id.")
    ] = None,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="TERM=N", help="Reweight a word or a concept.")
    ] = None,
    save_query: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the expanded query as JSON.")
    ] = None,
    query_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Search with a saved query, not QUERY.")
    ] = None,
    json: Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print a table for a spreadsheet.")] = False,
) -> None:
    """Search an index."""
    from tercet.index import Index
    from tercet.ranking.expanded import ExpandedQuery

    if (query is None) == (query_file is None):
        raise InputError("Give either a query or --query-file.")
    if csv and (json or explain):
        raise InputError("--csv cannot be combined with --json or --explain.")
    chosen: dict[str, Any] = ranker_settings(ranker, settings)
    opened = Index.open(index)

    def find(wanted: str | ExpandedQuery) -> "Hits":
        return opened.search(wanted, k, ranker, where=where, **chosen)

    hits = find(
        " ".join(query or ()).strip() if query_file is None else ExpandedQuery.load(query_file)
    )
    if relevant or drop or weight:
        weights = dict.fromkeys(drop or (), 0.0) | dict(map(_weight, weight or ()))
        edited = hits.expanded.mark_relevant(*relevant) if relevant else hits.expanded
        for term, amount in weights.items():
            edited = edited.reweight(term, amount)
        hits = find(edited)
    if save_query:
        hits.expanded.save(save_query)
    if hits.message:
        say(hits.message)
    if hits.suggestion:
        say(f"Did you mean: {plain(hits.suggestion)}")
    if csv:
        hits.write_csv(sys.stdout)
        return
    if json:
        print_json(hits.todict(explain=explain))
        return
    if explain:
        _print_explanation(hits.explain())
    print_hits(hits, parts=explain)


def _weight(assignment: str) -> tuple[str, float]:
    term, _, number = assignment.rpartition("=")
    try:
        return term, float(number if term else "")
    except ValueError:
        raise InputError(f"--weight takes TERM=NUMBER, not {assignment!r}.") from None


def _print_explanation(explanation: dict[str, Any]) -> None:
    query, labels = explanation["query"], explanation["labels"]
    lines = {
        "Words": [f"{word} {weight:g}" for word, weight in query["words"].items()],
        "Unknown": explanation["unknown"],
        "Concepts": [f"{label} [{concept}]" for concept, label in labels.items()],
        "Expansion": [f"{word} {weight:.3f}" for word, weight in query["expansion"].items()],
    }
    for name, entries in lines.items():
        if entries:
            print(
                textwrap.fill(plain(f"{name}: {', '.join(entries)}"), 100, subsequent_indent="  ")
            )
    print()


def print_hits(hits: "Hits", *, parts: bool = False) -> None:
    for rank, hit in enumerate(hits, 1):
        title = typer.style(textwrap.shorten(plain(hit.title), 200), bold=True)
        label = typer.style(f"[{plain(hit.id)}] {hit.score:.3f}", dim=True)
        typer.echo(f"{rank:>2}. {title}  {label}" if hit.title else f"{rank:>2}. {label}")
        if hit.snippet and hit.snippet != hit.title:
            typer.echo(f"    {_highlighted(hit)}")
        if parts:
            shares = (f"{name} {share:.3f}" for name, share in hit.parts.items() if share)
            typer.secho(f"    = {' + '.join(shares)}", dim=True)


def _highlighted(hit: "Hit") -> str:
    text = plain(hit.snippet)
    for start, end in reversed(hit.highlights):
        word = text[start:end]
        marked = typer.style(word, fg="yellow", bold=True) if sys.stdout.isatty() else f"**{word}**"
        text = text[:start] + marked + text[end:]
    return text


def run(
    index: IndexPath,
    topics: Annotated[Path, typer.Argument(metavar="TOPICS", help="TREC or BEIR topics.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="RUN", help="The TREC run to write.")
    ],
    ranker: RankerName = "tercet",
    k: Count = 1000,
    topic_field: Annotated[
        str, typer.Option(metavar="NAME", help="Such as title, desc or title+desc.")
    ] = "title",
    where: Where = None,
    operators: Annotated[
        bool, typer.Option("--operators", help="Obey quotes, + and - signs and stars in topics.")
    ] = False,
    settings: RankerSettings = None,
    rerank: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Reorder this TREC run's hits.")
    ] = None,
    run_weight: Annotated[
        float | None, typer.Option(metavar="N", help="The share of that run's scores, 0 to 1.")
    ] = None,
    tag: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the ranker.")] = None,
    encoding: Encoding = "utf-8",
    cluster: ClusterAddress = None,
) -> None:
    """Answer a file of topics, and write a TREC run."""
    from tercet.formats.runs import write_run
    from tercet.index import Index

    if output.is_file() and topics.is_file() and output.samefile(topics):
        raise InputError(f"The run would overwrite its topics, {topics}. Give -o another name.")
    chosen: dict[str, Any] = ranker_settings(ranker, settings)
    chosen |= {"where": where, "operators": operators}
    answers = Index.open(index).run(
        topics,
        k,
        ranker,
        topic_field=topic_field,
        encoding=encoding,
        rerank=rerank,
        run_weight=run_weight,
        **chosen,
    )
    write_run(answers, output, tag or ranker)
    answered = sum(map(bool, answers.values()))
    say(f"Answered {answered:,} of {len(answers):,} topics in {output}.")
