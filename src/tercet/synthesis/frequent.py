"""The paper's filter: a text's most frequent terms, without stop words or unknown words."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tercet.ranking.terms import Terms
from tercet.store.snapshot import Snapshot
from tercet.synthesis.passages import Source
from tercet.text.analyzer import STOP_MARK
from tercet.text.tokens import LETTER_MARK, TAIL

CLOUD_TERMS = 150


class Frequent(NamedTuple):
    terms: Terms
    """Weighted by their counts, commonest first."""
    words: list[str]
    """How to write each."""

    def todict(self) -> dict[str, float]:
        return dict(zip(self.words, self.terms.weights.tolist(), strict=True))


def kept_forms(source: Source) -> list[str]:
    return source.forms(np.flatnonzero(source.kept & (source.gaps != TAIL)))


def frequent_terms(snapshot: Snapshot, counts: Mapping[str, int]) -> Frequent:
    """From the count of each written form. Of equally frequent terms, the rarer comes first."""
    forms = sorted(counts, key=lambda form: (-counts[form], form))
    stems = snapshot.analyzer.terms(forms)
    totals: Counter[int] = Counter()
    written: dict[int, str] = {}
    for form, stem, term in zip(
        forms, stems, snapshot.vocabulary.find(stems).tolist(), strict=True
    ):
        if term >= 0 and not stem.startswith(STOP_MARK):
            totals[term] += counts[form]
            written.setdefault(term, form.removesuffix(LETTER_MARK))
    terms = Terms.of(totals)
    documents = snapshot.words.counts(terms.ids)[0]
    order = np.lexsort((documents, -terms.weights))
    terms = terms[order[documents[order] > 0][:CLOUD_TERMS]]
    usual = snapshot.spell(terms.ids)
    return Frequent(terms, list(map(_cased, map(written.__getitem__, terms.ids.tolist()), usual)))


def document_terms(snapshot: Snapshot, doc: int) -> Frequent:
    return frequent_terms(snapshot, Counter(kept_forms(Source(snapshot, doc))))


def _cased(form: str, usual: str) -> str:
    """The text's own word, in the case that the collection usually gives it."""
    if form.lower() == usual.lower():
        return usual
    return form.lower() if usual.islower() and form.istitle() else form
