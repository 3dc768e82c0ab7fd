"""The LSTM language model that both generators use: how it is trained, scored and sampled."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, linear
from torch.optim.adam import adam

from tercet.arrays import Ints
from tercet.synthesis.recipes import Recipe, Report

END = 0
"""The end-of-document symbol, which also starts a sample."""
_SHORTEST_SPLIT = 2500
"""A text of fewer symbols has none to spare."""
_CHECK_EVERY = 16
_PRIMING = 6

State = tuple[Tensor, Tensor]
Step = Callable[[], None]
Prepare = Callable[[Step], Step]
"""Wraps a step that works in place on fixed tensors, which is what a CUDA graph can replay."""


class _BlankLstm(nn.LSTM):
    def reset_parameters(self) -> None:
        """PyTorch's own would draw on, and disturb, the global random state."""


class Network(nn.Module):
    """Initialised as in torch-rnn."""

    def __init__(self, recipe: Recipe, symbols: int, random: np.random.Generator) -> None:
        super().__init__()

        def normal(*shape: int) -> Tensor:
            return torch.from_numpy(random.standard_normal(shape, np.float32))

        units = recipe.units
        self.embedding = nn.Parameter(normal(symbols, recipe.embedding))
        self.lstm = _BlankLstm(recipe.embedding, units, recipe.layers, dtype=torch.float32)
        self.output = nn.Parameter(normal(symbols, units) / math.sqrt(3 * units))
        self.bias = nn.Parameter(torch.zeros(symbols, dtype=torch.float32))
        with torch.no_grad():
            for name, values in self.lstm.named_parameters():
                if name.startswith("weight"):
                    inputs = recipe.embedding if name.endswith("l0") else units
                    values.copy_(normal(*values.shape) / math.sqrt(inputs + units))
                else:
                    values.zero_()
                    values[units : 2 * units] = float(name.startswith("bias_ih"))  # forget gate

    def forward(self, symbols: Tensor, state: State) -> tuple[Tensor, State]:
        """The logits of what follows each symbol. Time comes first, then the batch."""
        hidden, state = self.lstm(embedding(symbols, self.embedding), state)
        return linear(hidden, self.output, self.bias), state

    def blank_state(self, batch: int) -> State:
        shape = (self.lstm.num_layers, batch, self.lstm.hidden_size)
        return self.bias.new_zeros(shape), self.bias.new_zeros(shape)


