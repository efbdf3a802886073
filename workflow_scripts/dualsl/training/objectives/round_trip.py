"""Dual learning from unpaired text (He et al. 2016): translate a sentence there and back."""

from collections.abc import Mapping

import torch
from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.models.model import Model
from dualsl.models.text.beam import beam_search, length_limits
from dualsl.models.text.translator import Translator
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.objectives.objective import Context, Objective
from dualsl.training.objectives.unpaired_text import Pool


def build(context: Context, beam: int, fluency: float, policy_weight: float) -> Objective:
    pools = {side: Pool(context.data, side) for side in "xy"}

    def objective(models: Mapping, batch: Batch) -> dict[str, Tensor]:
        """A parallel batch, and half as many unpaired sentences of each language."""
        losses = {role: [loss] for role, loss in likelihood(models, batch).items()}
        for there, back in (("primal", "dual"), ("dual", "primal")):
            first = models[there]
            drawn = pools[first.source.side].draw(max(1, len(batch.rows) // 2))
            sentences = drawn.all_rows().x
            marginal = context.marginals[f"marginal_{first.target.side}"]
            policy, reconstruction = round_trip(
                first, models[back], marginal, sentences, beam, fluency
            )
            losses[there].append(policy_weight * policy)
            losses[back].append(reconstruction)
        return {role: torch.cat(parts) for role, parts in losses.items()}

    return objective


def round_trip(
    first: Translator,
    second: Translator,
    marginal: Model,
    sentences: Tensor,
    beam: int,
    fluency: float,
) -> tuple[Tensor, Tensor]:
    """The two models' losses, each [sentences]."""
    first.eval()
    limits = length_limits(sentences, first.network.room)
    middle, _ = beam_search(first.network, sentences, beam, limits, keep=beam)
    first.train()
    middle = middle.flatten(0, 1)
    rows = torch.arange(len(sentences), device=sentences.device).repeat_interleave(beam)
    reconstruction = second.network.log_prob(middle, sentences[rows]).view(-1, beam)
    with torch.no_grad():
        fluent = marginal.log_prob(Batch(rows, middle, middle)).view(-1, beam)
        rewards = fluency * fluent + (1 - fluency) * reconstruction
        # All rewards are negative. Without their mean taken off, every candidate would be punished.
        advantages = rewards - rewards.mean(1, keepdim=True)
    log_probs = first.network.log_prob(sentences, middle, rows).view(-1, beam)
    policy = -(advantages * log_probs).mean(1)
    return policy, -(1 - fluency) * reconstruction.mean(1)
