"""The one training loop. A stack's slots take texts in turn, each with its own Adam and rate."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim.adam import adam

from tercet import progress
from tercet.synthesis.devices import choose_device, one_thread, repeatable
from tercet.synthesis.lesson import Lesson, Text
from tercet.synthesis.network import Network
from tercet.synthesis.recipes import Recipe, Report

Key = TypeVar("Key")

SLOTS = 16
"""Networks trained at once on a GPU."""
_GROUP = 8 * SLOTS
"""Texts that are read ahead, so that the longest can go first."""
_IGNORED = -100
"""The target of a row that only pads a batch."""
_LOSS_SCALE = 1024.0
"""Keeps small gradients from vanishing in half precision. A power of two loses nothing."""


def learn(
    texts: Iterable[tuple[Key, Text]], recipe: Recipe, seed: int, device: str | None
) -> Iterator[tuple[Key, list[list[str]], Report | None]]:
    """Each text's samples, in the order in which they are finished."""
    chosen, waiting = choose_device(device), iter(texts)
    together = chosen.type == "cuda" and not recipe.quick
    while group := list(islice(waiting, _GROUP if together else 1)):
        yield from ((key, [], None) for key, text in group if not text)
        if lessons := [(key, Lesson(text, recipe, seed)) for key, text in group if text]:
            results = (
                (key, *lesson.sample(network))
                for key, lesson, network in train(lessons, chosen, SLOTS)
            )
            with one_thread() if recipe.quick else nullcontext():
                finished = list(results) if recipe.quick else results
            yield from finished
        if together:
            torch.cuda.empty_cache()


@dataclass
class _Seat(Generic[Key]):
    key: Key
    lesson: Lesson
    batches: Tensor
    done: int = 0


def train(
    lessons: list[tuple[Key, Lesson]], device: torch.device, slots: int
) -> Iterator[tuple[Key, Lesson, Network]]:
    """Gives each network as it is finished. It is valid until the next one is asked for."""
    waiting = sorted(lessons, key=lambda entry: entry[1].updates)
    recipe, total = waiting[0][1].recipe, sum(lesson.updates for _, lesson in lessons)
    stack = _Stack([lesson for _, lesson in lessons], min(slots, len(lessons)), device)
    step = stack.update if recipe.quick else repeatable(stack.update, device)
    seats: dict[int, _Seat[Key]] = {}
    with nullcontext() if recipe.quick else progress.task("Training", total) as advance:
        while waiting or seats:
            for slot in range(len(stack.rates)):
                if slot not in seats and waiting:
                    key, lesson = waiting.pop()
                    seats[slot] = _Seat(key, lesson, lesson.batches().to(device))
                    stack.admit(slot, lesson.untrained())
            for slot, seat in seats.items():
                epoch, place = divmod(seat.done, seat.lesson.epoch)
                if not place:
                    stack.state[:, :, slot] = 0
                stack.rates[slot].fill_(recipe.rate_at(epoch, seat.done / seat.lesson.updates))
                stack.batch[:, slot, :, : seat.lesson.rows] = seat.batches[place]
                seat.done += 1
            step()
            if advance:
                advance(len(seats))
            for slot in [slot for slot, seat in seats.items() if seat.done == seat.lesson.updates]:
                seat = seats.pop(slot)
                trained = stack.network.take(slot, len(seat.lesson.alphabet))
                yield seat.key, seat.lesson, trained.working_copy()


class _Stack:
    """Everything that an update reads and writes, in tensors that never move."""

    def __init__(self, lessons: list[Lesson], slots: int, device: torch.device) -> None:
        self._recipe = recipe = lessons[0].recipe
        symbols = max(len(lesson.alphabet) for lesson in lessons)
        rows = max(lesson.rows for lesson in lessons)
        self.network = Network.blank(recipe, slots, symbols, device)
        weights = self.network.weights
        self._means, self._squares = ([torch.zeros_like(w) for w in weights] for _ in range(2))
        self._counts = [[w.new_zeros(()) for w in weights] for _ in range(slots)]
        self.rates = [weights[0].new_zeros(()) for _ in range(slots)]
        self.state = self.network.working_copy().blank_state(rows)
        self.batch = torch.zeros(2, slots, recipe.length, rows, dtype=torch.int64, device=device)

    def admit(self, slot: int, network: Network) -> None:
        self.network.put(slot, network)
        for tensor in [*(t[slot] for t in self._means + self._squares), *self._counts[slot]]:
            tensor.zero_()
        self.batch[0, slot], self.batch[1, slot] = 0, _IGNORED

    def update(self) -> None:
        network, (inputs, targets) = self.network.working_copy(), self.batch
        with torch.enable_grad():
            weights = [weight.requires_grad_() for weight in network.weights]
            logits, after = network(inputs, self.state)
            losses = cross_entropy(logits.flatten(0, 2), targets.flatten(), reduction="none")
            means = losses.view(len(inputs), -1).sum(1) / (targets != _IGNORED).sum((1, 2))
            scaled = torch.autograd.grad(means.sum() * _LOSS_SCALE, weights)
        limit = self._recipe.clamp * _LOSS_SCALE
        gradients = [
            gradient.contiguous().nan_to_num_().clamp_(-limit, limit).float().div_(_LOSS_SCALE)
            for gradient in scaled
        ]
        for slot, (counts, rate) in enumerate(zip(self._counts, self.rates, strict=True)):
            own, gradient, mean, square = (
                [tensor[slot] for tensor in tensors]
                for tensors in (self.network.weights, gradients, self._means, self._squares)
            )
            # The function, because the Adam class takes over a second to import.
            adam(
                own, gradient, mean, square, [], counts, fused=True, lr=rate, beta1=0.9,
                beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
            )  # fmt: skip
        self.state.copy_(after)
