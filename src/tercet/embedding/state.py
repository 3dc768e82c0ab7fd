"""What training changes, from its random start to the finished vectors."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator, default_rng

from tercet.arrays import Floats
from tercet.embedding.corpus import Corpus
from tercet.embedding.layout import padded_table, strip_padding
from tercet.embedding.settings import ModelSettings
from tercet.embedding.vectors import Vectors


@dataclass
class State:
    """All that training changes. `inputs` and `outputs` are padded."""

    inputs: Floats
    outputs: Floats
    documents: Floats
    losses: list[float] = field(default_factory=list)
    """One for each finished epoch."""

    @classmethod
    def start(cls, corpus: Corpus, settings: ModelSettings) -> "State":
        random, dimensions = default_rng([settings.seed, 0]), settings.dimensions
        inputs = outputs = padded_table(len(corpus.counts), dimensions)
        if settings.window_weight:
            inputs = padded_table(len(corpus.counts), dimensions)
            _randomise(inputs, dimensions, random)
            inputs[corpus.counts == 0] = 0
            if not settings.use_concepts:
                inputs[corpus.word_count :] = 0
        documents = np.empty((sum(map(len, corpus.shards)), dimensions), np.float32)
        _randomise(documents, dimensions, random)
        empty = [np.diff(shard.offsets) == 0 for shard in corpus.shards]
        documents[np.concatenate([np.zeros(0, bool), *empty])] = 0
        return cls(inputs, outputs, documents)

    @property
    def tables(self) -> list[Floats]:
        """The inputs, where they are apart from the outputs, and the outputs."""
        return [self.outputs] if self.inputs is self.outputs else [self.inputs, self.outputs]

    def finish(self) -> Vectors:
        """Hand over the tables' memory. The state cannot be trained afterwards."""
        dimensions = self.documents.shape[1]
        inputs = outputs = strip_padding(self.outputs, dimensions)
        if self.inputs is not self.outputs:
            inputs = strip_padding(self.inputs, dimensions)
        return Vectors(inputs, outputs, self.documents, self.losses)


def _randomise(table: Floats, dimensions: int, random: Generator) -> None:
    random.random(dtype=np.float32, out=table)
    table -= 0.5
    table *= 2 / dimensions
    table[:, dimensions:] = 0
