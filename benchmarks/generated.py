"""A corpus of any size, made from the Wikipedia text, whose vocabulary grows as real text's does.

A document is three stretches of one article. Whenever the corpus has grown by the size of the
source, rare words are respelt until the vocabulary is as large as Heaps' law says, with the
exponent that the source itself shows.
"""

import json
from string import ascii_lowercase

import numpy as np
from common import articles

ROBUST04_DOCUMENTS = 528_000
WORDS_PER_DOCUMENT = 474


def documents(data, count):
    random, numbers, texts = np.random.default_rng(0), {}, []
    for article in articles(data):
        words = article["text"].split()
        texts.append(np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32))
    spellings, everything = np.array(list(numbers), object), np.concatenate(texts)
    plain = np.array([word.isalpha() for word in spellings])
    rare = np.flatnonzero(plain & (np.bincount(everything) <= 5))
    exponent = np.log2(plain.sum() / plain[np.unique(everything[: len(everything) // 2])].sum())
    sizes = np.array(list(map(len, texts)))
    per_round = len(everything) // WORDS_PER_DOCUMENT
    for first in range(0, count, per_round):
        if round_ := first // per_round:
            new = int(plain.sum() * ((round_ + 1) ** exponent - round_**exponent))
            for word in random.choice(rare, min(new, len(rare)), replace=False):
                ending = "".join(random.choice(list(ascii_lowercase), 2))
                spellings[word] = spellings[word][:8] + ending
        chosen = random.choice(len(texts), min(per_round, count - first), p=sizes / sizes.sum())
        lengths = random.gamma(2.0, WORDS_PER_DOCUMENT / 6, len(chosen)).astype(int) + 1
        for number, (article, length) in enumerate(zip(chosen, lengths, strict=True), first):
            text = texts[article]
            places = random.integers(len(text), size=(3, 1)) + np.arange(length)
            words = spellings[text[places.ravel() % len(text)]]
            yield {"id": f"G{number}", "text": " ".join(words.tolist())}


def write(data, count, path):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(d, ensure_ascii=False) + "\n" for d in documents(data, count))
