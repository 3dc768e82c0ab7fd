from types import SimpleNamespace

import numpy as np
import pytest
from embedding.corpora import corpus_of, topic_purity, topical_shard
from hypothesis import given
from hypothesis import strategies as st

from tercet.embedding import trainer
from tercet.embedding.settings import ModelSettings

LENGTHS = st.lists(st.sampled_from([0, 1, 40, 900]), min_size=1, max_size=9)


def train_in_rounds(corpus, slots, **settings):
    """The vectors, and each round's tasks."""
    rounds = []

    def run(work, shared, tasks):
        rounds.append(tasks)
        return (work(shared, task) for task in tasks)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "current_cluster", lambda: SimpleNamespace(slots=slots, map=run))
        return trainer.train(corpus, ModelSettings(dimensions=16, **settings), threads=1), rounds


@given(st.lists(LENGTHS, min_size=1, max_size=9), st.integers(1, 5))
def test_an_epoch_gives_each_document_to_one_task(shards, slots):
    corpus = corpus_of(*(topical_shard(lengths, seed) for seed, lengths in enumerate(shards)))
    _, rounds = train_in_rounds(corpus, slots, epochs=1)

    def texts(parts):
        documents = (shard.part(doc, doc + 1) for shard in parts for doc in range(len(shard)))
        return sorted((d.words.tolist(), d.concepts.tolist()) for d in documents if d.positions)

    sent = [run for tasks in rounds for task in tasks for run in task.runs]
    assert texts(sent) == texts(corpus.shards)


@pytest.mark.parametrize("shards", [1, 12])
def test_rounds_do_not_multiply_with_segments(shards):
    corpus = corpus_of(*(topical_shard([60] * (240 // shards), seed) for seed in range(shards)))
    vectors, rounds = train_in_rounds(corpus, 2, epochs=10, document_weight=1, learning_rate=0.08)
    assert [len(tasks) for tasks in rounds] == [2] * 40
    assert topic_purity(vectors.documents) > 0.95 and np.isfinite(vectors.outputs).all()
