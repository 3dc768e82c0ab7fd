"""`tercet search` and `tercet run`."""

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tercet.cli.options import (
    Count,
    Encoding,
    IndexPath,
    Json,
    RankerName,
    RankerSettings,
    ranker_settings,
)
from tercet.cli.output import print_json
from tercet.display import plain, say

if TYPE_CHECKING:
    from tercet.ranking.hits import Hit, Hits


def search(
    index: IndexPath,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="What to look for.")],
    k: Count = 10,
    ranker: RankerName = "tercet",
    settings: RankerSettings = None,
    json: Json = False,
) -> None:
    """Search an index."""
    from tercet.index import Index

    hits = Index.open(index).search(" ".join(query), k, ranker, **ranker_settings(ranker, settings))
    if hits.message:
        say(hits.message)
    if json:
        print_json({"hits": [hit.todict() for hit in hits], "message": hits.message})
    else:
        print_hits(hits)


def print_hits(hits: "Hits") -> None:
    for rank, hit in enumerate(hits, 1):
        title = typer.style(textwrap.shorten(plain(hit.title), 200), bold=True)
        label = typer.style(f"[{plain(hit.id)}] {hit.score:.3f}", dim=True)
        typer.echo(f"{rank:>2}. {title}  {label}" if hit.title else f"{rank:>2}. {label}")
        if hit.snippet and hit.snippet != hit.title:
            typer.echo(f"    {_highlighted(hit)}")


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
    settings: RankerSettings = None,
    tag: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the ranker.")] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Answer a file of topics, and write a TREC run."""
    from tercet.formats.runs import write_run
    from tercet.index import Index

    chosen = ranker_settings(ranker, settings)
    answers = Index.open(index).run(
        topics, k, ranker, topic_field=topic_field, encoding=encoding, **chosen
    )
    write_run(answers, output, tag or ranker)
    answered = sum(map(bool, answers.values()))
    say(f"Answered {answered:,} of {len(answers):,} topics in {output}.")
