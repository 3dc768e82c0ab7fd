"""Terms found in the corpus itself: phrases, abbreviations, and the classes their heads name."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import mode

import numpy as np

from tercet.arrays import Ints
from tercet.knowledge.abbreviations import find_definitions
from tercet.knowledge.builder import GraphBuilder
from tercet.knowledge.graph import MINED, PREFERRED, SILENT, STRICT, ConceptGraph
from tercet.knowledge.phrases import HEAD_FIRST, LINKING_WORDS, Corpus, find_phrases
from tercet.knowledge.words import LOUD, SMALL, Words, describe
from tercet.text.analyzer import Analyzer
from tercet.text.tokens import HYPHEN, OTHER, Tokens

ID_PREFIX = "term:"

Key = tuple[int, ...]


@dataclass(slots=True)
class _Term:
    label: str
    identifier: str
    abbreviations: dict[int, int] = field(default_factory=dict)


def mine(tokens: Tokens, analyzer: Analyzer) -> ConceptGraph:
    """The terms of some texts. The same texts always give the same graph."""
    words = describe(tokens.forms, analyzer)
    corpus = Corpus(tokens, words, analyzer.language)
    terms: dict[Key, _Term] = {}
    for commonest, shortest, length in find_phrases(corpus):
        keys = corpus.words[commonest[:, None] + np.arange(length)].tolist()
        labels = _spell(corpus, commonest, length)
        plainest = tokens.ids[shortest[:, None] + np.arange(length)].tolist()
        for key, label, forms in zip(keys, labels, plainest, strict=True):
            terms[tuple(key)] = _Term(label, " ".join([words.folded[form] for form in forms]))
    _add_abbreviations(terms, corpus, words)

    builder = GraphBuilder()
    builder.begin_source(MINED)
    numbers = {}
    for key, term in sorted(terms.items(), key=lambda item: item[1].identifier):
        numbers[key] = builder.concept(ID_PREFIX + term.identifier)
        builder.name(numbers[key], term.label, PREFERRED)
        for form, count in term.abbreviations.items():
            strict = STRICT if corpus.mostly_small[corpus.form_words[form]] else 0
            builder.name(numbers[key], tokens.forms[form], strict, count)
    _link_heads(builder, numbers, corpus, analyzer.language)
    return builder.build()


def _spell(corpus: Corpus, starts: Ints, length: int) -> list[str]:
    """Phrases as they were written."""
    ids, gaps = corpus.tokens.ids, corpus.tokens.gaps
    columns = [corpus.written[ids[starts]].tolist()]
    for step in range(1, length):
        between = gaps[starts + step]
        columns.append(
            np.where(between & HYPHEN, "-", np.where(between & OTHER, "/", " ")).tolist()
        )
        columns.append(corpus.written[ids[starts + step]].tolist())
    return list(map("".join, zip(*columns, strict=True)))


def _add_abbreviations(terms: dict[Key, _Term], corpus: Corpus, words: Words) -> None:
    tokens = corpus.tokens
    starts, shorts = find_definitions(tokens.ids, tokens.gaps, words)
    spellings: dict[Key, list[tuple[str, int]]] = defaultdict(list)
    definitions: Counter[tuple[Key, int]] = Counter()
    for length in np.unique(shorts - starts).tolist():
        some = starts[shorts - starts == length]
        keys = map(tuple, corpus.words[some[:, None] + np.arange(length)].tolist())
        forms = tokens.ids[some + length].tolist()
        labels = _spell(corpus, some, length)
        for key, form, label, start in zip(keys, forms, labels, some.tolist(), strict=True):
            spellings[key].append((label, start))
            definitions[key, form] += 1
    for (key, form), count in definitions.items():
        if key not in terms:
            if len(spellings[key]) < corpus.least_definitions:
                continue
            label = mode(label for label, _ in spellings[key][:15])
            start = dict(spellings[key])[label]
            long_form = tokens.ids[start : start + len(key)].tolist()
            terms[key] = _Term(label, " ".join([words.folded[word] for word in long_form]))
        if _stands_for_it_anywhere(corpus, words, form, count):
            terms[key].abbreviations[form] = count


def _stands_for_it_anywhere(corpus: Corpus, words: Words, form: int, definitions: int) -> bool:
    """Whether texts that do not define an abbreviation may be taken to mean the same by it."""
    uses = corpus.form_counts[form]
    if words.shapes[form] >> 1 == SMALL:
        return bool(uses <= 20 * definitions)
    # Two letters stand for many things, so these must be defined nearly wherever they are used.
    return words.shapes[form] >> 1 >= LOUD and (
        len(words.folded[form]) > 2 or bool(uses <= 10 * definitions)
    )


def _link_heads(
    builder: GraphBuilder, numbers: dict[Key, int], corpus: Corpus, language: str
) -> None:
    """A "laminar boundary layer" is a "boundary layer", and that is a "layer"."""
    linking = corpus.numbers_of(LINKING_WORDS.get(language, ()))
    under_word: dict[int, list[int]] = defaultdict(list)
    for key, concept in numbers.items():
        if len(key) == 1:
            continue
        if not linking.isdisjoint(key[1:]):
            key = key[: next(at for at in range(1, len(key)) if key[at] in linking)]
            heads = [key]
        else:
            heads = []
        if language in HEAD_FIRST:
            heads += [key[:length] for length in range(len(key) - 1, 0, -1)]
        else:
            heads += [key[start:] for start in range(1, len(key))]
            if corpus.designates[key[-1]] and len(key) > 1:
                # "Growth factor 2" is a growth factor, not a 2.
                heads = heads[:-1] + [key[start:-1] for start in range(len(key) - 1)]
        broader = next((numbers[head] for head in heads if head in numbers), None)
        if broader is None:
            under_word[heads[-1][0]].append(concept)
        else:
            builder.link(concept, "broader", broader)
    for word, concepts in sorted(under_word.items(), key=lambda item: item[1][0]):
        if len(concepts) > 1 and corpus.may_end[word] and not corpus.designates[word]:
            form = corpus.commonest_forms[word]
            head = builder.concept(ID_PREFIX + corpus.folded[form])
            # The word itself is already indexed, so the class is not looked for in text.
            builder.name(head, corpus.written[form], PREFERRED | SILENT)
            for concept in concepts:
                builder.link(concept, "broader", head)
