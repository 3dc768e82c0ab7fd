"""`tercet index`."""

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from tercet.cli.options import ClusterAddress, Encoding, parse_settings
from tercet.display import say
from tercet.errors import InputError


def index(
    sources: Annotated[
        list[Path], typer.Argument(metavar="SOURCE...", help="Files or folders of documents.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="INDEX", help="A new folder for the index.")
    ],
    knowledge: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE", help="A thesaurus, 'wordnet' or 'none'. May be repeated."),
    ] = None,
    annotations: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Saved TagMe or Spotlight replies. May be repeated."),
    ] = None,
    subjects: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Holds subject headings.")
    ] = None,
    mining: Annotated[bool, typer.Option(help="Mine terms from the documents.")] = True,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="tercet, pv, sd2v, sd2vr or none.")
    ] = "tercet",
    language: Annotated[
        str, typer.Option(metavar="NAME", help="Such as german or de.")
    ] = "english",
    encoder: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Add a sentence-transformers model.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help="By default, follows the collection's size.")
    ] = None,
    threads: Annotated[int | None, typer.Option(metavar="N", help="By default, all.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="For training.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A model setting, such as window=5."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an index.")] = False,
    encoding: Encoding = "utf-8",
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where a file's name does not tell.")
    ] = None,
    id_field: Annotated[str | None, typer.Option(metavar="NAME", help="Holds the id.")] = None,
    title_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="Holds the title.")
    ] = None,
    text_field: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Holds text. May be repeated.")
    ] = None,
    cluster: ClusterAddress = None,
) -> None:
    """Index documents and train their vectors."""
    from tercet.index import Index

    started = time.monotonic()
    built = Index.build(
        sources,
        output,
        knowledge=knowledge or (),
        annotations=annotations or (),
        subjects=subjects,
        mining=mining,
        model=model,
        language=language,
        encoder=encoder,
        epochs=epochs,
        seed=seed,
        settings={name: _value(name, text) for name, text in parse_settings(settings).items()},
        threads=threads,
        overwrite=overwrite,
        encoding=encoding,
        format=format,
        id_field=id_field,
        title_field=title_field,
        text_fields=tuple(text_field or ()),
    )
    say(f"Indexed {len(built):,} documents into {output} in {time.monotonic() - started:.1f} s.")


def _value(name: str, text: str) -> object:
    try:
        return json.loads(text.lower())
    except ValueError:
        raise InputError(f"{name} must be a number, true or false, not {text!r}.") from None
