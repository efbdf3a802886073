"""The objective of dual supervised learning."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from dualsl.arms import ROLES
from dualsl.data.dataset import Batch, Split
from dualsl.data.text.vocabulary import PAD
from dualsl.duality import gap, penalties
from dualsl.errors import UserError
from dualsl.models.kernels.streams import in_parallel
from dualsl.models.model import Model
from dualsl.training.objectives.objective import Context, Objective
from dualsl.training.settings import Lambdas

SAMPLED_GAPS = 500


def build(context: Context, placebo: bool = False, true_marginals: bool = False) -> Objective:
    log_px, log_py = context.scores["x"], context.scores["y"]
    if true_marginals:
        if "truth" not in context.scores:
            raise UserError("true_marginals needs whole words, with none cut off or left as UNK.")
        log_px, _, log_py, _ = context.scores["truth"].unbind(1)
    assert context.lambdas
    device = context.data.device
    objective = DualSupervised(log_px.to(device), log_py.to(device), context.lambdas)
    if placebo:
        train = context.data.splits["train"]
        sample = sample_gaps(context.starts(), train, context.scores, context.lambdas)
        gaps = torch.cat([gaps for _, gaps in sample])
        objective.placebo = gaps - gaps.mean()
    return objective


def scored(scores: Mapping[str, Tensor], most: int) -> int:
    """How many examples to use. The marginals cover the first ones, which DSL trains on."""
    return min(most, len(scores["x"]), len(scores["y"]))


@torch.no_grad()
def sample_gaps(
    models: Mapping[str, Model], train: Split, scores: Mapping[str, Tensor], lambdas: Lambdas
) -> list[tuple[Batch, Tensor]]:
    """Batches of the first training examples, with their gaps as a training step would see them."""
    torch.manual_seed(0)
    primal, dual = pair = [models[role].train(lambdas.dropout_in_gap) for role in ROLES]
    buffers = [(buffer, buffer.clone()) for model in pair for buffer in model.buffers()]
    sample = []
    for batch in train.batches(limit=scored(scores, SAMPLED_GAPS)):
        log_px, log_py = (scores[side][batch.rows.cpu()].to(batch.rows.device) for side in "xy")
        sample.append((batch, gap(log_px, primal.log_prob(batch), log_py, dual.log_prob(batch))))
    for buffer, before in buffers:  # batch normalisation has changed them
        buffer.copy_(before)
    return sample


def weights_of(lambdas: Lambdas, batch: Batch) -> tuple[Tensor | float, Tensor | float]:
    """Each model's λ for each example. A length includes the end token, so it is never zero."""
    factor = (batch.x != PAD).sum(1).float() ** -2 if lambdas.over_squared_length else 1.0
    return lambdas.xy * factor, lambdas.yx * factor


@dataclass
class DualSupervised:
    """Algorithm 1 of the paper. The marginals are frozen scores, one for each training row."""

    log_px: Tensor
    log_py: Tensor
    lambdas: Lambdas
    placebo: Tensor | None = None  # centred gaps, of which each example draws one for its own
    replayable = True

    def __call__(self, models: Mapping[str, Model], batch: Batch) -> dict[str, Tensor]:
        (log_py_given_x, primal_loss), (log_px_given_y, dual_loss) = in_parallel(
            lambda role: models[role].log_prob_and_loss(batch), ["primal", "dual"]
        )
        log_px, log_py = self.log_px[batch.rows], self.log_py[batch.rows]
        if (wanted := self.other_gaps(models, batch)) is not None:
            # The penalty then has that value, and its gradient still goes through this pass.
            log_px = log_px + wanted - gap(log_px, log_py_given_x, log_py, log_px_given_y).detach()
        primal_penalty, dual_penalty = penalties(
            log_px,
            log_py_given_x,
            log_py,
            log_px_given_y,
            *weights_of(self.lambdas, batch),
        )
        return {"primal": primal_loss + primal_penalty, "dual": dual_loss + dual_penalty}

    @torch.no_grad()
    def other_gaps(self, models: Mapping[str, Model], batch: Batch) -> Tensor | None:
        """Those to penalise in place of the step's own. They come after its passes, so that
        dropout draws the same numbers as in the control.
        """
        if self.placebo is not None:
            return self.placebo[torch.randint_like(batch.rows, len(self.placebo))]
        if self.lambdas.dropout_in_gap:
            return None
        primal, dual = (models[role].eval().log_prob(batch) for role in ROLES)
        for model in models.values():
            model.train()
        return gap(self.log_px[batch.rows], primal, self.log_py[batch.rows], dual)
