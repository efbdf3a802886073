"""Training steps as CUDA graphs: recorded once for each shape of batch, and then replayed.

A recurrent model's step is thousands of small kernels, which Python launches more slowly than a
GPU runs them. A graph launches them all at once.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from dualsl.data.columns import Sequences
from dualsl.data.dataset import Batch, Split

MOST_GRAPHS = 256
# The graphs keep a step's memory to themselves, and validation and unrecorded steps need their own.
FREE_STEPS = 3


class Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    batch: Batch  # that it reads
    losses: Tensor  # that it writes


class Replay:
    """Does what `backward` does: adds a batch's gradients to the parameters', and gives its losses.

    Whether a batch is replayed or computed as usual, the result is the same.
    """

    def __init__(
        self, backward: Callable[[Batch], Tensor], parameters: Iterable[Tensor], split: Split
    ) -> None:
        self.backward, self.split = backward, split
        self.parameters = list(parameters)
        self.gradients: list[tuple[Tensor, Tensor]] = []  # a parameter, and where graphs write
        self.recordings: dict[tuple, Recording] = {}
        self.seen: set[tuple] = set()
        self.pool = torch.cuda.graph_pool_handle()  # only one graph runs at a time
        self.step_bytes, self.has_room = 0, True

    def __call__(self, batch: Batch) -> Tensor:
        batch = with_round_lengths(batch, self.split)
        shape = batch.x.shape, batch.y.shape
        if shape not in self.recordings and not (shape in self.seen and self.can_record()):
            self.seen.add(shape)
            return self.compute(batch)
        self.attach_gradients()
        if shape not in self.recordings:
            self.recordings[shape] = self.record(batch)
        recording = self.recordings[shape]
        for place, values in zip(recording.batch[:3], batch[:3], strict=True):
            place.copy_(values)
        recording.graph.replay()
        return recording.losses.clone()

    def compute(self, batch: Batch) -> Tensor:
        """Without a graph. That also lets torch choose and compile this shape's kernels."""
        before = torch.cuda.memory_allocated()
        losses = self.backward(batch)
        self.step_bytes = max(self.step_bytes, torch.cuda.max_memory_allocated() - before)
        if not self.gradients:
            trained = (weight for weight in self.parameters if weight.grad is not None)
            self.gradients = [(weight, torch.empty_like(weight)) for weight in trained]
        return losses

    def can_record(self) -> bool:
        if self.has_room:
            torch.cuda.empty_cache()
            free, _ = torch.cuda.mem_get_info()
            self.has_room = free > FREE_STEPS * self.step_bytes
        return self.has_room and len(self.recordings) < MOST_GRAPHS

    def attach_gradients(self) -> None:
        """A graph adds to fixed addresses, whereas each optimiser step drops its gradients."""
        cleared = []
        for weight, place in self.gradients:
            if weight.grad is None:
                cleared.append(place)
            elif weight.grad is not place:  # from an earlier part of this batch
                place.copy_(weight.grad)
            weight.grad = place
        if cleared:
            torch._foreach_zero_(cleared)

    def record(self, batch: Batch) -> Recording:
        """Runs no kernel."""
        graph, inputs = torch.cuda.CUDAGraph(), Batch(batch.rows, batch.x, batch.y)
        with torch.cuda.graph(graph, self.pool):
            losses = self.backward(inputs)
        return Recording(graph, inputs, losses)


def round_length(length: int) -> int:
    """Up to a multiple of 4, and beyond 64 to one of eight lengths between two powers of 2."""
    multiple = max(4, 2 ** (length.bit_length() - 4))
    return int(length + -length % multiple)


def with_round_lengths(batch: Batch, split: Split) -> Batch:
    """Further padding changes no log-probability, and leaves few shapes to record."""

    def padded(side: str) -> Tensor:
        tokens: Tensor = getattr(batch, side)
        if not isinstance(split.side(side), Sequences):
            return tokens
        return torch.nn.functional.pad(tokens, (0, round_length(tokens.size(1)) - tokens.size(1)))

    return batch._replace(x=padded("x"), y=padded("y"))
