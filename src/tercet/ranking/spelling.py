"""Mends misspelt words and completes unfinished ones, from the words of live documents."""

import re

import numpy as np

from tercet.arrays import best
from tercet.ranking.query import Query
from tercet.store.loose import loose
from tercet.store.snapshot import Snapshot

_MOST_MENDED = 8
_LETTERS = range(4, 31)
_LETTERS_FOR_TWO_EDITS = 6


def suggestion(query: Query) -> str | None:
    """The typed text with its unknown words mended, or None if there is nothing to mend."""
    if query.syntax is not None:
        query = Query(query.snapshot, query.typed)  # excluded words can be misspelt too
    suspects = [word for word in query.unknown if word.isalpha() and len(word) in _LETTERS]
    if suspects and query.mentions is not None:
        # A thesaurus may know a word that no document uses.
        spans = zip(query.mentions.starts.tolist(), query.mentions.lengths.tolist(), strict=True)
        named = {form for start, size in spans for form in query.tokens.ids[start:][:size].tolist()}
        suspects = [word for word in suspects if query.tokens.forms.index(word) not in named]
    text = query.typed
    for word in suspects[:_MOST_MENDED]:
        if mended := _nearest_word(query.snapshot, word):
            mended = mended.capitalize() if word.istitle() else mended
            text = re.sub(rf"(?<![^\W_]){word}(?![^\W_]|\*)", mended, text, flags=re.IGNORECASE)
    return None if text == query.typed else text


def _nearest_word(snapshot: Snapshot, word: str) -> str | None:
    """Fewest edits first, then the same first letter, then the most documents."""
    limit, candidates = 1 + (len(word) >= _LETTERS_FOR_TWO_EDITS), []
    for segment, strings in zip(snapshot.segments, snapshot.loose_forms, strict=True):
        forms, edits = strings.near(word, limit)
        terms = segment.text["primary"][forms]
        counts, usual = snapshot.words.counts(terms)[0].tolist(), snapshot.spell(terms)
        for place, form in enumerate(forms.tolist()):
            written = segment.forms[form]
            if counts[place] and written.isalpha():
                same_start = loose(written[0]) == loose(word[0])
                oddness = written != usual[place], not written.islower()
                order = edits[place], not same_start, -counts[place], oddness
                candidates.append((order, written))
    return min(candidates)[1] if candidates else None


def completions(snapshot: Snapshot, typed: str, k: int) -> list[str]:
    """Concept labels that begin with the text, and the text with its last word finished."""
    typed = re.sub(r"\s+", " ", typed).lstrip()
    if not typed:
        return []
    start = typed.rfind(" ") + 1
    labels = _labels(snapshot, typed, k)
    words = [(count, typed[:start] + word) for count, word in _words(snapshot, typed[start:], k)]
    # After several words, a label is a term that documents use, and a last word only a guess.
    groups = [labels, words] if start else [words + labels]
    distinct: dict[str, str] = {}
    for group in groups:
        for _, text in sorted(group, key=lambda entry: -entry[0]):
            distinct.setdefault(loose(text), text)
    return list(distinct.values())[:k]


def _labels(snapshot: Snapshot, prefix: str, k: int) -> list[tuple[int, str]]:
    if snapshot.graph is None:
        return []
    concepts = snapshot.loose_labels.starting_with(prefix)
    counts, labels = snapshot.concepts.counts(concepts)[0], snapshot.graph.labels
    return [(counts[n], labels[concepts[n]]) for n in best(counts, 2 * k).tolist() if counts[n]]


def _words(snapshot: Snapshot, prefix: str, k: int) -> list[tuple[int, str]]:
    if not prefix:
        return []
    terms = snapshot.terms_starting_with(prefix, stop_words=False)
    counts = snapshot.words.counts(terms)[0]
    chosen = best(counts, min(k, int(np.count_nonzero(counts))))
    words = snapshot.spell(terms[chosen])
    for place, term in enumerate(terms[chosen].tolist()):
        if not loose(words[place]).startswith(loose(prefix)):  # "computer" for "computat"
            words[place] = min(
                (
                    segment.forms[form]
                    for segment, forms in snapshot.forms_starting_with(prefix)
                    for form in forms[segment.text["primary"][forms] == term].tolist()
                ),
                key=lambda form: (len(form), not form.islower()),
            )
    return list(zip(counts[chosen].tolist(), words, strict=True))
