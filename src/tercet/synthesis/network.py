"""The LSTM language model of both generators. One `Network` is a stack of independent ones.

A single 3 x 512 network leaves a GPU idle between tiny kernels. Stacked, each time step of all
of them is one batched matrix product.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from tercet.synthesis.recipes import Recipe

_NEVER = -1e4
"""The bias of a symbol that only pads an alphabet. Its gradient is exactly zero."""


class Network(NamedTuple):
    """The first axis of every tensor is the stack."""

    weights: list[Tensor]
    """The embedding, the output weights and bias, then each layer's two matrices and bias."""

    @classmethod
    def blank(cls, recipe: Recipe, size: int, symbols: int, device: torch.device) -> "Network":
        units, gates = recipe.units, 4 * recipe.units
        shapes = [(symbols, recipe.embedding), (symbols, units), (symbols,)]
        for inputs in [recipe.embedding] + [units] * (recipe.layers - 1):
            shapes += [(gates, inputs), (gates, units), (gates,)]
        return cls([torch.zeros(size, *s, dtype=torch.float32, device=device) for s in shapes])

    @classmethod
    def new(cls, recipe: Recipe, symbols: int, random: np.random.Generator) -> "Network":
        """A stack of one, initialised as in torch-rnn, without PyTorch's global random state."""

        def randomise(weight: Tensor, fan_in: int) -> None:
            random.standard_normal(dtype=np.float32, out=weight.numpy())
            weight /= math.sqrt(fan_in)

        network, units = cls.blank(recipe, 1, symbols, torch.device("cpu")), recipe.units
        table, output, _, *layers = network.weights
        randomise(table, 1)
        randomise(output, 3 * units)
        for inward, recurrent, bias in zip(layers[::3], layers[1::3], layers[2::3], strict=True):
            randomise(inward, inward.shape[-1] + units)
            randomise(recurrent, inward.shape[-1] + units)
            bias[:, units : 2 * units] = 1  # the forget gate
        return network

    def put(self, slot: int, network: "Network") -> None:
        for place, (stacked, weight) in enumerate(zip(self.weights, network.weights, strict=True)):
            stacked[slot] = _NEVER if place == 2 else 0
            stacked[slot, : weight.shape[1]] = weight[0]

    def take(self, slot: int, symbols: int) -> "Network":
        one = [weight[slot : slot + 1] for weight in self.weights]
        return Network([weight[:, :symbols] for weight in one[:3]] + one[3:])

    def working_copy(self) -> "Network":
        """What to compute with: half precision on a GPU, and these very numbers elsewhere."""
        return Network([(w.half() if w.is_cuda else w).detach() for w in self.weights])

    def blank_state(self, rows: int) -> Tensor:
        """Layer, hidden or cell, stack, row, unit."""
        size, _, units = self.weights[1].shape
        return self.weights[0].new_zeros(len(self.weights) // 3 - 1, 2, size, rows, units)

    def __call__(self, symbols: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of what follows each symbol, and the last state. Axes: stack, time, row."""
        table, output, bias, *layers = self.weights
        offsets = torch.arange(len(table), device=table.device) * table.shape[1]
        values, after = embedding(symbols + offsets[:, None, None], table.flatten(0, 1)), []
        for layer, before in enumerate(state):
            values, last = _layer(values, before, *layers[3 * layer : 3 * layer + 3])
            after.append(last.detach())
        return _affine(values, output, bias).float(), torch.stack(after)


def _affine(values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    products = torch.baddbmm(bias[:, None], values.flatten(1, 2), weight.mT)
    return products.view(*values.shape[:3], -1)


def _layer(
    values: Tensor, state: Tensor, inward: Tensor, recurrent: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor]:
    if len(values) == 1 and not values.is_cuda:  # PyTorch's own is quicker here
        weights = [inward[0], recurrent[0], bias[0], torch.zeros_like(bias[0])]
        hidden, *last = torch.lstm(values[0], list(state), weights, True, 1, 0, True, False, False)
        return hidden[None], torch.stack(last)
    gates = _affine(values, inward, bias).transpose(0, 1).contiguous()
    hidden, cell = _Recurrence.apply(gates, recurrent, state)  # type: ignore[no-untyped-call]
    return hidden.transpose(0, 1), torch.stack([hidden[-1], cell])


class _Recurrence(torch.autograd.Function):
    """Left alone, autograd would add up the recurrent matrix's gradient one step at a time, which
    moves far more memory than the rest of an update. Here it is one product over all the steps.
    """

    @staticmethod
    def forward(
        context: Any, gates: Tensor, weight: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor]:
        gates, transposed = gates.detach(), weight.detach().mT
        gates.requires_grad_(context.needs_input_grad[0])
        with torch.enable_grad():
            (hidden, cell), steps = state, []
            for inward in gates.unbind():
                hidden, cell = _cell(inward, torch.bmm(hidden, transposed), cell)
                steps.append(hidden)
            outputs = torch.stack(steps)
        context.inner = gates, outputs, state[0]
        return outputs.detach(), cell.detach()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        gates, outputs, first = context.inner
        del context.inner
        [of_gates] = torch.autograd.grad(outputs, gates, gradients[0])
        previous = torch.cat([first[None], outputs[:-1]])
        return of_gates, torch.einsum("tnrg,tnru->ngu", of_gates, previous), None


def _cell(inward: Tensor, recurrent: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    if cell.is_cuda:  # the one kernel behind nn.LSTMCell
        flat = (tensor.flatten(0, 1) for tensor in (inward, recurrent, cell))
        hidden, after, _ = torch.ops.aten._thnn_fused_lstm_cell(*flat)
        return hidden.view_as(cell), after.view_as(cell)
    admit, keep, candidate, show = (inward + recurrent).chunk(4, -1)
    cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return show.sigmoid() * cell.tanh(), cell
