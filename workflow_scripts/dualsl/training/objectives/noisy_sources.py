"""Training for both `plus` arms: half of the loss is on sources with some words replaced.

The partner comes in at inference. No use of it in training did better on validation data.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.data.text.vocabulary import END, UNK
from dualsl.training.objectives.objective import Context, Objective


def build(context: Context, noise: float) -> Objective:
    def objective(models: Mapping, batch: Batch) -> dict[str, Tensor]:
        losses = {}
        for role in ("primal", "dual"):
            model = models[role]
            source = with_noise(model.pair(batch)[0], noise)
            noisy = batch._replace(x=source) if role == "primal" else batch._replace(y=source)
            clean_loss, noisy_loss = (
                model.log_prob_and_loss(version)[1] for version in (batch, noisy)
            )
            losses[role] = (clean_loss + noisy_loss) / 2
        return losses

    return objective


def with_noise(source: Tensor, rate: float) -> Tensor:
    """That share of the words become others from the batch."""
    is_word = source > END
    words = torch.cat([source[is_word], source.new_tensor([UNK])])
    others = words[torch.randint_like(source, len(words))]
    return others.where(is_word & (torch.rand(source.shape, device=source.device) < rate), source)
