"""One batch's gradient, whether it is taken whole, in parts or across processes."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from dualsl.data.dataset import Batch, Split
from dualsl.models.kernels.compiled import compiling
from dualsl.models.kernels.precision import tf32_recurrence
from dualsl.models.model import Model
from dualsl.training import processes
from dualsl.training.objectives.objective import Objective
from dualsl.training.replay import Replay
from dualsl.training.settings import NO_SPEEDUPS, Speedups


class Losses(nn.Module):
    """The models and their objective as one module, which DistributedDataParallel can wrap."""

    def __init__(self, models: Mapping[str, Model], objective: Objective) -> None:
        super().__init__()
        self.models, self.objective = models, objective
        self.registered = nn.ModuleDict(models)

    def forward(self, batch: Batch) -> Tensor:
        """[models], summed over the batch."""
        losses = self.objective(self.models, batch)
        return torch.stack([losses[role].sum() for role in self.models])

    def replayable(self, batch: Batch) -> bool:
        declared = getattr(self.objective, "replayable", False)
        return declared and all(model.replayable(batch) for model in self.models.values())


class Gradients:
    def __init__(
        self,
        losses: Losses,
        split: Split,
        mean_size: float,
        parts: int,
        bf16: bool,
        speedups: Speedups = NO_SPEEDUPS,
    ) -> None:
        self.split, self.mean_size, self.parts, self.bf16 = split, mean_size, parts, bf16
        on_gpu = split.x.device.type == "cuda"
        self.compile = on_gpu if speedups.compile == "gpu" else speedups.compile
        self.replayable, self.replay = losses.replayable, None
        if speedups.cuda_graphs and on_gpu and processes.count() == 1:
            backward = partial(self._backward, weight=1 / mean_size)
            self.replay = Replay(backward, losses.parameters(), split)
        self.losses: nn.Module = losses
        self.hold_exchange = nullcontext
        if processes.count() > 1:
            self.losses = nn.parallel.DistributedDataParallel(losses, find_unused_parameters=True)
            self.hold_exchange = self.losses.no_sync  # type: ignore[assignment]

    def accumulate(self, rows: np.ndarray) -> Tensor:
        """Leaves the gradients on the parameters, and returns each model's loss.

        Dividing by the run's mean batch size, not this batch's, gives every example the same
        weight when batches are capped by tokens.
        """
        share = rows[processes.rank() :: processes.count()]
        weight = processes.count() / self.mean_size  # the exchange averages over processes
        if not len(share):  # a process with no example still has to join the exchange
            share, weight = rows[:1], 0.0
        *earlier, last = np.array_split(share, min(self.parts, len(share)))
        with self.hold_exchange():
            losses = [self._add_part(part, weight) for part in earlier]
        return sum(losses, self._add_part(last, weight))

    def _add_part(self, rows: np.ndarray, weight: float) -> Tensor:
        batch = self.split.take(rows)
        if self.replay and self.replayable(batch):
            return self.replay(batch)
        return self._backward(batch, weight)

    def _backward(self, batch: Batch, weight: float) -> Tensor:
        with (
            compiling() if self.compile else nullcontext(),
            tf32_recurrence() if self.bf16 else nullcontext(),
        ):
            with torch.autocast(batch.x.device.type, torch.bfloat16, enabled=self.bf16):
                losses: Tensor = self.losses(batch) * weight
            losses.sum().backward()
        return losses.detach()
