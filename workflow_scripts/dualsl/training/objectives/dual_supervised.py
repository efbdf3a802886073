"""The objective of dual supervised learning."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.data.text.vocabulary import PAD
from dualsl.duality import gap, penalties
from dualsl.errors import UserError
from dualsl.models.kernels.streams import in_parallel
from dualsl.models.model import Model
from dualsl.training.objectives.objective import Context, Objective
from dualsl.training.settings import Lambdas


def build(context: Context, placebo: bool = False, true_marginals: bool = False) -> Objective:
    log_px, log_py = context.scores["x"], context.scores["y"]
    if true_marginals:
        if "truth" not in context.scores:
            raise UserError("true_marginals needs whole words, with none cut off or left as UNK.")
        log_px, _, log_py, _ = context.scores["truth"].unbind(1)
    assert context.lambdas
    device = context.data.device
    return DualSupervised(log_px.to(device), log_py.to(device), context.lambdas, placebo)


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
    placebo: bool = False  # each example gets its neighbour's gap
    replayable = True

    def __call__(self, models: Mapping[str, Model], batch: Batch) -> dict[str, Tensor]:
        (log_py_given_x, primal_loss), (log_px_given_y, dual_loss) = in_parallel(
            lambda role: models[role].log_prob_and_loss(batch), ["primal", "dual"]
        )
        log_px, log_py = self.log_px[batch.rows], self.log_py[batch.rows]
        if self.placebo:
            # A batch is in random order, and rolling it leaves dropout's random numbers as in DSL.
            gaps = gap(log_px, log_py_given_x, log_py, log_px_given_y).detach()
            log_px = log_px + gaps.roll(1) - gaps
        primal_penalty, dual_penalty = penalties(
            log_px,
            log_py_given_x,
            log_py,
            log_px_given_y,
            *weights_of(self.lambdas, batch),
        )
        return {"primal": primal_loss + primal_penalty, "dual": dual_loss + dual_penalty}
