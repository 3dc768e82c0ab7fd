import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from embedding.corpora import CONCEPTS, WORDS, corpus_of, topic_purity, topical_shard

from tercet.arrays import unit
from tercet.embedding.corpus import Corpus, Relations, Shard
from tercet.embedding.settings import MODELS, model_settings
from tercet.embedding.trainer import State, Trainer, train
from tercet.errors import InputError
from tercet.progress import displayed_by

# Word i names concept i, and concepts of different topics are linked in pairs.
LINKS = np.arange(CONCEPTS).reshape(-1, 2)
RELATIONS = Relations(np.arange(CONCEPTS + 1), np.arange(CONCEPTS), LINKS)
CORPUS = corpus_of(topical_shard([60] * 80), topical_shard([60] * 40, 1), relations=RELATIONS)


def settings_of(name, **overrides):
    small = {"dimensions": 24, "epochs": 20, "subsample": 0}
    return model_settings(name, documents=120, tokens=7200, **small | overrides)


def watched_by(advance, totals):
    @contextmanager
    def display(description, total):
        totals.append(total)
        yield advance

    return displayed_by(display)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", MODELS)
def test_every_model_finds_the_topics(name, threads):
    vectors = train(replace(CORPUS, relations=None), settings_of(name), threads=threads)
    rows = WORDS if name == "pv" else WORDS + CONCEPTS
    assert topic_purity(vectors.documents) > (0.95 if name == "tercet" else 0.6)  # chance: 0.25
    assert topic_purity(vectors.outputs[:rows]) > 0.95
    assert not vectors.inputs[rows:].any() and not vectors.outputs[rows:].any()
    assert vectors.losses[-1] < 0.8 * vectors.losses[0]
    assert vectors.inputs.shape == vectors.outputs.shape == (WORDS + CONCEPTS, 24)
    assert vectors.outputs.flags.c_contiguous and vectors.outputs.dtype == np.float32


@pytest.mark.parametrize("name", MODELS)
def test_one_thread_repeats_bit_for_bit(name):
    first, again, other = (
        train(CORPUS, settings_of(name, epochs=3, subsample=1e-3, seed=seed), threads=1)
        for seed in (1, 1, 2)
    )
    for table in ("inputs", "outputs", "documents"):
        assert getattr(first, table).tobytes() == getattr(again, table).tobytes()
        assert getattr(first, table).tobytes() != getattr(other, table).tobytes()


@pytest.mark.parametrize(
    ("name", "table", "first_row"),
    [("sd2vr", "inputs", 0), ("tercet", "outputs", 0), ("tercet", "outputs", WORDS)],
)
def test_the_relation_term_acts_at_its_default_strength(name, table, first_row):
    def linked_cosine(**overrides):
        settings = settings_of(name, relate_concepts=first_row > 0, **overrides)
        vectors = train(CORPUS, settings, threads=1)
        ends = unit(getattr(vectors, table))[LINKS + first_row]
        return (ends[:, 0] * ends[:, 1]).sum(axis=1).mean()

    assert linked_cosine() > linked_cosine(relation_strength=0) + 0.02


@pytest.mark.parametrize("phrase", [[0], [0, 1], [0, 0, 0, 1, 2]])
@pytest.mark.parametrize("name", ["sd2v", "tercet"])
def test_a_document_that_repeats_itself_does_no_harm(name, phrase):
    words = np.array(phrase * 500, np.int32)
    junk = Shard(words, words + WORDS, np.array([0, len(words)]))
    vectors = train(corpus_of(*CORPUS.shards, junk), settings_of(name), threads=1)
    assert topic_purity(vectors.outputs) > 0.95
    assert np.abs(vectors.outputs).max() < 10


def test_the_end_of_a_very_long_document_is_trained():
    words = np.zeros(400_000, np.int32)
    words[-50:] = 1
    corpus = Corpus([Shard(words, None, np.array([0, len(words)]))], np.array([399_950, 0]), 2)
    # With a count of 0, row 1 is never noise: only being a target can move it.
    assert train(corpus, settings_of("pv", epochs=1), threads=2).outputs[1].any()


@pytest.mark.parametrize("lengths", [[], [0], [0, 1, 0], [3, 0, 4, 5]])
@pytest.mark.parametrize("name", MODELS)
def test_tiny_and_empty_corpora(name, lengths):
    corpus = corpus_of(topical_shard(np.array(lengths, int)), relations=RELATIONS)
    settings = model_settings(name, documents=len(lengths), tokens=sum(lengths))
    vectors = train(corpus, settings, threads=2)
    assert vectors.documents.any(axis=1).tolist() == [length > 0 for length in lengths]
    assert np.isfinite(vectors.outputs).all()
    assert not vectors.inputs[corpus.counts == 0].any()


