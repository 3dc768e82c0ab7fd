"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from tercet.errors import InputError

IndexPath = Annotated[Path, typer.Argument(metavar="INDEX", help="The index's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Count = Annotated[int, typer.Option("-k", metavar="N", help="How many results.")]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="The files' encoding, such as utf-16 or cp1252.")
]
RankerName = Annotated[
    str, typer.Option("--ranker", metavar="NAME", help="tercet, bm25, ql, rm3 or semantic.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILTER", help="Such as 'year>=1999' or 'concept=Heart Diseases'. May be repeated."
    ),
]
RankerSettings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A ranker's setting, such as k1=0.9."),
]


def _join_cluster(context: typer.Context, address: str | None) -> None:
    if address is not None:
        from tercet.cluster import on_cluster

        context.with_resource(on_cluster(address))


ClusterAddress = Annotated[
    str | None,
    typer.Option(
        "--cluster", metavar="ADDRESS", callback=_join_cluster, help="A Dask scheduler to work on."
    ),
]
"""Takes effect by itself, for the whole command."""


def parse_settings(assignments: list[str] | None) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {assignment!r}.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings


def ranker_settings(ranker: str, assignments: list[str] | None) -> dict[str, str]:
    """Checked here, so that no name can be taken for another argument of the search."""
    from tercet.rankers import ranker_named

    settings = parse_settings(assignments)
    ranker_named(ranker, settings)
    return settings
