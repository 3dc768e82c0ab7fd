"""A segment: an immutable run of documents with their tokens, postings, mentions and vectors."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tercet.arrays import (
    Array,
    Arrays,
    Bools,
    Ints,
    bounded,
    distinct,
    locate,
    nest,
    offsets_of,
    owners,
    part,
    spans,
)
from tercet.jit import kernel
from tercet.store.manifest import SegmentFiles
from tercet.store.pack import Pack
from tercet.store.postings import Items, Postings, invert
from tercet.store.stored import StoredFields
from tercet.strings import StringTable
from tercet.text.analyzer import Lexicon
from tercet.text.tokens import LETTER_MARK, Tokens


@dataclass(frozen=True)
class Layer:
    """One segment's words, or its concepts: both by document and by term."""

    ids: Ints
    """A form for each token, or a concept for each mention."""
    content: Ints | None
    """Each form's term, or -1 for a stop word. None where `ids` are terms already."""
    offsets: Ints
    title_sizes: Ints
    lengths: Ints
    """Items in each document, without stop words."""
    title_lengths: Ints
    postings: Postings
    removed: Postings | None
    """The postings of deleted documents, so that their counts can be taken off."""

    @classmethod
    def read(cls, arrays: Arrays, removed: Arrays) -> "Layer":
        return cls(
            arrays["ids"],
            arrays.get("content"),
            arrays["offsets"],
            arrays["title_sizes"],
            arrays["lengths"],
            arrays["title_lengths"],
            Postings(part("postings", arrays)),
            Postings(removed) if removed else None,
        )

    def bounds(self, docs: Ints) -> tuple[Ints, Ints]:
        """Where each document's items start and stop."""
        starts, stops = self.offsets[docs], self.offsets[docs + 1]
        bounded(stops - starts, len(self.ids) + 1)
        return starts, stops

    def terms_at(self, places: Ints | slice) -> Ints:
        """The term of each item, or -1 for a stop word."""
        return self.ids[places] if self.content is None else self.content[self.ids[places]]

    def counts(self, terms: Ints) -> Ints:
        counts = self.postings.counts(terms)
        return counts if self.removed is None else counts - self.removed.counts(terms)


def _layer_arrays(items: Items, lengths: Ints, title_lengths: Ints) -> dict[str, Array]:
    return {
        "ids": items.ids,
        "offsets": items.offsets,
        "title_sizes": items.title_sizes.astype(np.int32),
        "lengths": lengths.astype(np.int32),
        "title_lengths": title_lengths.astype(np.int32),
        **nest("postings", invert(items)),
    }


@kernel()
def _measure(ids: Ints, is_content: Bools, edges: Ints, uses: Ints, lengths: Ints) -> None:
    """Count each form's uses, and the content words from each edge to the next."""
    for text in range(len(lengths)):
        length = 0
        for form in ids[edges[text] : edges[text + 1]]:
            uses[form] += 1
            length += int(is_content[form])
        lengths[text] = length


def text_arrays(
    ids: list[str], tokens: Tokens, lexicon: Lexicon, term_ids: Ints
) -> dict[str, Array]:
    """A segment's text pack, from two texts for each document: its title, then its body.

    `term_ids` numbers `lexicon.terms` in the index's vocabulary.
    """
    assert tokens.starts is not None
    primary = term_ids[lexicon.primary]
    secondary = np.where(lexicon.secondary < 0, -1, term_ids[lexicon.secondary]).astype(np.int32)
    items = Items(tokens.ids, primary, secondary, tokens.offsets[::2], np.diff(tokens.offsets)[::2])
    uses, lengths = np.zeros(len(primary), np.int64), np.empty(len(tokens), np.int64)
    _measure.sized(len(tokens.ids))(tokens.ids, ~lexicon.stop, tokens.offsets, uses, lengths)
    words = _layer_arrays(items, lengths[::2] + lengths[1::2], lengths[::2])
    words["content"] = np.where(lexicon.stop, -1, primary).astype(np.int32)
    return {
        **nest("ids", StringTable.build(ids).arrays),
        **nest("forms", StringTable.build(tokens.forms, searchable=False).arrays),
        **nest("words", words),
        "primary": primary,
        "secondary": secondary,
        "gaps": tokens.gaps,
        "starts": tokens.starts,
        "spellings": _spellings(uses, primary, words["postings.terms"]),
    }