def test_a_corpus_without_a_vocabulary():
    shard = Shard(np.zeros(0, np.int32), None, np.zeros(3, np.int64))
    vectors = train(Corpus([shard], np.zeros(0, np.int64), 0), settings_of("tercet"), threads=1)
    assert vectors.outputs.shape == (0, 24) and vectors.documents.shape == (2, 24)


def test_progress_adds_up_and_notes_each_epoch():
    totals, reports = [], []
    with watched_by(lambda amount=1, note=None: reports.append((amount, note)), totals):
        losses = train(CORPUS, settings_of("pv", epochs=2), threads=2).losses
    assert totals == [sum(amount for amount, _ in reports)] == [2 * 7200]
    notes = [f"epoch {n}/2, loss {loss:.3f}" for n, loss in enumerate(losses, 1)]
    assert [note for _, note in reports if note] == notes


def test_an_interrupt_abandons_the_rest_of_a_huge_document(monkeypatch):
    from tercet.embedding import kernel

    trained, ascend = [], kernel.ascend

    def counting(batch, *arguments):
        trained.append(len(batch.starts))
        return ascend(batch, *arguments)

    def interrupt(amount=1, note=None):
        raise KeyboardInterrupt

    monkeypatch.setattr(kernel, "ascend", counting)
    corpus = corpus_of(topical_shard([3_000_000]))
    with watched_by(interrupt, []), pytest.raises(KeyboardInterrupt):
        train(corpus, settings_of("sd2v", dimensions=300), threads=2)
    assert 0 < sum(trained) < 1_000_000
    assert not [thread for thread in threading.enumerate() if "tercet-training" in thread.name]


@pytest.mark.parametrize("vocabulary", [1, 2, 5])
@pytest.mark.parametrize("name", ["pv", "tercet"])
def test_a_text_of_very_few_words_stays_finite(name, vocabulary):
    words = np.arange(3000, dtype=np.int32) % vocabulary
    corpus = Corpus([Shard(words, None, np.array([0, 9, 3000]))], np.bincount(words), vocabulary)
    vectors = train(corpus, settings_of(name), threads=1)
    assert max(np.abs(table).max() for table in (vectors.inputs, vectors.outputs)) < 100


@pytest.mark.parametrize("terms", [{"window_weight": 0}, {"document_weight": 0}])
def test_numbers_gone_bad_are_reported(terms):
    settings = settings_of("tercet", **terms)
    state, shard = State.start(CORPUS, settings), CORPUS.shards[0]
    state.documents[3, 0] = np.nan
    options = {"threads": 1, "random": np.random.default_rng(0), "advance": lambda amount: None}
    with pytest.raises(InputError, match="diverged"):
        Trainer(CORPUS, settings).train_shard(state, shard, 0, (0, 1), **options)


@pytest.mark.parametrize(
    "change",
    [
        {"words": np.array([0, WORDS])},
        {"words": np.array([0, -2])},
        {"words": np.array([0.0, 1.0])},
        {"concepts": np.array([-1, WORDS + CONCEPTS])},
        {"concepts": np.array([-1, 3])},
        {"concepts": np.array([-1])},
        {"offsets": np.array([0, 3])},
        {"offsets": np.array([2, 1])},
    ],
)
def test_rows_outside_the_tables_are_refused(change):
    shard = replace(Shard(np.array([0, 1]), np.array([-1, -1]), np.array([0, 2])), **change)
    with pytest.raises(InputError):
        train(replace(CORPUS, shards=[shard]), settings_of("sd2v"), threads=1)


def test_numba_is_not_imported_until_a_kernel_runs():
    modules = "tercet.embedding.trainer, tercet.embedding.inference"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'numba' not in sys.modules"],
        check=True,
    )


@pytest.mark.parametrize(("draws", "rate"), [(2, 0.5), (1, 0.2)])
def test_long_documents_with_many_rare_words_never_make_the_loss_grow(draws, rate):
    random = np.random.default_rng(0)
    ranks = random.zipf(1.2, (60, 4000)) % 5000
    is_topical = random.random(ranks.shape) < 0.5
    words = ((ranks + is_topical * 80 * np.arange(60)[:, None]) % 5000).astype(np.int32).ravel()
    corpus = Corpus([Shard(words, None, np.arange(61) * 4000)], np.bincount(words), words.max() + 1)
    options = {"document_draws": draws, "learning_rate": rate, "epochs": 6}
    settings = model_settings("tercet", documents=10**4, tokens=10**7, **options)
    untrained = (1 + settings.negatives) * np.log(2) * (1 + settings.window_weight)
    assert max(train(corpus, settings, threads=1).losses) < untrained
