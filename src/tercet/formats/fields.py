"""From records with named fields, such as JSON objects and dicts, to documents."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Integral, Real
from os import PathLike
from typing import Any, NamedTuple

import orjson

from tercet.errors import InputError
from tercet.formats.options import NotDocumentsError, Reading, ReadOptions
from tercet.formats.records import Document

ID_NAMES = (
    "id",
    "_id",
    "doc_id",
    "docno",
    "document_id",
    "cord_uid",
    "eid",
    "article_id",
    "paper_id",
    "record_id",
    "identifier",
    "pid",
    "pmid",
    "uid",
)
TITLE_NAMES = ("title", "headline", "article_title", "document_title", "question", "subject")
TEXT_NAMES = (
    "abstract",
    "abstract_note",
    "summary",
    "description",
    "text",
    "contents",
    "content",
    "body",
    "passage",
    "full_text",
    "page_content",
    "answer",
)
_REMARK_NAMES = ("notes", "note", "comments", "comment", "remarks", "details", "message")
"""Text where a record has no other. Beside an abstract, they are not what it is about."""
_OF_A_HIT = frozenset(("id", "score", "title", "snippet"))

_NO_ID = "none"
_PROSE_WORDS = 20
_MOST_LAYOUTS = 1000
_EXACT_FLOATS = 2**53


class _Layout(NamedTuple):
    id: Any
    title: Any
    texts: list[Any]
    others: list[Any]


class FieldMapper:
    """Makes documents of one source's records, deciding once for each set of field names."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._layouts: dict[tuple[Any, ...], _Layout] = {}
        self._has_ids: bool | None = None
        named = (options.title_field, *options.text_fields)
        self._never_seen = [name for name in named if name]

    def document(self, record: Mapping[Any, Any], origin: str) -> Document:
        layout = self._layouts.get(tuple(record)) or self._lay_out(record, origin)
        id_key, title_key, text_keys, other_keys = layout
        title = "" if title_key is None else record[title_key]
        if type(title) is not str:
            title = text_of(title, title_key, origin)
        if len(text_keys) != 1 or type(text := record[text_keys[0]]) is not str:
            parts = (text_of(record[key], key, origin) for key in text_keys)
            text = "\n\n".join(filter(None, parts))
            if not text_keys and not self._options.text_fields:
                text = _remarks(record, layout, origin)
        metadata = {}
        for key in other_keys:
            if key != "metadata":
                metadata[key] = record[key]
            elif isinstance(nested := record[key], dict):
                metadata = nested | metadata
            elif nested is not None:
                metadata[key] = nested
        if id_key is None:
            identifier = content_id(metadata, title, text)
        elif type(identifier := record[id_key]) is not str or not identifier:
            identifier = id_of(identifier, origin)
        return Document(identifier, text, title, metadata, origin)

    def metadata_keys(self, names: Sequence[str]) -> list[Any]:
        return _layout(dict.fromkeys(names), self._options).others

    def finish(self, source: Reading) -> None:
        """Refuse a field that the user named and no record had, which is likely misspelt."""
        if self._layouts and self._never_seen:
            raise InputError(
                f"No record of {source.path} has a field {self._never_seen[0]!r}. The first has "
                f"{_listed(next(iter(self._layouts)))}. Check --title-field and --text-field."
            )
        wanted = self._options.id_field or self._options.known_fields.get("id_field") == _NO_ID
        if self._has_ids is False and not wanted:
            source.note(
                "no field holds ids, so each was made from its record's content: an edited "
                "record counts as a new one. --id-field names a field to use instead"
            )

    def _lay_out(self, record: Mapping[Any, Any], origin: str) -> _Layout:
        layout, named = _layout(record, self._options), self._options.id_field
        has_id = layout.id is not None
        if not layout.texts and _OF_A_HIT.issubset(record):
            raise NotDocumentsError(
                f"{origin}: these are a search's hits, which would replace the documents that "
                "they name. To index them all the same, give --text-field snippet."
            )
        if self._has_ids is None:
            self._has_ids = has_id
        if not has_id and (self._has_ids or named not in (None, _NO_ID)):
            raise InputError(
                f"{origin}: the record has no {named or 'id'} field, only "
                f"{_listed(record)}. Add one, or name the field that holds ids with --id-field."
            )
        if not (has_id or layout.texts or layout.title is not None):
            raise NotDocumentsError(
                f"{origin}: the record has no id and no text field, only {_listed(record)}. "
                "Name them with --id-field and --text-field."
            )
        self._never_seen = [name for name in self._never_seen if not keys_named([name], record)]
        if len(self._layouts) < _MOST_LAYOUTS:
            self._layouts[tuple(record)] = layout
        return layout


def _layout(record: Mapping[Any, Any], options: ReadOptions) -> _Layout:
    for option, known in options.known_fields.items():
        names = known if option == "text_fields" else [known]
        if not getattr(options, option) and (known == _NO_ID or keys_named(names, record)):
            options = replace(options, **{option: known})
    ids = keys_named([options.id_field] if options.id_field else ID_NAMES, record)
    titles = keys_named([options.title_field] if options.title_field else TITLE_NAMES, record)
    texts = keys_named(options.text_fields or TEXT_NAMES, record)
    if options.text_fields and not options.title_field:
        titles = [key for key in titles if key not in texts]
    elif not options.text_fields:
        texts = [key for key in texts if key not in titles]
    used = (*ids[:1], *titles[:1], *texts)
    others = [key for key in record if key not in used]
    return _Layout(ids[0] if ids else None, titles[0] if titles else None, texts, others)


