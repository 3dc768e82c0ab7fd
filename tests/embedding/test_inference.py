import numpy as np
import pytest
from embedding.corpora import TOPICS, WORDS, corpus_of, topical_shard

from tercet.arrays import unit
from tercet.embedding.corpus import Shard
from tercet.embedding.inference import infer
from tercet.embedding.settings import MODELS, model_settings
from tercet.embedding.trainer import train
from tercet.errors import InputError


@pytest.fixture(scope="module", params=MODELS)
def model(request, tmp_path_factory):
    """Trained document vectors, and `infer`'s arguments as read-only maps."""
    corpus = corpus_of(topical_shard([60] * 120))
    settings = model_settings(
        request.param, documents=120, tokens=7200, dimensions=21, epochs=20, subsample=0.01
    )
    vectors = train(corpus, settings, threads=1)
    folder, mapped = tmp_path_factory.mktemp("model"), []
    for number, array in enumerate((vectors.inputs, vectors.outputs, corpus.counts)):
        np.save(folder / f"{number}.npy", array)
        mapped.append(np.load(folder / f"{number}.npy", mmap_mode="r"))
    return vectors.documents, (*mapped, WORDS, settings)


def test_unseen_text_lands_among_its_topic(model):
    documents, arguments = model
    inferred = infer(topical_shard([40] * 20, seed=5), *arguments)
    nearest = (unit(inferred) @ unit(documents).T).argmax(axis=1)
    assert np.mean(nearest % TOPICS == np.arange(20) % TOPICS) >= 0.7  # chance: 0.25


def test_a_texts_vector_ignores_its_neighbours_and_earlier_calls(model):
    _, arguments = model
    shard = topical_shard([5, 0, 70, 1, 33], seed=5)
    together = infer(shard, *arguments)
    for number in reversed(range(len(shard))):
        span = slice(*shard.offsets[number : number + 2])
        alone = Shard(
            shard.words[span], shard.concepts[span], np.array([0, span.stop - span.start])
        )
        assert infer(alone, *arguments).tobytes() == together[number].tobytes()
    assert together[2].any() and not together[1].any()


def test_bad_rows_and_tables_are_refused(model):
    _, (inputs, outputs, *rest) = model
    with pytest.raises(InputError, match="word rows"):
        infer(Shard(np.array([WORDS]), None, np.array([0, 1])), inputs, outputs, *rest)
    with pytest.raises(InputError, match="tables"):
        infer(topical_shard([5]), inputs, outputs[:-1], *rest)
