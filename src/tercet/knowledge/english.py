"""What mining and linking know of English: the forms of words, and words that are not terms."""

# ruff: noqa: SIM905

import re

_NOT_PLURAL = frozenset("alias atlas bias canvas chaos lens news pancreas series species".split())
_IRREGULAR_PLURALS = dict(
    pair.split(":")
    for pair in """
    apices:apex appendices:appendix bacilli:bacillus bacteria:bacterium
    calculi:calculus calves:calf children:child cortices:cortex criteria:criterion emboli:embolus
    feet:foot foci:focus fungi:fungus ganglia:ganglion geese:goose halves:half indices:index
    knives:knife lice:louse loci:locus matrices:matrix maxima:maximum men:man mice:mouse
    minima:minimum mitochondria:mitochondrion nuclei:nucleus phenomena:phenomenon radii:radius
    shelves:shelf spectra:spectrum stimuli:stimulus strata:stratum teeth:tooth thrombi:thrombus
    vertices:vertex vortices:vortex wives:wife wolves:wolf women:woman
    """.split()
)
_HISSING = ("se", "xe", "ze", "che", "she", "oe")


def singular_key(word: str) -> str:
    """What an English noun's singular and plural share, which need not be a word."""
    word = _IRREGULAR_PLURALS.get(word, word)
    if len(word) < 4 or word[-1] not in "se" or word in _NOT_PLURAL:
        return word
    if word[-1] == "s":
        if word[-2] in "sui":
            return word[:-2] if len(word) > 5 and word.endswith("sis") else word
        word = word[:-1]
    if word[-1] != "e" or len(word) < 4:
        return word
    if word[-2] == "i":
        return word[:-2] + "y"
    return word[:-1] if word.endswith(_HISSING) or word[-2] == "a" else word


_BRITISH = re.compile(r"[ao]e(?=\w{3}|a\b)|(?<=\w{3})our|(?<=\w{3})isation|sulph|(?<=\wt|ib)re\b")
_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "isation": "ization", "sulph": "sulf", "re": "er"}
_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa"}
_ADJECTIVES = {
    "tension": "tensive", "vulsion": "vulsive", "icity": "ic", "osis": "otic", "ysis": "ytic",
    "epsy": "eptic", "pathy": "pathic", "trophy": "trophic", "itis": "itic", "plasia": "plastic",
    "esia": "etic", "emia": "emic", "enia": "enic", "uria": "uric", "oxia": "oxic",
}  # fmt: skip
_ADJECTIVE = re.compile(rf"([A-Za-z]{{3,}}?)({'|'.join(_ADJECTIVES)})s?")


def american(keys: list[str]) -> list[str]:
    """What "anaemia" and "anemia" share, or "β" and "beta". It need not be a word."""
    lines = "\n".join([*keys, ""])
    for letter, name in _GREEK.items():
        lines = lines.replace(letter, name)
    return _BRITISH.sub(lambda found: _AMERICAN[found[0]], lines).split("\n")[:-1]


def adjective_of(noun: str) -> str | None:
    """For the learned nouns whose adjective means little else: "ischemia", "hypertension"."""
    found = _ADJECTIVE.fullmatch(noun)
    return found[1] + _ADJECTIVES[found[2]] if found else None


NEVER_IN_TERMS = frozenset(
    map(
        singular_key,
        """
        al et etc eg ie vs versus according using based including following compared showed shown
        show suggest suggested suggesting indicate indicated indicating demonstrate demonstrated
        reveal revealed describe described discuss discussed presented obtained given found made
        used use include provide provided require occur appear remain known called became
        significantly approximately respectively relatively recently previously usually generally
        particularly especially typically commonly widely currently
        """.split(),
    )
)
"""Keys of words that report or connect: they recur beside many terms and belong to none."""

ORDINARY_WORDS = frozenset(
    """
    ace act add age aid aids aim air ant ape apt arc arm art ash ban bar base basic bat bed best
    bid big bit camp cap car care case cast cat chip cold cop core cost cup cure dam dart dash
    dead die dip dog dot ear eat egg end era face fad fan fast fat fish fit flow gap gas gem gift
    gist ham hat help hip hit hope ice impact lab lamp lap lead led let lip lot mad man map mass
    mat men met mice mode mom nap net nice nod pad pain pan pen pet pie pig pin pit pop pot race
    ram rap rat red rest rice rip risk rod sad safe salt sam sap sat scan sea see set sin sit
    smart snap son spa star start step stop sum sun tag tan tap tar tea ten test tip tips top
    trap up war wasp web wet win
    """.split()
)
"""Common words that are also written in capitals as acronyms."""

_NOUNS_LIKE_ADVERBS = ("aly", "bly", "family", "fly", "ply", "poly", "belly", "jelly", "phyly")


def may_end_term(word: str) -> bool:
    """False for what looks like a participle or an adverb."""
    if word.endswith("ed"):
        return len(word) < 5 or word.endswith("eed")
    return len(word) < 6 or not word.endswith("ly") or word.endswith(_NOUNS_LIKE_ADVERBS)


def participles(verb: str, irregular: list[str]) -> list[str]:
    """A verb's past and "-ing" forms: the irregular ones given, and regular ones for the rest."""
    forms = list(irregular)
    if not any(form.endswith("ing") for form in irregular):
        silent_e = verb.endswith("e") and not verb.endswith(("ee", "oe", "ye"))
        forms.append((verb[:-1] if silent_e else verb) + "ing")
    # Irregular pasts often have a regular rival ("learnt", "learned"), but "seed" is not "see".
    if not irregular or (len(verb) > 3 and not any(form.endswith("ed") for form in irregular)):
        forms.append(verb.removesuffix("e") + "ed")
    return forms


def comparisons(adjective: str) -> list[str]:
    """The regular "-er" and "-est" forms, which only short adjectives have."""
    if not (3 < len(adjective) <= 6 and adjective.isalpha() and adjective.islower()):
        return []
    return [adjective.removesuffix("e") + ending for ending in ("er", "est")]
