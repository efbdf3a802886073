"""Plain supervised learning."""

from collections.abc import Mapping

from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.models.model import Model
from dualsl.training.objectives.objective import Context, Objective


def build(context: Context) -> Objective:
    return likelihood


def likelihood(models: Mapping[str, Model], batch: Batch) -> dict[str, Tensor]:
    return {role: model.log_prob_and_loss(batch)[1] for role, model in models.items()}
