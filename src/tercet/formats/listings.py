"""Qrels and runs as lines, also where they were saved as a table with a header or commas."""

from collections.abc import Collection, Generator, Iterator, Sequence
from itertools import chain, islice

from tercet.errors import InputError
from tercet.formats import tables
from tercet.formats.columns import escape, unescape
from tercet.formats.fields import fold
from tercet.formats.files import FilePath, as_text, lines_of, open_binary
from tercet.formats.tables import Row

_TOPIC = {"qid", "queryid", "query", "topic", "topicid", "topicno", "qno"}
_DOCUMENT = {"docid", "docno", "doc", "document", "documentid", "corpusid", "pid", "did", "id"}
_SAMPLE = 20


def listing(
    path: FilePath, encoding: str, values: Sequence[str], layout: str
) -> Generator[tuple[int, str], None, None]:
    """Numbered lines in TREC's form.

    A header picks a table's topic, document and value, whose column has one of the names in
    `values`. `layout` makes a line of the three.
    """
    with open_binary(path) as stream:
        if tables.is_workbook(stream.peek()):
            from tercet.formats.workbooks import only_table

            yield from _lines(iter(only_table(stream, path)), values, layout, path)
            return
        with as_text(stream, path, encoding) as text:
            lines = lines_of(text, path)
            sample = list(islice(lines, _SAMPLE))
            if _is_table(sample, values):
                yield from _lines(tables.rows_in(chain(sample, lines), path), values, layout, path)
            else:
                yield from enumerate(chain(sample, lines), 1)


def _is_table(sample: list[str], values: Sequence[str]) -> bool:
    lines = [line for line in sample if line.strip() and not line.startswith("#")]
    for separator in "\t,;":
        rows = [[cell.strip('" \n') for cell in line.split(separator)] for line in lines]
        if any(_columns(row, values) for row in rows):
            return True
        # An id may hold commas, but a line of TREC's has a space before the first.
        wide = [row for row in rows if len(row) > 2 and len(row[0].split()) == 1]
        if separator != "\t" and 2 * len(wide) > len(rows):
            return True
    return False


def _columns(header: list[str], values: Sequence[str]) -> list[int] | None:
    names = list(map(fold, header))
    # PyTerrier's frames hold the query's text beside its id.
    topics = _TOPIC - {"query"} if len(_TOPIC.intersection(names)) > 1 else _TOPIC
    documents = {"docno"} if "docno" in names else _DOCUMENT
    wanted: list[Collection[str]] = [topics, documents, [it for it in values if it in names][:1]]
    found = [next((n for n, name in enumerate(names) if name in it), -1) for it in wanted]
    return None if -1 in found else found


def _lines(
    rows: Iterator[Row], values: Sequence[str], layout: str, path: FilePath
) -> Iterator[tuple[int, str]]:
    sample = list(islice(rows, _SAMPLE))
    start = next((n for n, (_, row) in enumerate(sample) if _columns(row, values)), None)
    header = [] if start is None else sample[start][1]
    columns = _columns(header, values)
    for line, row in chain(sample if start is None else sample[start:], rows):
        if row == header:
            continue
        if not columns:
            yield line, "\t".join(escape(unescape(cell)) for cell in row)
            continue
        topic, document, value = (row[column] if column < len(row) else "" for column in columns)
        if not (topic and document and value) or any(row[len(header) :]):
            raise InputError(
                f"{path}, line {line}: the row does not fit the header, {', '.join(header)}. "
                "Fill in its cells, or remove it."
            )
        ids = escape(unescape(topic)), escape(unescape(document))
        yield line, layout.format(*ids, escape(value.replace(",", ".")))
