"""`tercet index`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from tercet.cli import options
from tercet.cli.options import ClusterAddress, Encoding, model_settings
from tercet.display import say


def index(
    sources: options.Sources,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="INDEX", help="A new folder for the index.")
    ],
    knowledge: options.Knowledge = None,
    annotations: options.Annotations = None,
    subjects: options.Subjects = None,
    mining: Annotated[bool, typer.Option(help="Mine terms from the documents.")] = True,
    model: Annotated[str, typer.Option(metavar="NAME", help=options.MODELS)] = "tercet",
    language: Annotated[
        str, typer.Option(metavar="NAME", help="Such as german or de.")
    ] = "english",
    encoder: options.Encoder = None,
    epochs: options.Epochs = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    seed: options.Seed = None,
    settings: options.ModelSettings = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an index.")] = False,
    encoding: Encoding = "utf-8",
    format: options.Format = None,
    id_field: options.IdField = None,
    title_field: options.TitleField = None,
    text_field: options.TextFields = None,
    date_order: options.DateOrder = None,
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
        settings=model_settings(settings),
        threads=threads,
        device=device,
        overwrite=overwrite,
        encoding=encoding,
        format=format,
        id_field=id_field,
        title_field=title_field,
        text_fields=tuple(text_field or ()),
        date_order=date_order,
    )
    documents = f"{len(built):,} document{'s' * (len(built) != 1)}"
    say(f"Indexed {documents} into {output} in {time.monotonic() - started:.1f} s.")
