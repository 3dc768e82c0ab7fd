"""`tercet study`: create a cloud study, serve it to raters, and report on it."""

from pathlib import Path
from typing import Annotated

import typer

from tercet.cli.options import Encoding, IndexPath, Json
from tercet.cli.output import print_json
from tercet.cli.serve import Host, Port, Token
from tercet.display import say
from tercet.errors import import_extra

app = typer.Typer(
    help="Have people rank a synthetic document's word cloud among real ones.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="The study's folder.")]
_NAMED = 10


@app.command()
def create(
    folder: Folder,
    index: IndexPath,
    topics: Annotated[Path, typer.Argument(metavar="TOPICS", help="The queries.")],
    qrels: Annotated[Path, typer.Argument(metavar="QRELS", help="Their relevant documents.")],
    generator: Annotated[
        str | None, typer.Option(metavar="NAME", help="word-lstm, char-lstm or count.")
    ] = None,
    queries_per_job: Annotated[int, typer.Option(metavar="N", help="Queries in a job.")] = 4,
    raters: Annotated[int, typer.Option(metavar="N", help="Raters for each query.")] = 10,
    min_seconds: Annotated[
        float, typer.Option(metavar="N", help="The report drops jobs done faster than this.")
    ] = 20,
    hold_minutes: Annotated[
        float, typer.Option(metavar="N", help="After this, an abandoned job goes to others.")
    ] = 30,
    full_clouds: Annotated[
        bool,
        typer.Option(
            "--full-clouds",
            help="Up to 150 terms each, sized by count, as in the paper. "
            "Raters may then tell the synthetic cloud by its look.",
        ),
    ] = False,
    seed: Annotated[
        int, typer.Option(metavar="N", help="For the generator and the choice of documents.")
    ] = 0,
    device: Annotated[str | None, typer.Option(metavar="D", help="Such as cpu or cuda.")] = None,
    topic_field: Annotated[
        str, typer.Option(metavar="NAME", help="Such as title, desc or title+desc.")
    ] = "title",
    encoding: Encoding = "utf-8",
) -> None:
    """Make four clouds for each topic. Run it again to resume."""
    from tercet.evaluation.study.study import Study

    study = Study.create(
        folder,
        index,
        topics,
        qrels,
        generator=generator,
        seed=seed,
        device=device,
        topic_field=topic_field,
        encoding=encoding,
        queries_per_job=queries_per_job,
        raters=raters,
        min_seconds=min_seconds,
        hold_minutes=hold_minutes,
        full_clouds=full_clouds,
    )
    if left_out := study.left_out:
        named = ", ".join(left_out[:_NAMED]) + (", ..." if len(left_out) > _NAMED else "")
        say(f"Topics left out, for want of relevant documents: {len(left_out)} ({named})")
    say(
        f"The study is ready. Queries: {len(study.queries)}. Raters for each: {raters}. "
        f"Generator: {study.generator}.\nNext: tercet study serve {folder}"
    )


@app.command()
def serve(folder: Folder, port: Port = 8000, host: Host = "127.0.0.1", token: Token = None) -> None:
    """Serve the raters' page."""
    import_extra("tercet.web.study.app", "web", "The study's page").serve_study(
        folder, host, port, token
    )


@app.command()
def report(
    folder: Folder,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="Instead of FOLDER/report."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Print the mean rank so far, and write a page, figures and CSV files."""
    from tercet.evaluation.study.study import Study

    results = Study.open(folder).report(output)
    if as_json:
        print_json(results.todict())
    else:
        print("\n".join(results.summary()))
