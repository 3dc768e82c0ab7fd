"""Vectors for unseen text: training's own objective, with only the text's vector free to move."""

from dataclasses import replace

import numpy as np
from numpy.random import default_rng

from tercet.arrays import Floats, Ints
from tercet.embedding.corpus import Corpus, Shard
from tercet.embedding.layout import padded_table
from tercet.embedding.sampling import Passages, Sampler, keep_chances, noise_pools
from tercet.embedding.schedule import job_size, rate_at
from tercet.embedding.settings import ModelSettings
from tercet.errors import InputError

_NOISE_ROWS = 8192
"""Draws that stand for each noise distribution, so that few of the tables' rows are read."""
_FEWEST_EPOCHS = 20


def infer(
    shard: Shard,
    inputs: Floats,
    outputs: Floats,
    counts: Ints,
    word_count: int,
    settings: ModelSettings,
) -> Floats:
    """One vector per document, which depends on that document and the model alone."""
    from tercet.embedding.kernel import ascend

    Corpus([shard], counts, word_count).check()
    dimensions = settings.dimensions
    if not inputs.shape == outputs.shape == (len(counts), dimensions):
        raise InputError(f"The model's tables must have {len(counts)} rows of {dimensions} values.")
    settings = replace(settings, epochs=max(settings.epochs, _FEWEST_EPOCHS))
    sampler = Sampler(
        keep_chances(counts, int(counts[:word_count].sum()), settings.subsample),
        noise_pools(counts, word_count, _NOISE_ROWS, default_rng([settings.seed, 1])),
        settings.use_concepts,
    )
    vectors = np.zeros((len(shard), dimensions), np.float32)
    size = job_size(settings)
    for some in _handfuls(shard, size) if len(counts) else []:
        # The kernel works on padded copies of the rows that these documents can touch.
        span = slice(shard.offsets[some.start], shard.offsets[some.stop])
        is_used = np.zeros(len(counts) + 1, bool)
        is_used[sampler.noise] = is_used[shard.words[span]] = True
        if shard.concepts is not None:
            is_used[shard.concepts[span]] = True
        used = np.flatnonzero(is_used[:-1])
        local = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
        tables = [padded_table(len(used), dimensions) for _ in range(2)]
        tables[0][:, :dimensions], tables[1][:, :dimensions] = inputs[used], outputs[used]
        noise, local_words = local[sampler.noise], int(used.searchsorted(word_count))

        for document in some:
            random = default_rng([settings.seed, 3])
            passages = Passages.cut(shard, range(document, document + 1), size)
            vector = padded_table(1, dimensions)
            for epoch in range(settings.epochs):
                rate = rate_at(epoch + 0.5, settings)
                for number in range(len(passages.documents)):
                    batch = sampler.batch(shard, passages[number : number + 1], random)
                    batch = replace(batch, rows=local[batch.rows], noise=noise)
                    ascend(
                        batch,
                        tables[0],
                        tables[1],
                        vector,
                        local_words,
                        settings,
                        rate,
                        frozen=True,
                    )
            vectors[document] = vector[0, :dimensions]
    return vectors


def _handfuls(shard: Shard, positions: int) -> list[range]:
    """Runs of documents that hold about this many positions."""
    cuts = np.flatnonzero(np.diff(shard.offsets[:-1] // positions, prepend=-1)).tolist()
    return [range(*ends) for ends in zip(cuts, [*cuts[1:], len(shard)], strict=False)]
