import random
from dataclasses import replace

import numpy as np
import pytest

from tercet.errors import InputError
from tercet.synthesis.recipes import PAPER

torch = pytest.importorskip("torch", reason="PyTorch is in the synthesis extra")

from tercet.synthesis.devices import choose_device, one_thread  # noqa: E402
from tercet.synthesis.lesson import Lesson  # noqa: E402
from tercet.synthesis.training import learn, train  # noqa: E402

SMALL = replace(PAPER, layers=2, units=16, embedding=8, batch=4, length=8, fewest_batches=3)
GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


@pytest.fixture(autouse=True)
def _spare_the_other_cores():
    with one_thread():
        yield


def documents(count, words=("shock", "wave", "layer", "nozzle"), length=6):
    generator = random.Random(count)
    return [list(" ".join(generator.choices(words, k=length))) for _ in range(count)]


def textbook(text, recipe):
    """The same training on nn.LSTM and the Adam class; gives the weights in `Network`'s order."""
    lesson = Lesson(text, recipe, 0)
    table, output, bias, *layers = (w[0].requires_grad_() for w in lesson.untrained().weights)
    lstm = torch.nn.LSTM(recipe.embedding, recipe.units, recipe.layers)
    for name, weight in lstm.named_parameters():
        weight.requires_grad_("bias_hh" not in name)
        weight.detach()[:] = layers.pop(0).detach() if weight.requires_grad else 0
    weights = [table, output, bias, *(w for w in lstm.parameters() if w.requires_grad)]
    optimizer = torch.optim.Adam(weights, recipe.rate)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, recipe.halving, 0.5)
    for _ in range(recipe.epochs):
        state = None
        for inputs, targets in lesson.batches():
            hidden, state = lstm(table[inputs], state and [part.detach() for part in state])
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy((hidden @ output.T + bias).mT, targets).backward()
            torch.nn.utils.clip_grad_value_(weights, recipe.clamp)
            optimizer.step()
        schedule.step()
    return [weight.detach() for weight in weights]


@pytest.mark.parametrize("slots", [1, 2, 3])
@pytest.mark.parametrize("device", ["cpu", GPU])
def test_stacked_networks_learn_what_each_would_alone(device, slots):
    recipe = replace(SMALL, epochs=3, halving=2, clamp=0.01)
    texts = [documents(1), documents(5, ("quartz", "jumps", "vex")), documents(3, ("ab", "ba"))]
    lessons = [(place, Lesson(text, recipe, 0)) for place, text in enumerate(texts)]
    assert len({(lesson.rows, lesson.updates, len(lesson.alphabet)) for _, lesson in lessons}) == 3
    finished = []
    for place, _, network in train(lessons, torch.device(device), slots):
        finished.append(place)
        for ours, theirs in zip(network.weights, textbook(texts[place], recipe), strict=True):
            # Training moves a weight by about 0.01; a GPU computes in half precision.
            assert (ours[0].cpu() - theirs).abs().mean() < (5e-4 if device == "cuda" else 1e-6)
    assert sorted(finished) == [0, 1, 2]


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_a_network_beats_the_unigram_model_and_its_sample_ends(device):
    recipe = replace(SMALL, units=32, batch=16, length=16, epochs=15, rate=0.02, enough=60)
    [(_, samples, report)] = learn([("key", documents(90))], recipe, 0, device)
    assert report.held_out_loss < 0.3 * report.unigram_loss
    assert report.ended
    words = [word for sample in samples for word in "".join(sample).split()]
    assert np.mean([word in ("shock", "wave", "layer", "nozzle") for word in words]) > 0.6


def test_sampling_stops_at_its_limit():
    recipe = replace(SMALL, epochs=1, longest=48, enough=1000)
    [(_, samples, report)] = learn([("key", documents(1))], recipe, 0, "cpu")
    assert not report.ended
    assert 0 < sum(map(len, samples)) <= 48


def test_batches_carry_on_from_each_other_and_hold_nothing_held_out():
    lesson = Lesson([list("abcdefghij" * 400)[:-1], list("z" * 999)], SMALL, 0)
    batches = lesson.batches()
    inputs, targets = (batches[:, side].flatten(0, 1) for side in (0, 1))
    assert torch.equal(inputs[1:], targets[:-1])
    assert lesson.alphabet.index("z") not in batches
    assert lesson.alphabet.index("a") not in lesson.held_out_batches()


def test_a_long_text_gets_the_papers_settings():
    lesson = Lesson([list("abcdefghij" * 5000)], PAPER, 0)
    assert lesson.batches().shape[2:] == (50, 50)
    assert lesson.updates == 50 * len(lesson.batches())
    shapes = [tuple(weight.shape[1:]) for weight in lesson.untrained().weights]
    assert shapes[3::3] == [(2048, 64), (2048, 512), (2048, 512)]
    assert [PAPER.rate_at(epoch, 0) for epoch in (4, 5, 10)] == [0.002, 0.001, 0.0005]


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:99", "cpu:1"])
def test_a_device_that_is_not_there_is_named(name):
    with pytest.raises(InputError, match=name):
        choose_device(name)
