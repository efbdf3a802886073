"""What the loop minimises: from the models and a batch, each model's loss for each example."""

from collections.abc import Callable, Mapping

from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.models.model import Model

Objective = Callable[[Mapping[str, Model], Batch], dict[str, Tensor]]


def likelihood(models: Mapping[str, Model], batch: Batch) -> dict[str, Tensor]:
    """Plain supervised learning."""
    return {role: model.log_prob_and_loss(batch)[1] for role, model in models.items()}
