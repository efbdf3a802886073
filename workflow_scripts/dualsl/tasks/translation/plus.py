"""Training for `plus`: each model also learns from pairs whose source its partner has sampled."""

from collections.abc import Mapping

import torch
from torch import Tensor

from dualsl.tasks.translation.models import Translator
from dualsl.tasks.translation.sampling import sample
from dualsl.text.vocabulary import END, UNK
from dualsl.training.dataset import Batch, Dataset
from dualsl.training.model import Model
from dualsl.training.objectives import Objective


def build_objective(settings: dict, data: Dataset, marginals: Mapping[str, Model]) -> Objective:
    def objective(models: Mapping, batch: Batch) -> dict[str, Tensor]:
        losses = {}
        for role, other in (("primal", "dual"), ("dual", "primal")):
            model = models[role]
            source, target = model.pair(batch)
            if settings["partner"]:
                source = translate_back(models[other], target)
            else:
                source = with_noise(source, settings["control_noise"])
            made_up = batch._replace(**{model.source.side: source})
            real_loss, made_up_loss = (
                model.log_prob_and_loss(each)[1] for each in (batch, made_up)
            )
            losses[role] = real_loss.lerp(made_up_loss, settings["sampled_share"])
        return losses

    return objective


def translate_back(partner: Translator, target: Tensor) -> Tensor:
    partner.eval()
    source = sample(partner.network, target, 1)[:, 0]
    partner.train()
    torch.clear_autocast_cache()  # some versions of torch would reuse casts without gradients
    return source


def with_noise(source: Tensor, rate: float) -> Tensor:
    """The control's stand-in for the partner: some words become others from the batch."""
    is_word = source > END
    words = torch.cat([source[is_word], source.new_tensor([UNK])])
    others = words[torch.randint_like(source, len(words))]
    return others.where(is_word & (torch.rand(source.shape, device=source.device) < rate), source)
