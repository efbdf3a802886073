"""The objective of dual supervised learning."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor

from dualsl.duality import penalties
from dualsl.training.dataset import Batch
from dualsl.training.model import Model


@dataclass
class DualSupervised:
    """Algorithm 1 of the paper. The marginals are frozen scores, one for each training row."""

    log_px: Tensor
    log_py: Tensor
    lambda_xy: float
    lambda_yx: float

    def __call__(self, models: Mapping[str, Model], batch: Batch) -> dict[str, Tensor]:
        primal, dual = models["primal"], models["dual"]
        log_py_given_x, primal_loss = primal.log_prob_and_loss(batch)
        log_px_given_y, dual_loss = dual.log_prob_and_loss(batch)
        primal_penalty, dual_penalty = penalties(
            self.log_px[batch.rows],
            log_py_given_x,
            self.log_py[batch.rows],
            log_px_given_y,
            self.lambda_xy * primal.lambda_factor(batch),
            self.lambda_yx * dual.lambda_factor(batch),
        )
        return {"primal": primal_loss + primal_penalty, "dual": dual_loss + dual_penalty}
