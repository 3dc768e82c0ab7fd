"""`tercet add`, `tercet delete` and `tercet train`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from tercet.cli import options
from tercet.cli.options import IndexPath, model_settings
from tercet.display import say

if TYPE_CHECKING:
    from tercet.index import Index


def add(
    index: IndexPath,
    sources: options.Sources,
    threads: options.Threads = None,
    encoding: options.Encoding = "utf-8",
    format: options.Format = None,
    id_field: options.IdField = None,
    title_field: options.TitleField = None,
    text_field: options.TextFields = None,
    date_order: options.DateOrder = None,
    moved: Annotated[
        bool, typer.Option("--moved", help="A folder is the indexed one of its name, moved.")
    ] = False,
) -> None:
    """Add documents. One whose id is there already replaces it."""
    from tercet.index import Index

    opened = Index.open(index)
    counts = opened.add(
        sources,
        threads=threads,
        moved=moved,
        encoding=encoding,
        format=format,
        id_field=id_field,
        title_field=title_field,
        text_fields=tuple(text_field or ()),
        date_order=date_order,
    )
    _report(opened, ", ".join(f"{name} {count:,}" for name, count in counts.items()).capitalize())


def delete(
    index: IndexPath,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The documents' ids.")],
) -> None:
    """Delete documents."""
    from tercet.index import Index

    opened = Index.open(index)
    _report(opened, f"Deleted {opened.delete(ids):,}")


def _report(index: "Index", done: str) -> None:
    say(f"{done}. Documents in the index: {len(index):,}.")
    if index.snapshot.changes()["retraining_due"]:
        say("Much has changed since the last training. Run `tercet train` on this index.")


def train(
    index: IndexPath,
    knowledge: options.Knowledge = None,
    annotations: options.Annotations = None,
    subjects: options.Subjects = None,
    mining: Annotated[
        bool | None, typer.Option("--mining/--no-mining", help="Mine terms from the documents.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help=options.MODELS)] = None,
    encoder: options.Encoder = None,
    epochs: options.Epochs = None,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    seed: options.Seed = None,
    settings: options.ModelSettings = None,
    encoding: options.Encoding = "utf-8",
    cluster: options.ClusterAddress = None,
) -> None:
    """Retrain and compact from the stored text. What is not given stays as it was."""
    from tercet.index import Index

    started, opened = time.monotonic(), Index.open(index)
    opened.train(
        knowledge=knowledge or (),
        annotations=annotations or (),
        subjects=subjects,
        mining=mining,
        model=model,
        encoder=encoder,
        epochs=epochs,
        seed=seed,
        settings=model_settings(settings),
        threads=threads,
        device=device,
        encoding=encoding,
    )
    size = f"{len(opened):,} documents in {time.monotonic() - started:.1f} s"
    if opened.collection.has_vectors:
        say(f"Trained on {size}.")
    else:
        say(f"Compacted {size}. This index has no model; --model tercet gives it one.")
