"""`tercet demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from tercet.cli.search import print_hits
from tercet.display import plain, say


def demo(
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="INDEX", help="Keep the index here.")
    ] = None,
) -> None:
    """Index Python's own docstrings and show a few searches."""
    from tercet.demo import QUERIES, build_demo

    say("Indexing the docstrings of this Python's standard library.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        index = build_demo(output or Path(scratch, "demo"))
        for query in QUERIES:
            hits, near = index.search(query, k=3), index.related(query, k=4)
            typer.secho(f"\nSearch: {query}", fg="cyan", bold=True)
            if hits.concepts:
                print(plain(f"Its concepts: {', '.join(hits.concepts)}"))
            print(plain(f"Related concepts: {', '.join(c.label for c in near.concepts)}"))
            print_hits(hits)
    if output:
        say(f'\nTry your own: tercet search {output} "parse a date"')
    else:
        say("\nTo keep this index and search it yourself: tercet demo -o demo-index")
