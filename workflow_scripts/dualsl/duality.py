"""Probabilistic duality, P(x) P(y|x) = P(y) P(x|y), as a training penalty.

Every argument holds one log-probability for each pair, in nats.
"""

from torch import Tensor


def gap(log_px: Tensor, log_py_given_x: Tensor, log_py: Tensor, log_px_given_y: Tensor) -> Tensor:
    """How far the two factorisations of log P(x, y) disagree. Its square is the duality loss."""
    return (log_px - log_px_given_y) + (log_py_given_x - log_py)


def penalties(
    log_px: Tensor,
    log_py_given_x: Tensor,
    log_py: Tensor,
    log_px_given_y: Tensor,
    lambda_xy: Tensor | float,
    lambda_yx: Tensor | float,
) -> tuple[Tensor, Tensor]:
    """The terms that Algorithm 1 adds to the primal loss and to the dual loss, for each pair.

    Each term holds the other model still, so one backward pass over the sum of both losses gives
    each model the gradient for its own λ.
    """
    primal_gap = gap(log_px, log_py_given_x, log_py, log_px_given_y.detach())
    dual_gap = gap(log_px, log_py_given_x.detach(), log_py, log_px_given_y)
    return lambda_xy * primal_gap.square(), lambda_yx * dual_gap.square()
