"""`tercet info`, `tercet check` and `tercet related`."""

from dataclasses import asdict
from typing import Annotated

import typer

from tercet.cli.options import Count, IndexPath, Json
from tercet.cli.output import print_json, print_table
from tercet.display import plain, say


def info(index: IndexPath, json: Json = False) -> None:
    """Describe an index."""
    from tercet.index import Index

    facts = Index.open(index).info()
    if json:
        print_json(facts)
        return
    if training := facts.pop("training"):
        facts["model settings"] = training["settings"]
        losses = [f"{loss:.3f}" for loss in training["losses"]]
        facts["loss per epoch"] = losses if len(losses) <= 20 else [*losses[:5], "…", *losses[-5:]]
    for name, value in facts.items():
        if name != "overrides":
            print(f"{name.replace('_', ' '):<24}{plain(_readable(value))}")


def _readable(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name}={setting}" for name, setting in value.items()]
    if isinstance(value, list) or value is None:
        return ", ".join(map(str, value or ())) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else str(value)


def check(index: IndexPath) -> None:
    """Verify every checksum of an index."""
    from tercet.index import Index

    Index.open(index).check()
    print(f"{plain(str(index))} is whole.")


def related(
    index: IndexPath,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="Words or a term.")] = None,
    doc: Annotated[str | None, typer.Option(metavar="ID", help="A document, instead.")] = None,
    k: Count = 10,
    json: Json = False,
) -> None:
    """Show the nearest words, concepts and documents."""
    from tercet.index import Index

    found = Index.open(index).related(text, doc=doc, k=k)
    if not (found.words or found.concepts or found.documents):
        say("Nothing is related: training saw none of these words.")
    if json:
        print_json(asdict(found))
        return
    if found.words:
        print_table(["Cosine", "Word"], [(near.score, near.label) for near in found.words])
    for kind, neighbours in [("Concept", found.concepts), ("Document", found.documents)]:
        if neighbours:
            print()
            print_table(["Cosine", kind, ""], [(n.score, n.id, n.label[:100]) for n in neighbours])
