"""What a pair of models does on its training data, as evidence for the verdict."""

from collections.abc import Mapping

import torch
from torch import Tensor

from dualsl.arms import ROLES
from dualsl.data.dataset import Batch, Split
from dualsl.duality import gap
from dualsl.models.model import Model
from dualsl.training.objectives.dual_supervised import weights_of
from dualsl.training.settings import Lambdas

LOSS_EXAMPLES = 2000
SHIFT_EXAMPLES = 500


def scored(scores: Mapping[str, Tensor], most: int) -> int:
    """How many examples to use. The marginals cover the first ones, which DSL trains on."""
    return min(most, len(scores["x"]), len(scores["y"]))


def training_loss(model: Model, train: Split, scores: Mapping[str, Tensor]) -> float:
    """Nats an example, without dropout. Of a small training set, only a quarter is scored."""
    examples = min(LOSS_EXAMPLES, max(SHIFT_EXAMPLES, len(train) // 4))
    return -model.score(train, scored(scores, examples)).double().mean().item()


@torch.no_grad()
def weight_shifts(
    models: Mapping[str, Model],
    train: Split,
    scores: Mapping[str, Tensor],
    lambdas: Lambdas,
) -> dict[str, float]:
    """By how many per cent these λ change the median example's weight in each model's gradient.

    Dropout is on, as it is in training.
    """
    torch.manual_seed(0)
    primal, dual = pair = [models[role].train() for role in ROLES]
    buffers = [(buffer, buffer.clone()) for model in pair for buffer in model.buffers()]

    def shifts(batch: Batch) -> Tensor:
        log_px, log_py = (scores[side][batch.rows.cpu()].to(batch.rows.device) for side in "xy")
        sizes = gap(log_px, primal.log_prob(batch), log_py, dual.log_prob(batch)).abs()
        return torch.stack(
            [
                200 * weight * sizes / model.loss_scale(batch)
                for weight, model in zip(weights_of(lambdas, batch), pair, strict=True)
            ]
        )

    batches = train.batches(limit=scored(scores, SHIFT_EXAMPLES))
    medians = torch.cat(list(map(shifts, batches)), 1).median(1).values
    for buffer, before in buffers:  # batch normalisation has changed them
        buffer.copy_(before)
    return dict(zip(ROLES, medians.tolist(), strict=True))
