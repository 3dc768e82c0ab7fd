"""The list of commands."""

from typing import Annotated

import typer

from tercet import __version__
from tercet.cli import (
    build,
    change,
    demo,
    evaluate,
    experiment,
    export,
    inspect,
    link,
    search,
    serve,
    study,
    synthesize,
)

app = typer.Typer(
    name="tercet",
    help="Search that learns what a collection means from the collection and your thesaurus.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tercet {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


app.command("demo")(demo.demo)
app.command("index")(build.index)
app.command("add")(change.add)
app.command("delete")(change.delete)
app.command("train")(change.train)
app.command("search")(search.search)
app.command("run")(search.run)
app.command("eval")(evaluate.evaluate)
app.command("experiment")(experiment.experiment)
app.command("synthesize")(synthesize.synthesize)
app.command("link")(link.link)
app.command("related")(inspect.related)
app.command("serve")(serve.serve)
app.add_typer(study.app, name="study")
app.command("export")(export.export)
app.command("info")(inspect.info)
app.command("check")(inspect.check)
