"""One text as a network meets it: its alphabet, its batches, its held-out part and its samples."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from tercet.arrays import Ints
from tercet.synthesis.devices import repeatable
from tercet.synthesis.network import Network
from tercet.synthesis.recipes import Recipe, Report

END = 0
"""The end-of-document symbol, which also starts a sample."""
_SHORTEST_SPLIT = 2500
"""A text of fewer symbols has none to spare."""
_BLOCK = 16
"""Symbols drawn between looks for the end."""
_PRIMING = 6

Text = Sequence[Sequence[str]]
"""The symbols of each document."""


class Lesson:
    def __init__(self, text: Text, recipe: Recipe, seed: int) -> None:
        numbers = {"": END}
        ids = [numbers.setdefault(symbol, len(numbers)) for doc in text for symbol in (*doc, "")]
        self.alphabet = list(numbers)
        self.recipe = recipe
        self._random = np.random.default_rng(seed)
        split = len(ids) - int(len(ids) * recipe.held_out) * (len(ids) >= _SHORTEST_SPLIT)
        self._text, self._held_out = np.array(ids[:split]), np.array(ids[split:], np.int64)
        counts = np.bincount(self._text, minlength=len(numbers)) + 0.01
        self._unigram = np.log(counts / counts.sum())
        self.rows = min(max(split // (recipe.length * recipe.fewest_batches), 1), recipe.batch)
        self.epoch = max(math.ceil(split / (self.rows * recipe.length)), recipe.fewest_batches)
        """Batches in an epoch."""
        self.updates = recipe.updates or recipe.epochs * self.epoch

    def untrained(self) -> Network:
        network = Network.new(self.recipe, len(self.alphabet), self._random)
        if self.recipe.quick:
            network.weights[2][0] = torch.from_numpy(self._unigram)
        return network

    def batches(self) -> Tensor:
        """Batch, inputs or targets, time, row. A row's text goes on in the next batch."""
        return self._batched(self._text, self.epoch, self.rows)

    def held_out_batches(self) -> Tensor:
        rows = min(max(len(self._held_out) // 1000, 1), self.recipe.batch)
        count = math.ceil(len(self._held_out) / (rows * self.recipe.length))
        return self._batched(self._held_out, count, rows)

    def _batched(self, text: Ints, count: int, rows: int) -> Tensor:
        """The text is a ring, so that none is dropped to fill the last batch."""
        shape = rows, count, self.recipe.length
        pairs = np.stack([np.resize(np.roll(text, 1), shape), np.resize(text, shape)])
        return torch.from_numpy(pairs.transpose(2, 0, 3, 1).copy())

    def losses(self, network: Network) -> tuple[float, float] | tuple[None, None]:
        """The network's on the held-out text, and a unigram model's on the same symbols."""
        if not len(self._held_out):
            return None, None
        batches = self.held_out_batches()
        state, losses = network.blank_state(batches.shape[-1]), []
        for inputs, targets in batches.to(state.device):
            logits, state = network(inputs[None], state)
            losses.append(cross_entropy(logits.flatten(0, 2), targets.flatten()))
        unigram = -self._unigram[batches[:, 1].numpy()].mean()
        return float(torch.stack(losses).mean()), float(unigram)

    @torch.no_grad()
    def sample(self, network: Network) -> tuple[list[list[str]], Report]:
        """At temperature 1, from the end symbol to the next one, or to the recipe's limit."""
        recipe = self.recipe
        last, state = self._start(network)
        block = last.new_empty(_BLOCK, recipe.streams)
        chances = block.new_empty(_BLOCK, recipe.streams, 1, dtype=torch.float32)

        def draw() -> None:
            for row, chance in zip(block, chances, strict=True):
                logits, after = network(last, state)
                below = logits[0, 0].softmax(-1).cumsum(-1)
                row.copy_(torch.searchsorted(below, chance * below[:, -1:])[:, 0])
                last.copy_(row)
                state.copy_(after)

        step, text = draw if recipe.quick else repeatable(draw, state.device), np.empty(0, int)
        while True:
            chances.copy_(self._chances())
            step()
            text = np.append(text, block.cpu().numpy())
            streams = text.reshape(-1, recipe.streams).T
            documents, ended = _documents(streams, recipe.enough)
            if ended or streams.shape[1] >= recipe.longest:
                samples = [[self.alphabet[symbol] for symbol in doc] for doc in documents]
                size = len(self._text) + len(self._held_out)
                loss, unigram = self.losses(network)
                return samples, Report(size, self.updates, loss, unigram, ended)

    def _start(self, network: Network) -> tuple[Tensor, Tensor]:
        """The first stream starts a document. Others carry on from places spread over the text:
        were they all to start one, the openings' words would swamp the rest.
        """
        streams = self.recipe.streams
        places = np.arange(streams) * len(self._text) // streams + np.arange(-_PRIMING, 0)[:, None]
        state = network.blank_state(streams)
        lead = torch.from_numpy(self._text.take(places, mode="wrap")[None]).to(state.device)
        lead[0, -1, 0] = END
        return lead[:, -1:].clone(), network(lead[:, :-1], state)[1]

    def _chances(self) -> Tensor:
        """Each stream's are uniform, but the streams' are spread evenly, so counts vary less."""
        streams = self.recipe.streams
        strata = self._random.permuted(np.tile(np.arange(streams), (_BLOCK, 1)), axis=1)
        return torch.from_numpy((strata + self._random.random(strata.shape))[..., None] / streams)


def _documents(streams: Ints, enough: int | None) -> tuple[list[list[int]], bool]:
    """Cut the streams at their end symbols, and say whether enough documents have ended."""
    documents: list[list[int]] = []
    for stream in streams:
        for piece in np.split(stream, np.flatnonzero(stream == END) + 1):
            if body := piece[piece != END].tolist():
                documents.append(body)
            if enough is not None and END in piece[-1:] and sum(map(len, documents)) >= enough:
                return documents, True
    return documents, False
