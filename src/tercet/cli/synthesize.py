"""`tercet synthesize`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tercet.cli.options import ClusterAddress, Encoding, IndexPath, Json
from tercet.cli.output import print_json
from tercet.display import plain, say
from tercet.errors import InputError

if TYPE_CHECKING:
    from tercet.synthesis.document import Synthesis

_SHOWN_TERMS = 30
_SHOWN_CHARACTERS = 500


def synthesize(
    index: IndexPath,
    query: Annotated[
        list[str] | None, typer.Argument(metavar="QUERY", help="What to write about.")
    ] = None,
    generator: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="word-lstm (the default), char-lstm or count."),
    ] = None,
    cloud: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the cloud, as .svg or .png.")
    ] = None,
    doc: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Learn from this, not from the hits.")
    ] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many hits to learn from.")] = 10,
    where: Annotated[
        list[str] | None, typer.Option(metavar="FILTER", help="Only hits with, say, year>=1999.")
    ] = None,
    term: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Show the passages behind a term.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another gives another text.")] = 0,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="cpu or cuda. By default, a GPU if any.")
    ] = None,
    topics: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answer these topics, not QUERY.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FOLDER", help="For --topics. Run again to resume."),
    ] = None,
    qrels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Learn from each topic's relevant ones.")
    ] = None,
    stand_in: Annotated[
        bool, typer.Option("--stand-in", help="Rank clouds by the automatic stand-in for raters.")
    ] = False,
    topic_field: Annotated[
        str, typer.Option(metavar="NAME", help="Such as title, desc or title+desc.")
    ] = "title",
    encoding: Encoding = "utf-8",
    json: Json = False,
    cluster: ClusterAddress = None,
) -> None:
    """Write a document for a query, with its word cloud and a cited brief."""
    from tercet.index import Index
    from tercet.synthesis.cloud import cloud_format

    if (query is None) == (topics is None):
        raise InputError("Give either a query or --topics.")
    if topics is None:
        _refuse("a query", {"-o": output, "--qrels": qrels, "--stand-in": stand_in})
        if cloud:
            cloud_format(cloud)  # before any long training
        synthesis = Index.open(index).synthesize(
            " ".join(query or ()), generator=generator, documents=doc, k=k, seed=seed,
            device=device, where=where or (),
        )  # fmt: skip
        _report(synthesis, term or [], json=json)
        if cloud and synthesis.sources:
            synthesis.cloud.save(cloud)
        return

    from tercet.formats.qrels import read_qrels
    from tercet.formats.topics import read_topics
    from tercet.synthesis.batch import write_batch
    from tercet.synthesis.generators import generator_named

    _refuse("--topics", {"--cloud": cloud, "--doc": doc, "--term": term, "--where": where})
    opened, queries = Index.open(index), read_topics(topics, topic_field, encoding)
    judgements = None if qrels is None else read_qrels(qrels, encoding)
    if stand_in and judgements is not None and output is None:
        from tercet.evaluation.stand_in import stand_in as rate

        rated = rate(opened, queries, judgements, generator=generator, seed=seed, device=device)
        if json:
            print_json({"raters": "automatic stand-in", "mean_rank": rated.mean_rank} | vars(rated))
        else:
            print(
                f"By the automatic stand-in for raters, {rated.generator} has a mean rank of "
                f"{rated.mean_rank:.2f} over {len(rated.ranks):,} topics. Chance is 2.5."
            )
    elif output is not None and not stand_in:
        chosen = generator_named(generator, seed, device)
        hits = {topic: opened.search(text, k) for topic, text in queries.items()}
        written = write_batch(opened.collection, chosen, hits, output.expanduser(), judgements)
        say(f"Wrote {len(written):,} of {len(queries):,} topics to {output}.")
        if json:
            print_json({"written": written})
    else:
        raise InputError("--topics needs either -o FOLDER, or --stand-in with --qrels.")


def _refuse(mode: str, options: dict[str, object]) -> None:
    for name, given in options.items():
        if given:
            raise InputError(f"{name} does not go with {mode}. Leave it out.")


def _report(synthesis: "Synthesis", terms: list[str], *, json: bool) -> None:
    if synthesis.message:
        say(synthesis.message)
    passages = {term: synthesis.passages(term) for term in terms}
    if json:
        asked = {term: [passage._asdict() for passage in found] for term, found in passages.items()}
        print_json(synthesis.todict() | ({"passages": asked} if asked else {}))
    elif synthesis.sources:
        brief = [f"{sentence} [{document}]" for sentence, document in synthesis.brief]
        _section("Brief, quoted from the sources", brief)
        _section("Terms", [", ".join(term.term for term in synthesis.terms[:_SHOWN_TERMS])])
        for term, found in passages.items():
            _section(f"Passages with {term}", [f"{text} [{document}]" for document, text in found])
        more = " … (--json has it all)" if len(synthesis.text) > _SHOWN_CHARACTERS else ""
        _section(synthesis.notice, [synthesis.text[:_SHOWN_CHARACTERS] + more])


def _section(heading: str, paragraphs: list[str]) -> None:
    typer.secho(plain(heading), bold=True)
    for paragraph in paragraphs:
        text = " ".join(plain(paragraph).split())
        print(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    "))
    print()
