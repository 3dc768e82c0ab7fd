"""Training on an NVIDIA GPU, which keeps its own copy of the tables until it is asked to settle."""

import threading

import numpy as np
import torch
from torch import Tensor

from tercet.arrays import Array, Floats, Ints, offsets_of, owners
from tercet.embedding import gpu_kernel
from tercet.embedding.layout import BLOCK
from tercet.embedding.sampling import Batch
from tercet.embedding.schedule import Split, job_size
from tercet.embedding.settings import ModelSettings
from tercet.embedding.state import State

LANES_PER_PROCESSOR = 2
POSITIONS_PER_LANE = 4096
"""Of a pass. A small collection has few lanes, or most of it would be in flight at once."""
CROWD = 1.0
"""The most that the rate times a row's steps in flight may be. Past that, they are scaled down."""
_SHORTEST_CUT = 1024
_FEEDERS = 6
"""Threads that subsample: enough to keep the GPU busy."""
WARPS = 4


class Gpu:
    def __init__(
        self, name: str, settings: ModelSettings, word_count: int, noise: Ints, loads: Floats
    ) -> None:
        self._device, self._settings, self._word_count = torch.device(name), settings, word_count
        self._noise, self._loads = self._sent(noise), self._sent(loads)
        self._lanes = 1
        self._tables: list[Tensor] = []
        self._launching = threading.Lock()

    def begin(self, state: State, lengths: Ints, threads: int) -> Split:
        if not self._tables:
            self._tables = [self._sent(table) for table in (*state.tables, state.documents)]
        total, longest = int(lengths.sum()), int(lengths.max(initial=1))
        # A document's vector is not damped, so few lanes may work on it at once.
        allowed = min(total // POSITIONS_PER_LANE, 2 * total // max(longest, 1), self._most_lanes())
        self._lanes = max(allowed, 1)
        size = min(job_size(self._settings) * self._lanes // 8, total // 4) + _SHORTEST_CUT
        return Split(size, max(size // self._lanes, _SHORTEST_CUT), min(threads, _FEEDERS))

    def ascend(self, state: State, batch: Batch, documents: Ints, rate: float) -> float:
        settings = self._settings
        blocks, shares = blocks_of(batch, documents, settings.window)
        if not len(shares):
            return 0.0
        decays = (shares * (2 * settings.gamma * rate)).astype(np.float32)
        draws = min(settings.document_draws, settings.negatives) if settings.document_weight else 0
        tile = gpu_kernel.TILE.value / (1 + draws)
        in_flight = (self._lanes - 1) * (
            BLOCK * settings.window_weight + tile * settings.document_weight
        )
        with self._launching, torch.cuda.device(self._device.index or 0 if self._on_gpu else -1):
            rows = self._sent(batch.rows)
            slots = torch.arange(len(rows), dtype=torch.int32, device=self._device)
            losses = torch.empty(self._lanes, dtype=torch.float32, device=self._device)
            gpu_kernel.ascend[(self._lanes,)](
                self._sent(blocks),
                len(shares),
                rows,
                torch.bucketize(slots, self._sent(batch.starts), right=True, out_int32=True),
                self._sent(decays),
                self._noise,
                self._noise.shape[1],
                *batch.cursors.tolist(),
                self._tables[0],
                *self._tables[-2:],
                self._loads,
                losses,
                self._word_count,
                settings.window,
                float(settings.negatives),
                settings.window_weight,
                settings.document_weight,
                rate,
                rate * in_flight / CROWD,
                draws=draws,
                windowed=settings.window_weight > 0,
                width=settings.dimensions,
                span=1 << (settings.dimensions - 1).bit_length(),
                stride=state.outputs.shape[1],
                num_warps=WARPS,
                num_stages=1,
            )
        return float(losses.cpu().numpy().sum(dtype=np.float64))

    def pull_together(self, state: State, pairs: Ints, step: float) -> None:
        """Equation 7 for all pairs at once, so a row that is in many takes smaller steps."""
        with self._launching:
            ends = self._sent(pairs).long()
            repeats = self._sent(np.bincount(pairs.ravel()).astype(np.float32))[ends]
            steps = (0.5 / repeats).clamp(max=step)[..., None]
            for table in self._tables[:-1]:
                vectors = table[ends]
                lengths = vectors.norm(dim=-1, keepdim=True)
                directions = vectors / lengths.clamp(min=1e-10)
                cosines = (directions * directions.flip(1)).sum(dim=-1, keepdim=True)
                turns = steps * lengths * (directions.flip(1) - cosines * directions)
                table.index_add_(0, ends.flatten(), turns.flatten(0, 1))
                turned = table[ends]
                table[ends] = turned * (
                    lengths / turned.norm(dim=-1, keepdim=True).clamp(min=1e-10)
                )

    def settle(self, state: State) -> None:
        for table, copy in zip((*state.tables, state.documents), self._tables, strict=False):
            torch.from_numpy(table).copy_(copy)

    @property
    def _on_gpu(self) -> bool:
        """Not so under Triton's interpreter, which the tests use where there is no GPU."""
        return self._device.type == "cuda"

    def _most_lanes(self) -> int:
        if not self._on_gpu:
            return 2
        processors: int = torch.cuda.get_device_properties(self._device).multi_processor_count
        return int(processors * LANES_PER_PROCESSOR)

    def _sent(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device, copy=True)


def blocks_of(batch: Batch, documents: Ints, window: int) -> tuple[Ints, Floats]:
    """The kernel's table of blocks, and how much of its document each block is."""
    size = BLOCK // 2 if len(batch.rows) >= len(batch.starts) else BLOCK  # two targets a position
    lengths = np.diff(batch.passages)
    firsts = offsets_of(-(-lengths // size))
    passage = owners(firsts)
    begin, end = batch.passages[passage], batch.passages[passage + 1]
    start = begin + (np.arange(len(passage)) - firsts[passage]) * size
    stop = np.minimum(start + size, end)
    edges = [start, stop, np.maximum(start - window, begin), np.minimum(stop + window, end)]
    blocks = np.stack([*(batch.starts[edge] for edge in edges), documents[passage]], dtype=np.int32)
    return blocks, batch.shares[passage] * (stop - start) / (end - begin)
