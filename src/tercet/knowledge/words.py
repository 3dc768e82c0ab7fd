"""How a word of a name is compared with a word of a text: by a key, and by its shape.

The key ignores case and number. The shape keeps both, and `FIT` says how well two shapes agree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tercet.arrays import Bools, Ints
from tercet.knowledge.english import american, singular_key
from tercet.text.analyzer import Analyzer

# The case of a word in a text.
SMALL = 0
UNTOLD = 1
"""The text does not use capitals to tell things apart, as in most queries."""
INITIAL = 2
"""Capitalised, as the first word of a sentence must be."""
CAPITAL = 3
LOUD = 4
"""In capitals, or with digits: an acronym, a code or just a heading."""
UPPER = 5
"""Surely an acronym or a formula."""

# The case that a name asks for.
PLAIN, PROPER, ACRONYM, STRICT_ACRONYM = range(4)

_CASE_FIT = [
    # SMALL UNTOLD INITIAL CAPITAL LOUD UPPER
    [1.0, 1.0, 1.0, 0.1, 0.01, 0.0],
    [0.0, 0.2, 0.5, 1.0, 0.01, 0.0],
    [0.0, 0.2, 0.0, 0.0, 1.0, 1.0],
    [0.0, 0.0, 0.0, 0.0, 1.0, 1.0],
]
# "glasses" may be the plural of "glass", but "glass" seldom means "glasses", nor "AID" "AIDS".
_NUMBER_FIT = [[[1.0, 0.3], [0.02, 1.0]]] * 2 + [[[1.0, 0.0], [0.0, 1.0]]] * 2
FIT = np.einsum("nt,nab->natb", _CASE_FIT, _NUMBER_FIT).reshape(8, 12).astype(np.float32)
"""By a name's shape and a text's shape, where a shape is 2 * case + (1 if inflected)."""


def _case(form: str) -> int:
    if form == form.lower():
        return SMALL
    if form.isalpha() and form.istitle():
        return CAPITAL
    if any(map(str.isdigit, form)):
        return LOUD
    if form[1:] == form[1:].lower():
        return CAPITAL
    return LOUD if len(form) > 4 and form.isupper() else UPPER


class Words(NamedTuple):
    """What is known of each of some surface forms."""

    folded: list[str]
    keys: list[str]
    shapes: Ints
    stops: Bools


def describe(forms: Sequence[str], analyzer: Analyzer) -> Words:
    cases = [SMALL if form.islower() else _case(form) for form in forms]
    # The small "s" of "MRIs" is not part of the acronym.
    bare = [
        form[:-1] if case >= LOUD and form[-1] == "s" and form[-2].isupper() else form
        for form, case in zip(forms, cases, strict=True)
    ]
    folded = list(map(analyzer.fold, bare))
    if analyzer.language == "english":
        keys = list(map(singular_key, folded))
        inflected = [
            key != word and word[-1] != "e" for key, word in zip(keys, folded, strict=True)
        ]
        keys = american(keys)
    else:
        keys = analyzer.terms(bare)
        inflected = [key != word for key, word in zip(keys, folded, strict=True)]
    shapes = np.array(cases, np.int8) * 2 + np.array(inflected, np.int8)
    stops = np.fromiter(map(analyzer.stop_words.__contains__, folded), np.bool_, len(folded))
    suspects = stops.nonzero()[0].tolist()
    stops[suspects] = analyzer.stop_flags([forms[form] for form in suspects])
    return Words(folded, keys, shapes, stops)