def _spellings(uses: Ints, primary: Ints, terms: Ints) -> Ints:
    """The commonest form of each term present, or -1 where it is only ever a secondary term."""
    by_count = np.argsort(uses)
    ranks = np.full(terms.max(initial=0) + 1, -1)
    np.maximum.at(ranks, primary[by_count], np.arange(len(by_count)))
    return np.where(ranks[terms] < 0, -1, by_count[ranks[terms]]).astype(np.int32)


def _concept_items(concepts: Ints, offsets: Ints, title_sizes: Ints) -> Items:
    present = distinct(concepts)
    places = np.zeros(int(present.max(initial=0)) + 1, np.int32)
    places[present] = np.arange(len(present))
    return Items(places[concepts], present, np.full(len(present), -1), offsets, title_sizes)


def concept_arrays(
    offsets: Ints, starts: Ints, lengths: Ints, concepts: Ints, title_tokens: Ints
) -> dict[str, Array]:
    """A segment's concepts pack, from its mentions."""
    docs = owners(offsets)
    title_sizes = np.bincount(docs[starts < title_tokens[docs]], minlength=len(title_tokens))
    items = _concept_items(concepts, offsets, title_sizes)
    layer = _layer_arrays(items, np.diff(offsets), title_sizes)
    layer["ids"] = concepts
    return {**nest("concepts", layer), "starts": starts, "lengths": lengths.astype(np.uint16)}


class Segment:
    def __init__(self, folder: Path, files: SegmentFiles) -> None:
        self.files = files
        self.stored = StoredFields(folder / files.stored)
        self.text = Pack(folder / files.text)
        self.mentions = Pack(folder / files.concepts) if files.concepts else None
        self.vectors = Pack(folder / files.vectors) if files.vectors else None
        self.encoded = Pack(folder / files.encoded) if files.encoded else None
        deletions: Arrays = Pack(folder / files.deleted) if files.deleted else {}
        self.deleted: Ints = deletions.get("docs", np.empty(0, np.int32))
        self.ids = StringTable(part("ids", self.text))
        self.forms = StringTable(part("forms", self.text))
        self.words = Layer.read(part("words", self.text), part("words", deletions))
        self.concepts = None
        if self.mentions is not None:
            self.concepts = Layer.read(part("concepts", self.mentions), part("concepts", deletions))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.forms.tolist(), self.words.ids, self.text["gaps"], self.words.offsets)

    def span(self, token: int) -> tuple[int, int]:
        """Where a token is in its title or its body, in code points."""
        start, form = self.text["starts"].item(token), self.forms[self.words.ids.item(token)]
        return start, start + len(form.removesuffix(LETTER_MARK))

    def deletion_arrays(self, docs: Ints) -> dict[str, Array]:
        """The deletions pack after these documents, too, are deleted."""
        docs = np.union1d(self.deleted, docs).astype(np.int32)

        def items_of(layer: Layer) -> tuple[Ints, Ints, Ints]:
            starts, stops = layer.bounds(docs)
            ids = layer.ids[spans(starts, stops)]
            return ids, offsets_of(stops - starts), layer.title_sizes[docs]

        def inverted(layer: Layer, items: Items) -> Arrays:
            terms = np.append(items.primary, items.secondary[items.secondary != -1])
            if (locate(layer.postings.terms, terms) < 0).any():
                raise IndexError("a document has a term that the postings lack")
            return invert(items)

        forms, offsets, title_sizes = items_of(self.words)
        present, ids = np.unique(forms, return_inverse=True)
        terms = self.text["primary"][present], self.text["secondary"][present]
        arrays: dict[str, Array] = {"docs": docs}
        arrays |= nest("words", inverted(self.words, Items(ids, *terms, offsets, title_sizes)))
        if self.concepts is not None:
            items = _concept_items(*items_of(self.concepts))
            arrays |= nest("concepts", inverted(self.concepts, items))
        return arrays

    def release(self) -> None:
        """Give back the memory that a pass over the whole segment took."""
        vars(self).pop("tokens", None)
        for pack in (self.text, self.mentions, self.vectors):
            if pack is not None:
                pack.release()
