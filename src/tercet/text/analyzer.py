"""One analyser for documents, queries and concept labels."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import Stemmer

from tercet.arrays import Bools, Ints
from tercet.errors import InputError
from tercet.text import stopwords
from tercet.text.scanner import first_character, is_unspaced, scan
from tercet.text.tokens import HYPHEN, LETTER_MARK, Tokens

STOP_MARK = "_"
"""Begins the term of a stop word, so that no stem ("wills") collides with one ("will")."""

_UNSTEMMED = ["chinese", "japanese", "korean", "none", "thai"]
_CODES = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "es": "spanish", "et": "estonian", "eu": "basque", "fi": "finnish",
    "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian",
    "id": "indonesian", "it": "italian", "ja": "japanese", "ko": "korean", "lt": "lithuanian",
    "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil",
    "th": "thai", "tr": "turkish", "yi": "yiddish", "zh": "chinese",
}  # fmt: skip
_ACCENTLESS = {"english", "porter", "none"}
_ACCENTLESS_STEMS = {"catalan", "french", "italian", "portuguese", "spanish"}
"""Their stemmers need the accents, but people often type without them."""
_ELIDING = {"catalan", "french", "italian"}

_ELISION = re.compile(r"^(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu|un|(?:a|da|de|ne|su)ll)'")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d"})
_FOOTNOTED = re.compile(r"([^\W\d]{3,}?)[⁰¹²³⁴-⁹]+")
_DASHES = "-_\u2010\u2011\u2013\u2212\uff0d"
_NUMBERED = re.compile(f"[{_DASHES}]")
_DROPPED = str.maketrans(
    "\u2019\u02bc", "''", f"{_DASHES},{LETTER_MARK}\u00ad\u200c\u200d\u2060\ufe0e\ufe0f"
)
_INITIALS = re.compile(r"(?<=\D)\.")
LANGUAGES = frozenset([*Stemmer.algorithms(), *_UNSTEMMED])


def language_named(name: str) -> str:
    """A language's full name in small letters, given that or its two-letter code."""
    return _CODES.get(name.lower(), name.lower())


def numbered_parts(form: str) -> list[str]:
    """The name and the number of a form such as "IL-6"; any other form is its own only part."""
    return _NUMBERED.split(form)


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    decomposed = unicodedata.normalize("NFD", word).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", decomposed))


@dataclass(frozen=True, slots=True)
class Lexicon:
    """The index terms of a list of forms."""

    terms: list[str]
    primary: Ints
    """Each form's term, as an index into `terms`."""
    secondary: Ints
    """A second term that also finds the form ("covid" finds "COVID-19"), or -1."""
    stop: Bools
    """Whether each form is a stop word."""


class Analyzer:
    """Tokenises, folds and stems. An index saves its `language` and `stop_words`."""

    def __init__(self, language: str = "english", stop_words: Iterable[str] | None = None) -> None:
        self.language = language_named(language)
        if self.language not in LANGUAGES:
            known = ", ".join(sorted(LANGUAGES))
            raise InputError(f"Unknown language {language!r}. Choose from: {known}.")
        words = stopwords.stop_words(self.language) if stop_words is None else stop_words
        self.stop_words = frozenset(map(self.fold, words))
        self._names = stopwords.NAMES if self.language == "english" else frozenset()
        self._stem = list if self.language in _UNSTEMMED else _stemmer(self.language)

    def __reduce__(self) -> tuple[type["Analyzer"], tuple[str, frozenset[str]]]:
        return Analyzer, (self.language, self.stop_words)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return self._mark_letters(scan(texts))

    def fold(self, form: str) -> str:
        """A form without its case, inner punctuation and possessive; not stemmed."""
        if self.language == "turkish":
            form = unicodedata.normalize("NFC", form).replace("İ", "i").replace("I", "ı")
        if form.isascii() and form.isalnum():
            return form.lower()
        word = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", form).casefold())
        word = _INITIALS.sub("", word.translate(_DROPPED)).removesuffix("'s")
        if self.language in _ELIDING:
            word = _ELISION.sub("", word)
        return _without_accents(word) if self.language in _ACCENTLESS else word

    def stop_flags(self, forms: Sequence[str]) -> Bools:
        return np.array([self._is_stop(form, self.fold(form)) for form in forms], np.bool_)

    def terms(self, forms: Sequence[str]) -> list[str]:
        """Each form's index term."""
        return self._terms(forms, list(map(self.fold, forms)))

    def lexicon(self, forms: Sequence[str]) -> Lexicon:
        words = list(map(self.fold, forms))
        numbers: dict[str, int] = {}
        primary = [numbers.setdefault(term, len(numbers)) for term in self._terms(forms, words)]
        secondary = np.full(len(forms), -1, np.int32)
        stop = np.zeros(len(forms), np.bool_)
        for place, (form, word) in enumerate(zip(forms, words, strict=True)):
            if word not in self.stop_words:
                if form.isascii() and form.isalnum():
                    continue
                term = self._second_term(form, word)
            elif self._is_stop(form, word):
                stop[place] = True
                continue
            else:
                term = STOP_MARK + word
            if term and numbers.setdefault(term, len(numbers)) != primary[place]:
                secondary[place] = numbers[term]
        return Lexicon(list(numbers), np.array(primary, np.int32), secondary, stop)

    def _terms(self, forms: Sequence[str], words: list[str]) -> list[str]:
        stems: list[str] = self._stem(words)
        if self.language in _ACCENTLESS_STEMS:
            stems = list(map(_without_accents, stems))
        stop_words = self.stop_words
        return [
            stem if word not in stop_words else STOP_MARK * self._is_stop(form, word) + word
            for form, word, stem in zip(forms, words, stems, strict=True)
        ]

    def _is_stop(self, form: str, word: str) -> bool:
        return word in self.stop_words and form not in self._names and LETTER_MARK not in form

    def _second_term(self, form: str, word: str) -> str | None:
        if is_unspaced(form[0]):
            return self.fold(first_character(form))
        head, *numbers = numbered_parts(form)
        if numbers:
            return self.terms([head])[0] if len(head) > 1 else None
        if footnoted := _FOOTNOTED.fullmatch(form):
            return self.terms([footnoted[1]])[0]
        if self.language in _ACCENTLESS_STEMS and (plain := _without_accents(word)) != word:
            # Typed without its accents, "energía" gets another stem.
            return None if plain in self.stop_words else self.terms([plain])[0]
        return None

    def _mark_letters(self, tokens: Tokens) -> Tokens:
        """Give "A" and "I" a form of their own where they name something: "vitamin A"."""
        forms, ids = tokens.forms, tokens.ids
        for letter in "AIai":
            if letter.lower() not in self.stop_words or letter not in forms:
                continue
            places = np.flatnonzero(ids == forms.index(letter))
            places = places[tokens.gaps[places] <= HYPHEN]
            previous = ids[places - 1].tolist()
            naming = {form for form in set(previous) if self._names_letter(forms[form], letter)}
            if naming:
                ids[places[[form in naming for form in previous]]] = len(forms)
                forms = [*forms, letter + LETTER_MARK]
        return replace(tokens, forms=forms)

    def _names_letter(self, previous: str, letter: str) -> bool:
        word = previous.lower()
        if word in stopwords.LETTERED:
            return True
        if letter.islower() or word in self.stop_words or previous.isupper():
            return False
        return letter == "A" or previous.istitle()


def _stemmer(language: str) -> Callable[[list[str]], list[str]]:
    # No cache: callers stem each distinct form once.
    return Stemmer.Stemmer(language, 0).stemWords  # type: ignore[no-any-return]
