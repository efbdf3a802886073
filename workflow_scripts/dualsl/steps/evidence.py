"""What a pair of models does on its training data, as evidence for the verdict."""

from collections.abc import Mapping

import torch
from torch import Tensor

from dualsl.arms import ROLES
from dualsl.data.dataset import Batch, Split
from dualsl.models.model import Model
from dualsl.training.objectives.dual_supervised import SAMPLED_GAPS, sample_gaps, scored, weights_of
from dualsl.training.settings import Lambdas

LOSS_EXAMPLES = 2000


def training_loss(model: Model, train: Split, scores: Mapping[str, Tensor]) -> float:
    """Nats an example, without dropout. Of a small training set, only a quarter is scored."""
    wanted = min(LOSS_EXAMPLES, max(SAMPLED_GAPS, len(train) // 4))
    return -model.score(train, scored(scores, wanted)).double().mean().item()


def weight_shifts(
    models: Mapping[str, Model], train: Split, scores: Mapping[str, Tensor], lambdas: Lambdas
) -> dict[str, float]:
    """By how many per cent these λ change the median example's weight in each model's gradient."""

    def shifts(batch: Batch, gaps: Tensor) -> Tensor:
        weights = zip(ROLES, weights_of(lambdas, batch), strict=True)
        return torch.stack(
            [200 * weight * gaps.abs() / models[role].loss_scale(batch) for role, weight in weights]
        )

    sample = sample_gaps(models, train, scores, lambdas)
    medians = torch.cat([shifts(*part) for part in sample], 1).median(1).values
    return dict(zip(ROLES, medians.tolist(), strict=True))
