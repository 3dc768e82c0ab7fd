import json
from dataclasses import asdict

import numpy as np
import pytest

from tercet.embedding.settings import MODELS, ModelSettings, model_settings
from tercet.errors import InputError


@pytest.mark.parametrize("name", MODELS)
def test_settings_survive_json(name):
    settings = model_settings(name, documents=10, tokens=np.int64(1000), seed=np.int64(3))
    assert ModelSettings(**json.loads(json.dumps(asdict(settings)))) == settings


def test_the_papers_models_have_its_settings():
    models = [model_settings(name, documents=10, tokens=1000) for name in ("pv", "sd2v", "sd2vr")]
    for m in models:
        assert (m.dimensions, m.window, m.negatives, m.min_count) == (300, 8, 5, 6)
        assert (m.learning_rate, m.gamma, m.document_weight) == (0.02, 0.1, 0)
    assert [m.use_concepts for m in models] == [False, True, True]
    assert [m.relation_strength > 0 for m in models] == [False, False, True]


def test_larger_corpora_get_fewer_epochs_and_a_higher_cut_off():
    sizes = [model_settings("tercet", documents=n, tokens=n * 100) for n in (0, 3, 10**4, 10**7)]
    assert sizes[0].epochs >= sizes[1].epochs > sizes[2].epochs > sizes[3].epochs > 0
    assert sizes[1].min_count == sizes[2].min_count == 1 < sizes[3].min_count


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("word2vec", {}, "Choose from: tercet, pv"),
        ("pv", {"size": 3}, "no model setting 'size'"),
        ("pv", {"epochs": 0}, "epochs must be a whole number from 1"),
        ("pv", {"epochs": 2.5}, "whole number"),
        ("pv", {"epochs": True}, "whole number"),
        ("pv", {"seed": -1}, "seed"),
        ("pv", {"learning_rate": float("nan")}, "learning_rate"),
        ("pv", {"use_concepts": "no"}, "true or false"),
        ("pv", {"window_weight": 0}, "nothing to learn"),
    ],
)
def test_bad_settings_are_named(name, overrides, message):
    with pytest.raises(InputError, match=message):
        model_settings(name, documents=10, tokens=1000, **overrides)
