"""What the trainer asks of a model."""

from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dualsl.data.dataset import Batch, Split


class Model(nn.Module):
    """A marginal, primal or dual model: anything that gives each example a log-probability."""

    metric = "loss"  # what `validate` measures
    sides = "xy"  # what it reads of a pair; batches are bucketed by these lengths
    initial_examples = 64  # the most that `initialise` is given

    def log_prob(self, batch: Batch) -> Tensor:
        """[batch], in nats and fp32."""
        raise NotImplementedError

    def summarise(self, log_probs: Tensor, split: Split) -> float:
        """`metric`, for models that are judged by their likelihood."""
        return -log_probs.double().mean().item()

    def validate(self, split: Split) -> float:
        return self.summarise(self.score(split), split)

    def loss_scale(self, batch: Batch) -> Tensor | float:
        """The model's loss is −loss_scale · log_prob."""
        return 1.0

    def log_prob_and_loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The true log-probabilities, for the gap, and the supervised loss: each [batch]."""
        log_probs = self.log_prob(batch)
        return log_probs, -self.loss_scale(batch) * log_probs

    def lambda_factor(self, batch: Batch) -> Tensor | float:
        """Multiplies the model's λ, for each example."""
        return 1.0

    def initialise(self, batch: Batch) -> None:
        """Data-dependent initialisation, before training from scratch."""

    def score(self, split: Split, limit: int | None = None) -> Tensor:
        """Log-probabilities of the split's first `limit` examples, on the CPU."""
        return self.collect(self.log_prob, split.batches(self.sides, limit=limit))

    @torch.no_grad()
    def collect(self, function: Callable[[Batch], Tensor], batches: Iterable[Batch]) -> Tensor:
        """`function` of each example in evaluation mode, put back in the data's order."""
        self.eval()
        # Not as tensors: small ones kept between large ones would fragment the heap by gigabytes.
        rows, values = array("q"), array("f")
        for batch in batches:
            result = function(batch)
            rows.extend(batch.rows.tolist())
            values.extend(result.flatten().tolist())
        by_batch = torch.frombuffer(values, dtype=torch.float32).view(-1, *result.shape[1:])
        return by_batch[torch.frombuffer(rows, dtype=torch.int64).argsort()]


@dataclass
class Outcome:
    """One model's evaluation on one split."""

    log_probs: Tensor
    metrics: dict[str, float]
    predictions: dict[str, list[str]] = field(default_factory=dict)  # file ending → lines
    notes: dict[str, str] = field(default_factory=dict)  # shown under the tables
    # [examples, numbers], whose column sums give the model's metric (see `dualsl.totals`).
    statistics: np.ndarray | None = None
    candidates: Any = None  # what the model chose among, for dual inference to rank again
