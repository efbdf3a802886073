"""What the trainer asks of a model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from dualsl.training.dataset import Batch, Split


class Model(nn.Module):
    """A marginal, primal or dual model: anything that gives each example a log-probability."""

    metric: str  # what `validate` measures
    sides = "xy"  # what it reads of a pair; batches are bucketed by these lengths

    def log_prob(self, batch: Batch) -> Tensor:
        """[batch], in nats and fp32."""
        raise NotImplementedError

    def summarise(self, log_probs: Tensor, split: Split) -> float:
        """`metric`, for models that are judged by their likelihood."""
        raise NotImplementedError

    def validate(self, split: Split) -> float:
        return self.summarise(self.score(split), split)

    def loss_scale(self, batch: Batch) -> Tensor | float:
        """The model's loss is −loss_scale · log_prob."""
        return 1.0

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
        # As lists: small tensors kept between large ones would fragment the heap by gigabytes.
        values: dict[int, Any] = {}
        for batch in batches:
            values.update(zip(batch.rows.tolist(), function(batch).tolist(), strict=True))
        return torch.tensor([values[row] for row in range(len(values))])


@dataclass
class Outcome:
    """One model's evaluation on one split."""

    log_probs: Tensor
    metrics: dict[str, float]
    predictions: dict[str, list[str]] = field(default_factory=dict)  # file ending → lines
    notes: dict[str, str] = field(default_factory=dict)  # shown under the tables
