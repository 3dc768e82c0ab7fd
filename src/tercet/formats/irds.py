"""`irds:NAME`: the documents, topics and qrels of a dataset of ir_datasets."""

from collections.abc import Iterator
from typing import Any

from tercet.errors import InputError, import_extra
from tercet.formats.options import ReadOptions

PREFIX = "irds:"

_LONGEST_METADATA = 2000


def is_dataset(source: object) -> bool:
    return str(source).startswith(PREFIX)


def items(source: object, kind: str) -> Iterator[Any]:
    """A dataset's named tuples of one kind: "docs", "queries" or "qrels"."""
    ir_datasets = import_extra("ir_datasets", "irds", f"Reading {source}")
    name = str(source).removeprefix(PREFIX).replace("\\", "/")
    try:
        dataset = ir_datasets.load(name)
    except KeyError:
        raise InputError(
            f"ir_datasets has no dataset {name!r}. Its catalogue is at https://ir-datasets.com."
        ) from None
    if not getattr(dataset, f"has_{kind}")():
        parts = [other for other in ir_datasets.registry if other.startswith(f"{name}/")]
        raise InputError(
            f"{source} has no {kind}. Name a dataset that has"
            + (f", perhaps one of: {', '.join(parts[:8])}." if parts else ".")
        )
    try:
        yield from getattr(dataset, f"{kind}_iter")()
    except Exception as error:  # downloads, licensed files to be copied in, checksums
        raise InputError(
            f"ir_datasets could not supply the {kind} of {name!r} ({error}). "
            "Check the network, and the dataset's access notes at https://ir-datasets.com."
        ) from error


def dataset_records(source: object, options: ReadOptions) -> Iterator[dict[str, Any]]:
    """Each document with its title apart, the text that its dataset ranks on, and short fields."""
    for item in items(source, "docs"):
        fields = {name: it for name, it in item._asdict().items() if not isinstance(it, bytes)}
        fields.pop("marked_up_doc", None)
        if options.text_fields or not hasattr(item, "default_text"):
            yield fields
            continue
        title, text = fields.pop("title", None) or "", item.default_text()
        if not isinstance(fields.get("text"), str) or fields["text"] != text:
            text = text.removeprefix(title).strip()
        named = {
            str(name): fields[name]
            for name in (options.id_field, options.title_field)
            if name in fields
        }
        record = {"doc_id": fields.pop("doc_id"), "title": title, "text": text, **named}
        short = {name: it for name, it in fields.items() if len(str(it)) <= _LONGEST_METADATA}
        searched = ("text", "body", "abstract", "contents", *named)
        yield record | {
            "metadata": {name: it for name, it in short.items() if name not in searched}
        }
