"""What a pair of models does on its training data, as evidence for the verdict."""

from collections.abc import Mapping

import torch
from torch import Tensor

from dualsl.arms import ROLES
from dualsl.data.dataset import Batch, Split
from dualsl.duality import gap
from dualsl.models.model import Model

LOSS_EXAMPLES = 2000
SHIFT_EXAMPLES = 500


def scored(marginals: tuple[Tensor, Tensor], most: int) -> int:
    """How many examples to use. The marginals cover the first ones, which DSL trains on."""
    return min(most, *map(len, marginals))


def training_loss(model: Model, train: Split, marginals: tuple[Tensor, Tensor]) -> float:
    """Nats an example, without dropout."""
    return -model.score(train, scored(marginals, LOSS_EXAMPLES)).double().mean().item()


@torch.no_grad()
def weight_shifts(
    models: Mapping[str, Model],
    train: Split,
    marginals: tuple[Tensor, Tensor],
    lambdas: list[float],
) -> dict[str, float]:
    """By how many per cent these λ change the median example's weight in each model's gradient.

    Dropout is on, as it is in training.
    """
    torch.manual_seed(0)
    primal, dual = pair = [models[role].train() for role in ROLES]
    buffers = [(each, each.clone()) for model in pair for each in model.buffers()]

    def shifts(batch: Batch) -> Tensor:
        log_px, log_py = (side[batch.rows.cpu()].to(batch.rows.device) for side in marginals)
        sizes = gap(log_px, primal.log_prob(batch), log_py, dual.log_prob(batch)).abs()
        return torch.stack(
            [
                200 * own * model.lambda_factor(batch) * sizes / model.loss_scale(batch)
                for own, model in zip(lambdas, pair, strict=True)
            ]
        )

    batches = train.batches(limit=scored(marginals, SHIFT_EXAMPLES))
    medians = torch.cat(list(map(shifts, batches)), 1).median(1).values
    for buffer, before in buffers:  # batch normalisation has changed them
        buffer.copy_(before)
    return dict(zip(ROLES, medians.tolist(), strict=True))