class Learner:
    """One network and one text, which is given as the symbols of each document."""

    def __init__(
        self, documents: Sequence[Sequence[str]], recipe: Recipe, seed: int, device: torch.device
    ) -> None:
        numbers = {"": END}
        ids = [numbers.setdefault(s, len(numbers)) for doc in documents for s in (*doc, "")]
        self.alphabet = list(numbers)
        self.recipe, self.device = recipe, device
        self.random = np.random.default_rng(seed)
        split = len(ids) - int(len(ids) * recipe.held_out) * (len(ids) >= _SHORTEST_SPLIT)
        self.text, self.held_out = np.array(ids[:split]), np.array(ids[split:], np.int64)
        counts = np.bincount(self.text, minlength=len(numbers)) + 0.01
        self.unigram = np.log(counts / counts.sum())
        self.network = Network(recipe, len(numbers), self.random)
        if recipe.quick:
            self.network.bias.detach().copy_(torch.from_numpy(self.unigram))
        self.network.to(device)
        rows = split // (recipe.length * recipe.fewest_batches)
        self.batches = self._batched(self.text, min(max(rows, 1), recipe.batch))
        self.updates = recipe.updates or recipe.epochs * len(self.batches)

    def _batched(self, text: Ints, rows: int) -> Tensor:
        """Batch, inputs or targets, time, row. A row's text goes on in the next batch.

        The text is a ring, so that none is dropped to fill the last batch.
        """
        length = self.recipe.length
        size = math.ceil(len(text) / (rows * length)) * rows * length
        pairs = np.stack([np.resize(np.roll(text, 1), size), np.resize(text, size)])
        batches = pairs.reshape(2, rows, -1, length).transpose(2, 0, 3, 1)
        return torch.from_numpy(batches.copy()).to(self.device)

    def train(self, prepare: Prepare) -> Iterator[None]:
        """Pauses after each update."""
        recipe, network = self.recipe, self.network
        weights: list[Tensor] = list(network.parameters())
        means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
        counts = [network.bias.new_zeros(()) for _ in weights]
        rate = network.bias.new_zeros(())
        batch, state = self.batches[0].clone(), network.blank_state(self.batches.shape[-1])

        def update() -> None:
            with torch.enable_grad():
                logits, after = network(batch[0], state)
                loss = cross_entropy(logits.flatten(0, 1), batch[1].flatten())
                gradients = list(torch.autograd.grad(loss, weights))
            with torch.no_grad():
                for gradient in gradients:
                    gradient.clamp_(-recipe.clamp, recipe.clamp)
                # The function, because the Adam class takes over a second to import.
                adam(
                    weights, gradients, means, squares, [], counts, fused=True, lr=rate,
                    beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
                )  # fmt: skip
                _assign(state, after)

        step = prepare(update)
        for done in range(self.updates):
            epoch, place = divmod(done, len(self.batches))
            if not place:
                _assign(state, network.blank_state(self.batches.shape[-1]))
            rate.fill_(recipe.rate_at(epoch, done / self.updates))
            batch.copy_(self.batches[place])
            step()
            yield

    @torch.no_grad()
    def losses(self) -> tuple[float, float] | tuple[None, None]:
        """The network's on the held-out text, and a unigram model's on the same symbols."""
        if not len(self.held_out):
            return None, None
        rows = min(max(len(self.held_out) // 1000, 1), self.recipe.batch)
        batches = self._batched(self.held_out, rows)
        state, losses = self.network.blank_state(rows), []
        for inputs, targets in batches:
            logits, state = self.network(inputs, state)
            losses.append(cross_entropy(logits.flatten(0, 1), targets.flatten()))
        unigram = -self.unigram[batches[:, 1].cpu().numpy()].mean()
        return float(torch.stack(losses).mean()), float(unigram)

    @torch.no_grad()
    def sample(self, prepare: Prepare) -> tuple[list[list[str]], Report]:
        """At temperature 1, from the end symbol to the next one, or to the recipe's limit."""
        recipe, network = self.recipe, self.network
        streams = recipe.streams
        symbols, state = self._start()
        chances = network.bias.new_zeros((streams, 1))

        def draw() -> None:
            logits, after = network(symbols, state)
            below = logits[0].softmax(-1).cumsum(-1)
            chosen = torch.searchsorted(below, chances * below[:, -1:])
            symbols.copy_(chosen.T)
            _assign(state, after)

        step, blocks = prepare(draw), []
        while True:
            block = symbols.new_empty((_CHECK_EVERY, streams))
            for row, drawn in zip(block, self._chances(), strict=True):
                chances.copy_(drawn)
                step()
                row.copy_(symbols[0])
            blocks.append(block.cpu().numpy())
            text = np.concatenate(blocks)[: recipe.longest].T
            samples, ended = _documents(text, recipe.enough)
            if ended or text.shape[1] == recipe.longest:
                spelt = [[self.alphabet[symbol] for symbol in sample] for sample in samples]
                size = len(self.text) + len(self.held_out)
                loss, unigram = self.losses()
                return spelt, Report(size, self.updates, loss, unigram, ended)

    def _start(self) -> tuple[Tensor, State]:
        """The first stream starts a document. Others carry on from places spread over the text:
        were they all to start one, the openings' words would swamp the rest.
        """
        streams = self.recipe.streams
        places = np.arange(streams) * len(self.text) // streams + np.arange(-_PRIMING, 0)[:, None]
        lead = torch.from_numpy(self.text.take(places, mode="wrap")).to(self.device)
        lead[-1, 0] = END
        return lead[-1:].clone(), self.network(lead[:-1], self.network.blank_state(streams))[1]

    def _chances(self) -> Tensor:
        """Each stream's are uniform, but the streams' are spread evenly, so counts vary less."""
        streams = self.recipe.streams
        strata = self.random.permuted(np.tile(np.arange(streams), (_CHECK_EVERY, 1)), axis=1)
        chances = (strata + self.random.random(strata.shape)) / streams
        return torch.from_numpy(chances.astype(np.float32)[..., None]).to(self.device)


def _assign(state: State, values: State) -> None:
    for tensor, value in zip(state, values, strict=True):
        tensor.copy_(value)


def _documents(streams: Ints, enough: int | None) -> tuple[list[list[int]], bool]:
    """Cut the streams at their end symbols, and say whether enough documents have ended."""
    documents: list[list[int]] = []
    for stream in streams:
        for piece in np.split(stream, np.flatnonzero(stream == END) + 1):
            if body := piece[piece != END].tolist():
                documents.append(body)
            if enough is not None and END not in piece[-1:]:
                return documents, False
            if enough is not None and sum(map(len, documents)) >= enough:
                return documents, True
    return documents, False
