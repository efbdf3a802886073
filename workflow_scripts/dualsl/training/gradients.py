"""One batch's gradient, whether it is taken whole, in parts or across processes."""

from collections.abc import Mapping
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn

from dualsl.data.dataset import Batch, Split
from dualsl.models.model import Model
from dualsl.training import processes
from dualsl.training.objectives.objective import Objective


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


class Gradients:
    def __init__(
        self, losses: Losses, split: Split, mean_size: float, parts: int, bf16: bool
    ) -> None:
        self.split, self.mean_size, self.parts, self.bf16 = split, mean_size, parts, bf16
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
            losses = [self._backward(part, weight) for part in earlier]
        return sum(losses, self._backward(last, weight))

    def _backward(self, rows: np.ndarray, weight: float) -> Tensor:
        batch = self.split.take(rows)
        with torch.autocast(batch.x.device.type, torch.bfloat16, enabled=self.bf16):
            losses: Tensor = self.losses(batch) * weight
        losses.sum().backward()
        return losses.detach()
