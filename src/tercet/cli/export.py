"""`tercet export`."""

from pathlib import Path
from typing import Annotated

import typer

from tercet.cli.options import IndexPath
from tercet.display import say


def export(
    index: IndexPath,
    kind: Annotated[str, typer.Argument(metavar="KIND", help="words, concepts or documents.")],
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="FILE", help="NumPy (.npz, .npy) or word2vec (.txt, .bin)."
        ),
    ],
) -> None:
    """Write an index's vectors in word2vec or NumPy form."""
    from tercet.index import Index

    names, _ = Index.open(index).export(kind, output)
    say(f"Wrote {len(names):,} vectors to {output}.")
