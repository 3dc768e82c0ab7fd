"""`tercet link`."""

import sys
from dataclasses import asdict, astuple
from typing import Annotated

import typer

from tercet.cli.options import Encoding, Json
from tercet.cli.output import print_json, print_table
from tercet.display import say
from tercet.errors import InputError


def link(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Or - for standard input.")],
    knowledge: Annotated[
        list[str],
        typer.Option(metavar="SOURCE", help="A thesaurus, 'wordnet' or an index. May be repeated."),
    ],
    language: Annotated[
        str, typer.Option(metavar="NAME", help="Such as german or de. An index has its own.")
    ] = "english",
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Find the concepts in a text."""
    from tercet import linking

    text = _standard_input() if text == "-" else text
    mentions = linking.link(text, knowledge, language=language, encoding=encoding)
    if as_json:
        print_json({"mentions": list(map(asdict, mentions))})
    elif mentions:
        print_table(["start", "end", "text", "concept", "label", "score"], map(astuple, mentions))
    else:
        say("No concepts found.")


def _standard_input() -> str:
    """Line ends stay as they are, so that offsets fit the original."""
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("Standard input is not UTF-8 text. Convert it, as iconv does.") from error
