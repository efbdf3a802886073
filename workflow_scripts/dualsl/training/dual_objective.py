"""The objective of dual supervised learning."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.duality import gap, penalties
from dualsl.models.model import Model


@dataclass
class DualSupervised:
    """Algorithm 1 of the paper. The marginals are frozen scores, one for each training row."""

    log_px: Tensor
    log_py: Tensor
    lambda_xy: float
    lambda_yx: float
    placebo: bool = False  # each example gets its neighbour's gap

    def __call__(self, models: Mapping[str, Model], batch: Batch) -> dict[str, Tensor]:
        primal, dual = models["primal"], models["dual"]
        log_py_given_x, primal_loss = primal.log_prob_and_loss(batch)
        log_px_given_y, dual_loss = dual.log_prob_and_loss(batch)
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
            self.lambda_xy * primal.lambda_factor(batch),
            self.lambda_yx * dual.lambda_factor(batch),
        )
        return {"primal": primal_loss + primal_penalty, "dual": dual_loss + dual_penalty}