def content_id(fields: Mapping[Any, Any], *texts: str) -> str:
    """An id that only an equal record has. A row's number would replace another table's row."""
    described = sorted(ascii((fold(name), it)) for name, it in fields.items() if str(it))
    content = "\0".join((*texts, *described)).encode(errors="surrogatepass")
    return hashlib.blake2b(content, digest_size=8).hexdigest()


def keys_named(names: Sequence[str], record: Mapping[Any, Any]) -> list[Any]:
    """The record's keys with these names, in any letter case and in the names' order."""
    keys = {fold(key): key for key in reversed(list(record))}
    found = (name if name in record else keys.get(fold(name)) for name in names)
    return list(dict.fromkeys(key for key in found if key is not None))


def fold(name: object) -> str:
    """A field's name without case or word breaks: DocID, doc_id and "Doc id" are one."""
    return "".join(str(name).lower().replace("_", " ").replace("-", " ").split())


def _listed(keys: Iterable[Any]) -> str:
    return ", ".join(map(repr, list(keys)[:20])) or "nothing"


def _remarks(record: Mapping[Any, Any], layout: _Layout, origin: str) -> str:
    """A record may be a bare title, but not if its text is there under an unusual name."""
    keys = [key for key in keys_named(_REMARK_NAMES, record) if key in layout.others]
    keys = [key for key in keys if isinstance(record[key], str)]
    fewest = 1 if layout.title is None and not keys else _PROSE_WORDS
    words = {key: len(str(record[key] or "").split()) for key in layout.others if key not in keys}
    words.pop("metadata", None)
    if words and words[longest := max(words, key=words.__getitem__)] >= fewest:
        raise (NotDocumentsError if layout.title is None else InputError)(
            f"{origin}: the record has no text field, only {_listed(record)}. "
            f"Name the field to search, as in --text-field {longest}."
        )
    return "\n\n".join(record[key] for key in keys if record[key])


def id_of(value: object, origin: str) -> str:
    """An id as a string. A whole number is its digits, also where a table made it a float."""
    if isinstance(value, str) and value:
        return str(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_FLOATS:
        return str(int(value))
    raise InputError(
        f"{origin}: {value!r:.80} cannot be an id. Give each record an id that is a string, "
        "or have ids made with --id-field none."
    )


def text_of(value: object, name: object, origin: str) -> str:
    """A field as text. A missing value is empty, and a list is its paragraphs."""
    if _is_missing(value):
        return ""
    if isinstance(value, str | Real):
        return str(value)
    parts = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(parts, list | tuple) and all(isinstance(part, str) for part in parts):
        return "\n".join(parts)
    raise InputError(
        f"{origin}: the field {name!r} holds {value!r:.80}, which is not text. "
        "Make it a string, or name other fields with --title-field and --text-field."
    )


def _is_missing(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")  # those of pandas


def storable(document: Document) -> Document:
    """Give a document that was made in Python valid Unicode, and metadata that JSON can hold."""
    identifier, text, title, origin = document.id, document.text, document.title, document.origin
    if not (type(identifier) is str and identifier and identifier.isascii()):
        document.id = _valid_unicode(id_of(identifier, origin))
    if not (type(text) is str and text.isascii()):
        document.text = _valid_unicode(text_of(text, "text", origin))
    if not (type(title) is str and title.isascii()):
        document.title = _valid_unicode(text_of(title, "title", origin))
    document.metadata = _json_values(document.metadata, origin) if document.metadata else {}
    return document


def _valid_unicode(text: str) -> str:
    """Half a surrogate pair, which is left where an emoji was cut, becomes U+FFFD."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _json_values(metadata: Mapping[Any, Any], origin: str) -> dict[str, Any]:
    try:
        try:
            encoded = orjson.dumps(metadata, option=orjson.OPT_PASSTHROUGH_DATETIME)
        except TypeError:
            encoded = orjson.dumps(_plain(metadata))
        return dict(orjson.loads(encoded))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"{origin}: the metadata cannot be stored ({error}). "
            "Keep to strings, numbers, dates, lists and dicts."
        ) from error


def _plain(value: Any) -> Any:
    if isinstance(value, str | PathLike):
        return _valid_unicode(str(value))
    if isinstance(value, Mapping):
        return {_plain(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return _plain(sorted(value, key=str))
    if isinstance(value, Decimal):
        return float(value)
    if _is_missing(value):
        return None
    if isinstance(value, bytes):
        return value.hex()
    if type(value).__name__ in ("timedelta", "datetime64") or (
        type(value) is int and abs(value) >> 63
    ):
        return str(value)
    if hasattr(value, "isoformat"):
        return value.isoformat().removesuffix("T00:00:00")
    return _plain(value.tolist()) if hasattr(value, "tolist") else value
