import random
from dataclasses import replace

import numpy as np
import pytest

from tercet.errors import InputError
from tercet.synthesis.recipes import PAPER

torch = pytest.importorskip("torch", reason="PyTorch is in the synthesis extra")

from tercet.synthesis.lanes import choose_device, learn, one_thread  # noqa: E402
from tercet.synthesis.network import Learner  # noqa: E402

SMALL = replace(PAPER, layers=2, units=16, embedding=8, batch=4, length=8, fewest_batches=3)
CPU = torch.device("cpu")
GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


@pytest.fixture(autouse=True)
def _spare_the_other_cores():
    with one_thread():
        yield


def documents(count, words=("shock", "wave", "layer", "nozzle"), length=6):
    generator = random.Random(count)
    return [list(" ".join(generator.choices(words, k=length))) for _ in range(count)]


def textbook(text, recipe, device):
    """The same training with the Adam class, a scheduler and no fixed buffers."""
    learner = Learner(text, recipe, 0, torch.device(device))
    network = learner.network
    optimizer = torch.optim.Adam(network.parameters(), recipe.rate)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, recipe.halving, 0.5)
    for _ in range(recipe.epochs):
        state = network.blank_state(learner.batches.shape[-1])
        for inputs, targets in learner.batches:
            logits, state = network(inputs, [part.detach() for part in state])
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits.mT, targets).backward()
            torch.nn.utils.clip_grad_value_(network.parameters(), recipe.clamp)
            optimizer.step()
        schedule.step()
    return learner.losses()[0]


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_networks_in_a_batch_learn_what_a_plain_loop_would(device):
    recipe = replace(SMALL, batch=16, epochs=3, halving=2, clamp=0.01, longest=16)
    texts = [documents(80), documents(95, ("quartz", "jumps", "vex"))]
    losses = {key: r.held_out_loss for key, _, r in learn(enumerate(texts), recipe, 0, device)}
    expected = {key: textbook(text, recipe, device) for key, text in enumerate(texts)}
    assert losses == pytest.approx(expected, rel=1e-4)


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
    learner = Learner([list("abcdefghij" * 400)[:-1], list("z" * 999)], SMALL, 0, CPU)
    batches = learner.batches
    inputs, targets = (batches[:, side].flatten(0, 1) for side in (0, 1))
    assert torch.equal(inputs[1:], targets[:-1])
    assert learner.alphabet.index("z") not in batches
    assert learner.alphabet.index("a") not in learner.held_out


def test_a_long_text_gets_the_papers_settings():
    learner = Learner([list("abcdefghij" * 5000)], PAPER, 0, CPU)
    assert learner.batches.shape[2:] == (50, 50)
    assert learner.updates == 50 * len(learner.batches)
    shapes = [tuple(weight.shape) for weight in learner.network.lstm.parameters()]
    assert shapes[::4] == [(2048, 64), (2048, 512), (2048, 512)]
    assert [PAPER.rate_at(epoch, 0) for epoch in (4, 5, 10)] == [0.002, 0.001, 0.0005]


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:99", "cpu:1"])
def test_a_device_that_is_not_there_is_named(name):
    with pytest.raises(InputError, match=name):
        choose_device(name)
