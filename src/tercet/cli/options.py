"""Arguments and options that several commands share."""

import json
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
    str,
    typer.Option(
        "--ranker",
        metavar="NAME",
        help="tercet, bm25, ql, rm3, semantic, rerank, expand-words, expand-concepts, "
        "expand-both, lm-qe or synthetic.",
    ),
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
Sources = Annotated[
    list[Path], typer.Argument(metavar="SOURCE...", help="Files or folders of documents.")
]
Knowledge = Annotated[
    list[str] | None,
    typer.Option(metavar="SOURCE", help="A thesaurus, 'wordnet' or 'none'. May be repeated."),
]
Annotations = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="Saved TagMe or Spotlight replies. May be repeated."),
]
Subjects = Annotated[str | None, typer.Option(metavar="FIELD", help="Holds subject headings.")]
Encoder = Annotated[
    str | None, typer.Option(metavar="MODEL", help="Add a sentence-transformers model.")
]
Epochs = Annotated[
    int | None, typer.Option(metavar="N", help="By default, follows the collection's size.")
]
Threads = Annotated[int | None, typer.Option(metavar="N", help="By default, all.")]
Device = Annotated[str, typer.Option(metavar="NAME", help="For the encoder: cpu or cuda.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="For training.")]
ModelSettings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A model setting, such as window=5."),
]
Format = Annotated[
    str | None, typer.Option(metavar="NAME", help="Where a file's name does not tell.")
]
IdField = Annotated[str | None, typer.Option(metavar="NAME", help="Holds the id.")]
TitleField = Annotated[str | None, typer.Option(metavar="NAME", help="Holds the title.")]
TextFields = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Holds text. May be repeated.")
]
DateOrder = Annotated[
    str | None, typer.Option(metavar="dmy|mdy", help="For a table's dates such as 01/02/2024.")
]
MODELS = "tercet, pv, sd2v, sd2vr or none."


def parse_settings(assignments: list[str] | None) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {assignment!r}.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings


def model_settings(assignments: list[str] | None) -> dict[str, object]:
    return {name: _value(name, text) for name, text in parse_settings(assignments).items()}


def _value(name: str, text: str) -> object:
    try:
        return json.loads(text.lower())
    except ValueError:
        raise InputError(f"{name} must be a number, true or false, not {text!r}.") from None


def ranker_settings(ranker: str, assignments: list[str] | None) -> dict[str, str]:
    """Checked here, so that no name can be taken for another argument of the search."""
    from tercet.rankers import ranker_named

    settings = parse_settings(assignments)
    ranker_named(ranker, settings)
    return settings
