"""Probabilistic duality, P(x) P(y|x) = P(y) P(x|y), as a training penalty.

Every argument holds one log-probability for each pair, in nats.
"""

from torch import Tensor


def gap(log_px: Tensor, log_py_given_x: Tensor, log_py: Tensor, log_px_given_y: Tensor) -> Tensor:
    """How far the two factorisations of log P(x, y) disagree. Its square is the duality loss."""
    check_shapes(log_px, log_py_given_x, log_py, log_px_given_y)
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


def duality_loss(
    log_px: Tensor,
    log_py_given_x: Tensor,
    log_py: Tensor,
    log_px_given_y: Tensor,
    lambda_xy: Tensor | float = 0.01,
    lambda_yx: Tensor | float = 0.01,
) -> Tensor:
    """One number to add to the sum of the two models' mean losses. The marginals stay frozen."""
    terms = log_px.detach(), log_py_given_x, log_py.detach(), log_px_given_y
    primal, dual = penalties(*terms, lambda_xy, lambda_yx)
    return (primal + dual).mean()


def dual_inference(
    log_py_given_x: Tensor, log_px_given_y: Tensor, log_py: Tensor, alpha: float
) -> Tensor:
    """Scores by which to rank candidates y for one x (Xia et al., IJCAI 2017).

    `alpha` is the primal model's weight: 1 ignores the dual model. Choose it on validation data.
    """
    return alpha * log_py_given_x + (1 - alpha) * (log_px_given_y + log_py)


def check_shapes(*values: Tensor) -> None:
    """Broadcasting would silently pair every example with every other, or with a batch's mean."""
    if len(shapes := {tuple(term.shape) for term in values}) > 1:
        raise ValueError(f"expected one log-probability for each pair, but got the shapes {shapes}")
